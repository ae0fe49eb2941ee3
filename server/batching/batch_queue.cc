#include "server/batching/batch_queue.h"

#include <algorithm>

namespace inkling {

void BatchQueue::Push(Job& job) {
  auto line = std::ranges::find(lines_, job.route, &Line::route);
  if (line == lines_.end()) {
    if (spare_.empty()) spare_.emplace_back();
    line = spare_.begin();
    lines_.splice(lines_.end(), spare_, line);
    line->route = job.route;
    line->oldest = job.arrived;
  }
  job.progress_ = {};
  line->jobs.push_back(&job);
  line->rows += job.rows.rows;
  line->oldest = std::min(line->oldest, job.arrived);
  job.route->metrics().Queued(job.rows.rows);
}

Time BatchQueue::DueOf(const Line& line) const {
  if (max_delay_ == Duration::zero() || line.rows >= line.route->max_batch()) return Time::min();
  return line.oldest + max_delay_;
}

Time BatchQueue::Due() const {
  Time due = kNever;
  for (const Line& line : lines_) due = std::min(due, DueOf(line));
  return due;
}

void BatchQueue::Take(Time now, Launch& launch) {
  launch.rows = 0;
  launch.slices.clear();
  launch.jobs.clear();
  launch.ended.clear();
  const auto line = std::ranges::find_if(lines_, [&](const Line& l) { return DueOf(l) <= now; });
  if (line == lines_.end()) return;

  Route& route = *(launch.route = line->route);
  const size_t rows_before = line->rows;
  while (!line->jobs.empty() && launch.rows < route.max_batch()) {
    if (absl::Status why = ReasonToDrop(*line->jobs.front(), now); !why.ok()) {
      DropFront(*line, std::move(why), launch);
    } else {
      TakeFromFront(*line, now, launch);
    }
  }
  route.metrics().Dequeued(rows_before - line->rows);

  if (!line->jobs.empty() && line->rows < route.max_batch()) {
    line->oldest = std::ranges::min(line->jobs, {}, &Job::arrived)->arrived;
  }
  std::list<Line>& list = line->jobs.empty() ? spare_ : lines_;
  list.splice(list.end(), lines_, line);
}

absl::Status BatchQueue::ReasonToDrop(const Job& job, Time now) {
  if (!job.progress_.status.ok()) return job.progress_.status;
  if (now >= job.deadline) return DeadlineExceeded("the deadline passed in the queue");
  if (job.cancelled != nullptr && *job.cancelled) return Cancelled("the caller has gone");
  if (job.route->broken()) return Aborted("{}", MessageOf(job.route->fault()));
  return absl::OkStatus();
}

void BatchQueue::DropFront(Line& line, absl::Status why, Launch& launch) {
  Job& job = *line.jobs.front();
  Job::Progress& progress = job.progress_;
  const size_t left = job.rows.rows - progress.taken;
  line.jobs.pop_front();
  line.rows -= left;
  if (absl::IsCancelled(why) || absl::IsDeadlineExceeded(why)) {
    line.route->metrics().Dropped(left, why.code());
  }
  progress.queued = false;
  progress.status = std::move(why);
  if (progress.batches == 0) launch.ended.push_back({&job, progress.status});
}

void BatchQueue::TakeFromFront(Line& line, Time now, Launch& launch) {
  Job& job = *line.jobs.front();
  Job::Progress& progress = job.progress_;
  const size_t max_batch = line.route->max_batch();
  const size_t rows = std::min(
      {job.rows.rows - progress.taken, max_batch - launch.rows, max_batch - progress.this_turn});
  const EngineTraits& traits = line.route->engine().traits();
  launch.slices.push_back({job.rows.in + progress.taken * traits.input_width,
                           job.rows.out + progress.taken * traits.output_width, rows});
  // Only the job that opened the batch can come round again within it.
  if (launch.jobs.empty() || launch.jobs.front() != &job) {
    launch.jobs.push_back(&job);
    ++progress.batches;
  }
  if (progress.taken == 0) line.route->metrics().Waited(now - job.arrived);

  launch.rows += rows;
  line.rows -= rows;
  progress.taken += rows;
  progress.this_turn += rows;
  if (progress.taken == job.rows.rows) {
    progress.queued = false;
    line.jobs.pop_front();
  } else if (progress.this_turn == max_batch) {
    progress.this_turn = 0;
    line.jobs.pop_front();
    line.jobs.push_back(&job);
  }
}

void BatchQueue::Finish(const absl::Status& status, Launch& launch) {
  for (Job* job : launch.jobs) {
    Job::Progress& progress = job->progress_;
    if (!status.ok()) progress.status = status;
    if (--progress.batches == 0 && !progress.queued) launch.ended.push_back({job, progress.status});
  }
}

}  // namespace inkling

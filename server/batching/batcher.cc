#include "server/batching/batcher.h"

namespace inkling {
namespace {

void Deliver(Launch& launch) {
  for (auto& [job, status] : launch.ended) job->Done(std::move(status));
  launch.ended.clear();
}

}  // namespace

Batcher::Batcher(int lanes, Duration max_delay) : queue_(max_delay) {
  for (int i = 0; i < lanes; ++i) lanes_.emplace_back([this] { RunLane(); });
}

void Batcher::Stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  StopDelaying();
  lanes_.clear();
}

void Batcher::Submit(Job& job) {
  std::unique_lock lock(mutex_);
  const Time due_before = queue_.Due();
  queue_.Push(job);
  const bool sooner = queue_.Due() < due_before;
  lock.unlock();
  if (sooner) due_changed_.notify_one();
}

void Batcher::StopDelaying() {
  const std::lock_guard lock(mutex_);
  queue_.StopDelaying();
  due_changed_.notify_all();
}

void Batcher::RunLane() {
  Launch launch;
  while (WaitForLaunch(launch)) {
    Deliver(launch);
    if (launch.rows == 0) continue;
    const absl::Status status = Run(launch);
    {
      const std::lock_guard lock(mutex_);
      BatchQueue::Finish(status, launch);
    }
    Deliver(launch);
  }
}

bool Batcher::WaitForLaunch(Launch& launch) {
  std::unique_lock lock(mutex_);
  for (Time due = queue_.Due(); due > Clock::now(); due = queue_.Due()) {
    if (due != kNever) {
      due_changed_.wait_until(lock, due);
    } else if (stopping_) {
      return false;
    } else {
      due_changed_.wait(lock);
    }
  }
  queue_.Take(Clock::now(), launch);
  const bool more = queue_.Due() != kNever;
  lock.unlock();
  if (more) due_changed_.notify_one();  // Another lane takes over the watch.
  return true;
}

absl::Status Batcher::Run(const Launch& launch) {
  Route& route = *launch.route;
  const Time start = Clock::now();
  absl::Status status = route.engine().Run(launch.slices);
  if (status.ok()) {
    route.metrics().BatchAnswered(launch.rows, launch.jobs.size(), Clock::now() - start);
    return status;
  }
  absl::Status fault =
      Unavailable("the {} engine failed: {}", route.engine().traits().name, MessageOf(status));
  route.metrics().BatchFailed();
  route.Break(fault);
  return fault;
}

}  // namespace inkling

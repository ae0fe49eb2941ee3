#include "server/service/service.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "engine/base/text.h"
#include "proto/protocol.h"

namespace inkling {
namespace {

constexpr size_t kAnswerBytes = kDigitCount * sizeof(float);

std::vector<std::string_view> LoadedNames(const Catalog& catalog) {
  std::vector<std::string_view> names;
  for (const auto& [name, entry] : catalog) {
    if (entry.model) names.push_back(name);
  }
  return names;
}

absl::Status WhyMissing(const Catalog& catalog, std::string_view name) {
  const std::vector<std::string_view> loaded = LoadedNames(catalog);
  const auto entry = catalog.find(name);
  const std::string refusal =
      entry == catalog.end() || entry->second.load_error.empty()
          ? ""
          : fmt::format("; the file of {} was refused: {}", name, entry->second.load_error);
  if (loaded.empty()) return Unavailable("no model is loaded yet{}", refusal);
  return NotFound("there is no model {} (loaded: {}){}", Quoted(name), fmt::join(loaded, ", "),
                  refusal);
}

}  // namespace

// It owns itself, from `Recognize` until `End`.
class Service::TileJob final : public Job {
 public:
  TileJob(Service& service, const Caller& caller, bool with_probabilities, RecognizeDone done)
      : service_(service),
        rpc_(caller.rpc),
        with_probabilities_(with_probabilities),
        done_(std::move(done)) {
    arrived = Clock::now();
    deadline = caller.deadline;
    cancelled = caller.cancelled;
  }

  void Choose(std::shared_ptr<const ServedModel> model) {
    model_ = std::move(model);
    route = &model_->route();
  }

  void Start(std::string_view pixels, Load admitted) {
    load_ = admitted;
    probabilities_.resize(admitted.images * kDigitCount);
    rows = {reinterpret_cast<const uint8_t*>(pixels.data()), probabilities_.data(),
            admitted.images};
    route->batcher().Submit(*this);
  }

  void Done(absl::Status status) override {
    if (absl::IsAborted(status)) {
      route = &model_->route();
      if (!route->broken()) return route->batcher().Submit(*this);
      status = route->fault();
    }
    service_.admission_.Release(load_);
    End(status.ok() ? Answer() : status);
  }

  void End(absl::StatusOr<Recognition> result) {
    (route != nullptr ? route->metrics().requests() : service_.metrics_.requests_without_model())
        .Ended(rpc_, result.status().code(), Clock::now() - arrived);
    const RecognizeDone done = std::move(done_);
    delete this;  // First, since the service may go as soon as its last request is answered.
    done(std::move(result));
  }

 private:
  absl::StatusOr<Recognition> Answer() {
    INKLING_ASSIGN_OR_RETURN(Answers answers, AnswersFrom(std::move(probabilities_)));
    if (!with_probabilities_) answers.probabilities.clear();
    return Recognition{model_->id, std::move(answers)};
  }

  Service& service_;
  Rpc rpc_;
  bool with_probabilities_;
  RecognizeDone done_;
  std::shared_ptr<const ServedModel> model_;
  Load load_;
  std::vector<float> probabilities_;
};

Service::Service(const ServiceOptions& options, EngineFactory& factory, Metrics& metrics)
    : tile_model_(options.tile_model),
      poll_interval_(options.poll_interval),
      metrics_(metrics),
      admission_(options.max_queue, metrics),
      batchers_(options.max_delay),
      loader_(options.engines, factory, batchers_, metrics),
      store_(options.models, options.unload_grace, loader_, metrics,
             [this] { UpdateReadiness(); }) {}

void Service::StartLoading() {
  refresher_ = std::jthread([this](const std::stop_token& stop) { KeepRefreshing(stop); });
}

void Service::KeepRefreshing(const std::stop_token& stop) {
  store_.Refresh(Clock::now());
  if (const auto found = Find("", 0); !found.ok()) {
    spdlog::warn("requests that name no model will fail for now: {}", MessageOf(found.status()));
  }
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any stopped;
  while (!stopped.wait_for(lock, stop, poll_interval_, [&] { return stop.stop_requested(); })) {
    store_.Refresh(Clock::now());
  }
}

void Service::Recognize(const Caller& caller, const TileRequest& request, RecognizeDone done) {
  auto* const job = new TileJob(*this, caller, request.with_probabilities, std::move(done));
  if (absl::Status status = Accept(*job, request, caller.bytes); !status.ok()) job->End(status);
}

absl::Status Service::Accept(TileJob& job, const TileRequest& request, size_t bytes) {
  if (closed_) return Unavailable("the server is shutting down");
  INKLING_ASSIGN_OR_RETURN(const size_t images, CountTiles(request.pixels.size()));
  INKLING_ASSIGN_OR_RETURN(auto model, Find(request.model, request.version));
  if (!model->classifier) {
    return InvalidArgument("model {} does not classify 28x28 tiles", model->id.name);
  }
  job.Choose(std::move(model));
  INKLING_RETURN_IF_ERROR(job.route->fault());
  const Load load{images, bytes + images * kAnswerBytes};
  INKLING_RETURN_IF_ERROR(admission_.Admit(load));
  job.Start(request.pixels, load);
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<const ServedModel>> Service::Find(std::string_view name,
                                                                 uint64_t version) const {
  if (name.empty()) name = tile_model_;
  const std::shared_ptr<const Catalog> catalog = store_.catalog();
  const auto entry = catalog->find(name);
  if (entry == catalog->end() || !entry->second.model) return WhyMissing(*catalog, name);
  const uint64_t loaded = entry->second.model->id.version;
  if (version != 0 && version != loaded) {
    return NotFound("version {} of model {} is not loaded; version {} is", version, name, loaded);
  }
  return entry->second.model;
}

ModelList Service::ListModels() const {
  const Time start = Clock::now();
  constexpr size_t kOtherFields = 256;
  const Load& limit = admission_.limit();
  const size_t room = limit.bytes - std::min(limit.bytes, kMaxCallOverhead + kOtherFields);
  ModelList list{.tile_model = tile_model_,
                 .max_request_tiles = std::min({(kMaxMessageBytes - kOtherFields) / kTileBytes,
                                                limit.images, room / (kTileBytes + kAnswerBytes)})};
  const std::shared_ptr<const Catalog> catalog = store_.catalog();
  for (const auto& [name, entry] : *catalog) {
    ModelInfo& info = list.models.emplace_back();
    info.id.name = name;
    info.last_load_error = entry.load_error;
    if (!entry.model) continue;
    const Route& route = entry.model->route();
    info.id = entry.model->id;
    info.serving = !route.broken();
    info.engine = route.engine().traits().name;
    info.engine_detail = route.engine().traits().detail;
    info.engine_fault = MessageOf(entry.model->first_choice->fault());
  }
  metrics_.requests_without_model().Ended(Rpc::kListModels, absl::StatusCode::kOk,
                                          Clock::now() - start);
  return list;
}

void Service::CountRefusal(Rpc rpc, const absl::Status& status) const {
  metrics_.requests_without_model().Ended(rpc, status.code(), {});
}

void Service::WatchReadiness(std::function<void(bool)> watcher) {
  const std::lock_guard lock(readiness_mutex_);
  readiness_watcher_ = std::move(watcher);
  if (readiness_watcher_) readiness_watcher_(ready_);
}

void Service::UpdateReadiness() {
  const std::lock_guard lock(readiness_mutex_);
  const std::shared_ptr<const Catalog> catalog = store_.catalog();
  const bool stopped = std::ranges::any_of(*catalog, [](const auto& entry) {
    return entry.second.model && entry.second.model->route().broken();
  });
  const bool ready = !withdrawn_ && !stopped && !LoadedNames(*catalog).empty();
  if (ready == std::exchange(ready_, ready)) return;
  metrics_.SetReady(ready);
  if (readiness_watcher_) readiness_watcher_(ready);
  spdlog::info(ready ? "ready" : "not ready");
}

void Service::Withdraw() {
  {
    const std::lock_guard lock(readiness_mutex_);
    withdrawn_ = true;
  }
  UpdateReadiness();
}

void Service::Close() {
  closed_ = true;
  batchers_.StopDelaying();
}

}  // namespace inkling

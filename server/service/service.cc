#include "server/service/service.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "base/mutex.h"
#include "base/text.h"
#include "proto/protocol.h"
#include "server/service/form_requests.h"
#include "server/service/picture_requests.h"
#include "server/service/tensor_requests.h"
#include "server/service/tile_requests.h"

namespace inkling::server {
namespace {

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

absl::StatusOr<const CatalogEntry*> EntryNamed(const Catalog& catalog, std::string_view name) {
  const auto entry = catalog.find(name);
  if (entry != catalog.end() && entry->second.model) return &entry->second;
  if (entry == catalog.end() || !entry->second.unloaded) return WhyMissing(catalog, name);
  return NotFound("model {} has been unloaded", name);
}

absl::StatusOr<std::shared_ptr<const reader::LoadedModel>> VersionOf(const CatalogEntry& entry,
                                                                     uint64_t version) {
  absl::Status usual = entry.model->CheckVersion(version);
  if (usual.ok()) return entry.model;
  std::vector<uint64_t> loaded;
  for (const auto& each : entry.versions) {
    if (each->id.version == version) return each;
    loaded.push_back(each->id.version);
  }
  if (loaded.size() <= 1) return usual;
  return NotFound("model {} has no version {} (loaded: {})", entry.model->id.name, version,
                  fmt::join(loaded, ", "));
}

bool NeedsARestart(const CatalogEntry& entry) {
  return entry.stopped() &&
         (!entry.load_error.empty() || !entry.model->first_choice.engines.device->Health().ok());
}

absl::Status CheckPictureCount(size_t count) {
  if (count == 0) return InvalidArgument("the request has no picture");
  if (count <= kMaxRequestPictures) return absl::OkStatus();
  return InvalidArgument("{} pictures are over the limit of {} in one request", count,
                         kMaxRequestPictures);
}

template <typename Result>
void Refuse(Ticket& ticket, const absl::Status& why, const Done<Result>& done) {
  ticket.Close(why);
  done(why);
}

}  // namespace

Service::Service(ServiceOptions options, engine::DeviceRegistry& devices, Metrics& metrics)
    : options_(std::move(options)),
      metrics_(metrics),
      admission_(options_.max_queue, metrics),
      tracer_(options_.traces_url.empty()
                  ? nullptr
                  : std::make_unique<Tracer>(options_.traces_url, options_.trace_rate)),
      devices_(devices),
      default_engine_(engine::FindEngine(options_.engines.engine).value_or(engine::kAutoChoice)),
      loader_(options_.engines, devices, metrics),
      store_(
          options_.models, options_.unload_grace, loader_, metrics, [this] { UpdateHealth(); },
          options_.keep_versions),
      conversions_(options_.conversion_threads, WorkPool::kLow),
      picture_pools_(options_.picture_threads, options_.picture_bytes, options_.field_threads) {
  devices_.SetMaxDelay(options_.max_delay);
}

void Service::StartLoading() {
  keeper_.emplace(
      store_, forms_, options_.poll_interval,
      [this] {
        WarnOfMissingDefaults();
        ReportReplicas();
      },
      [this] {
        shared_regions_.DropIdleLent(Clock::now());
        ReportReplicas();
      });
  loading_ = true;
}

void Service::Control(StoreKeeper::Command command) {
  if (!options_.allow_model_control) {
    return command.done(
        PermissionDenied("clients may not load or unload models (--allow-model-control)"));
  }
  if (!loading_ || closed_) return command.done(Unavailable("the server is starting or stopping"));
  keeper_->Submit(std::move(command));
}

absl::StatusOr<SharedRegions*> Service::shared_regions() {
  if (options_.allow_client_shm) return &shared_regions_;
  return PermissionDenied("clients may not use shared memory (--allow-client-shm)");
}

void Service::ChangeRegions(std::function<absl::Status(SharedRegions&)> change,
                            std::function<void(absl::Status)> done) {
  if (const absl::Status allowed = shared_regions().status(); !allowed.ok()) return done(allowed);
  if (++region_changes_ > SharedRegions::kMostRegions) {
    --region_changes_;
    return done(
        ResourceExhausted("{} regions wait to be registered or unregistered; try again later",
                          SharedRegions::kMostRegions));
  }
  region_changer_.Submit(
      1, [this, change = std::move(change), done = std::move(done)](size_t /*step*/) {
        const absl::Status status = change(shared_regions_);
        --region_changes_;
        done(status);
      });
}

std::optional<int> Service::GpuInUse() const {
  const std::shared_ptr<const Catalog> models = catalog();
  for (const auto& [name, entry] : *models) {
    if (entry.model && entry.model->Gives(reader::Rows::kDirect))
      return entry.model->first_choice.engines.engine->traits().gpu;
  }
  return std::nullopt;
}

void Service::ReportReplicas() {
  const std::vector<engine::ReplicaState> replicas = devices_.replicas();
  for (size_t i = 0; i < replicas.size(); ++i) {
    const auto& [name, fault, rows] = replicas[i];
    metrics_.SetReplica(i, name, fault.ok(), rows);
    if (fault.ok()) {
      removed_replicas_.erase(i);
    } else if (removed_replicas_.insert(i).second) {
      spdlog::error("replica {}, on {}, takes no more batches: {}", i, name, MessageOf(fault));
    }
  }
}

void Service::WarnOfMissingDefaults() const {
  for (const std::string& name :
       std::set{options_.tile_model, std::string(PictureModel(*catalog()))}) {
    if (const auto found = Find(name, 0); !found.ok()) {
      spdlog::warn("requests that name no model will fail for now: {}", MessageOf(found.status()));
    }
  }
}

void Service::Recognize(const Caller& caller, const TileRequest& request, Done<Recognition> done) {
  Ticket ticket = TicketFor(caller);
  auto choice = AdmitTiles(ticket, request, reader::ModelKind::kClassifier, kDigitCount);
  if (!choice.ok()) return Refuse(ticket, choice.status(), done);
  if (choice->compared) done = canaries_.Comparing(*std::move(choice), request, std::move(done));
  std::optional<Thresholds> thresholds;
  if (request.with_verdicts || request.min_confidence) {
    thresholds = ThresholdsOf(ticket.model(), request.min_confidence);
  }
  StartRecognizing(std::move(ticket), request.pixels, request.with_probabilities, thresholds,
                   std::move(done));
}

void Service::Reconstruct(const Caller& caller, const TileRequest& request,
                          Done<Reconstruction> done) {
  Ticket ticket = TicketFor(caller);
  const absl::Status admitted =
      AdmitTiles(ticket, request, reader::ModelKind::kAutoencoder, kTileBytes).status();
  if (!admitted.ok()) return Refuse(ticket, admitted, done);
  StartReconstructing(std::move(ticket), request.pixels, std::move(done));
}

void Service::Read(const Caller& caller, PictureRequest request, Done<PictureAnswers> done) {
  Ticket ticket = TicketFor(caller);
  auto choice = AdmitPictures(ticket, request);
  if (!choice.ok()) return Refuse(ticket, choice.status(), done);
  if (choice->compared) done = canaries_.Comparing(*std::move(choice), request, std::move(done));
  const Thresholds thresholds = ThresholdsOf(ticket.model(), request.min_confidence);
  StartReading(std::move(ticket), std::move(request), thresholds, picture_pools_, std::move(done));
}

void Service::Compute(const Caller& caller, TensorRequest request, Done<TensorAnswer> done) {
  Ticket ticket = TicketFor(caller);
  const absl::Status open =
      closed_ ? Unavailable("the server is shutting down") : ticket.Choose(request.model);
  if (!open.ok()) return Refuse(ticket, open, done);
  if (request.compared)
    done = canaries_.Comparing({request.model, request.compared}, request, std::move(done));
  StartComputing(std::move(ticket), std::move(request), width_loader_, std::move(done));
}

void Service::ReadForms(const Caller& caller, FormRequest request, Done<FormReadings> done) {
  Ticket ticket = TicketFor(caller);
  absl::StatusOr<reader::Forms> forms = AdmitForms(ticket, request);
  if (!forms.ok()) return Refuse(ticket, forms.status(), done);
  FormWork work{*std::move(forms),
                ThresholdsOf(ticket.model(), request.min_confidence).min_confidence,
                options_.picture_threads};
  StartReadingForms(std::move(ticket), std::move(request), std::move(work), picture_pools_,
                    std::move(done));
}

void Service::ProposeForm(const Caller& caller, std::vector<FormFile> files,
                          Done<std::string> done) {
  Ticket ticket = TicketFor(caller);
  absl::Status status =
      closed_ ? Unavailable("the server is shutting down") : CheckPictureCount(files.size());
  if (status.ok()) status = ticket.Charge({files.size(), caller.bytes, files.size()});
  if (!status.ok()) return Refuse(ticket, status, done);
  StartProposing(std::move(ticket), std::move(files), picture_pools_, std::move(done));
}

absl::StatusOr<reader::Forms> Service::AdmitForms(Ticket& ticket, const FormRequest& request) {
  const size_t files = request.files.size();
  INKLING_RETURN_IF_ERROR(CheckPictureCount(files));
  INKLING_RETURN_IF_ERROR(CheckMinConfidence(request.min_confidence));
  INKLING_RETURN_IF_ERROR(CheckAlternatives(request.alternatives));
  INKLING_RETURN_IF_ERROR(
      Admit(ticket, request.model.empty() ? PictureModel(*catalog()) : request.model,
            request.version, reader::ModelKind::kLineReader, {.images = files, .pictures = files})
          .status());
  return request.forms.empty() && !request.templates.empty() ? reader::Forms()
                                                             : forms_.Find(request.forms);
}

std::vector<FormInfo> Service::ListForms() const {
  Count(Rpc::kListForms, absl::OkStatus());
  return forms_.List();
}

Ticket Service::TicketFor(const Caller& caller) {
  return {caller, admission_, metrics_, options_.max_wait, &conversions_, tracer_.get()};
}

absl::StatusOr<ModelChoice> Service::AdmitTiles(Ticket& ticket, const TileRequest& request,
                                                reader::ModelKind kind, size_t floats_a_tile) {
  INKLING_ASSIGN_OR_RETURN(const size_t images, CountTiles(request.pixels.size()));
  INKLING_RETURN_IF_ERROR(CheckMinConfidence(request.min_confidence));
  return Admit(ticket, request.model, request.version, kind,
               {images, images * floats_a_tile * sizeof(float)});
}

absl::StatusOr<ModelChoice> Service::AdmitPictures(Ticket& ticket, const PictureRequest& request) {
  INKLING_RETURN_IF_ERROR(CheckPictureCount(request.pictures.size()));
  INKLING_RETURN_IF_ERROR(CheckMinConfidence(request.min_confidence));
  INKLING_RETURN_IF_ERROR(CheckAlternatives(request.alternatives));
  return Admit(ticket, request.model.empty() ? PictureModel(*catalog()) : request.model,
               request.version, reader::ModelKind::kLineReader, LoadOf(request));
}

absl::StatusOr<ModelChoice> Service::Admit(Ticket& ticket, std::string_view name, uint64_t version,
                                           reader::ModelKind kind, Load load) {
  if (closed_) return Unavailable("the server is shutting down");
  INKLING_ASSIGN_OR_RETURN(ModelChoice choice, Choose(ticket.caller(), name, version));
  INKLING_RETURN_IF_ERROR(choice.answering->CheckKind(kind));
  INKLING_RETURN_IF_ERROR(ticket.Choose(choice.answering));
  load.bytes += ticket.caller().bytes;
  INKLING_RETURN_IF_ERROR(ticket.Charge(load));
  return choice;
}

Thresholds Service::ThresholdsOf(const reader::LoadedModel& model,
                                 std::optional<float> min_confidence) const {
  Thresholds thresholds = model.thresholds;
  thresholds.min_confidence =
      min_confidence.value_or(options_.min_confidence.value_or(thresholds.min_confidence));
  return thresholds;
}

std::string_view Service::PictureModel(const Catalog& catalog) const {
  if (!options_.picture_model.empty()) return options_.picture_model;
  const auto loaded = [&](std::string_view name) {
    const auto entry = catalog.find(name);
    return entry == catalog.end() ? nullptr : entry->second.model.get();
  };
  const reader::LoadedModel* const lines = loaded(default_engine_.line_model);
  if (lines != nullptr && lines->kind == reader::ModelKind::kLineReader)
    return default_engine_.line_model;
  if (loaded(default_engine_.picture_model) != nullptr) return default_engine_.picture_model;
  return options_.tile_model;
}

absl::StatusOr<std::shared_ptr<const reader::LoadedModel>> Service::Find(std::string_view name,
                                                                         uint64_t version) const {
  const std::shared_ptr<const Catalog> catalog = store_.catalog();
  INKLING_ASSIGN_OR_RETURN(const CatalogEntry* entry,
                           EntryNamed(*catalog, name.empty() ? options_.tile_model : name));
  return VersionOf(*entry, version);
}

absl::StatusOr<ModelChoice> Service::Choose(const Caller& caller, std::string_view name,
                                            uint64_t version) {
  const std::shared_ptr<const Catalog> catalog = store_.catalog();
  INKLING_ASSIGN_OR_RETURN(const CatalogEntry* entry,
                           EntryNamed(*catalog, name.empty() ? options_.tile_model : name));
  if (version == 0) return canaries_.Choose(*entry, caller);
  INKLING_ASSIGN_OR_RETURN(auto model, VersionOf(*entry, version));
  return ModelChoice{std::move(model)};
}

bool Service::HasCanary(std::string_view name) const {
  const std::shared_ptr<const Catalog> catalog = store_.catalog();
  const auto entry = catalog->find(name);
  return entry != catalog->end() && entry->second.canary != nullptr;
}

size_t Service::MaxRequestTiles() const {
  return MaxRequestRows(kTileBytes, kDigitCount * sizeof(float));
}

size_t Service::MaxRequestRows(size_t bytes_in, size_t bytes_out) const {
  constexpr size_t kOtherFields = 256;
  const Load& limit = admission_.limit();
  const size_t room = limit.bytes - std::min(limit.bytes, kMaxCallOverhead + kOtherFields);
  return std::min({(kMaxMessageBytes - kOtherFields) / std::max(bytes_in, bytes_out), limit.images,
                   room / (bytes_in + bytes_out)});
}

Listing Service::ListModels() const {
  const Time start = Clock::now();
  const std::shared_ptr<const Catalog> catalog = store_.catalog();
  Listing list{{.tile_model = options_.tile_model,
                .picture_model = std::string(PictureModel(*catalog)),
                .max_request_tiles = MaxRequestTiles()}};
  for (const auto& [name, entry] : *catalog) {
    ModelInfo& info = list.models.emplace_back();
    info.id.name = name;
    info.last_load_error = entry.load_error;
    if (!entry.model) continue;
    const engine::Route& route = entry.model->route();
    info.id = entry.model->id;
    info.serving = !route.broken();
    info.engine = route.engine().traits().name;
    info.engine_detail = route.engine().traits().detail;
    info.engine_fault = MessageOf(entry.model->first_choice.fault());
    if (entry.model->kind == reader::ModelKind::kClassifier) list.classifiers.insert(name);
    if (entry.model->kind == reader::ModelKind::kLineReader) list.line_readers.insert(name);
  }
  Count(Rpc::kListModels, absl::OkStatus(), Clock::now() - start);
  return list;
}

void Service::CountRequest(Rpc rpc, const absl::Status& status, Duration took) const {
  metrics_.requests_without_model().Ended(rpc, status.code(), took);
}

void Service::WatchReadiness(std::function<void(bool)> watcher) {
  const MutexLock lock(health_mutex_);
  readiness_watcher_ = std::move(watcher);
  if (readiness_watcher_) readiness_watcher_(ready_);
}

void Service::WatchLiveness(std::function<void(bool)> watcher) {
  const MutexLock lock(health_mutex_);
  liveness_watcher_ = std::move(watcher);
  if (liveness_watcher_) liveness_watcher_(live_);
}

// Once requests that name no model have been possible, clients count on them.
absl::Status Service::CheckDefaults(const Catalog& catalog) {
  absl::Status status;
  const auto check = [&](std::string_view name, bool& needed) {
    const auto entry = catalog.find(name);
    const bool loaded = entry != catalog.end() && entry->second.model;
    needed = needed || loaded;
    if (needed && !loaded) status.Update(NotFound("the default model {} is not loaded", name));
  };
  check(options_.tile_model, needs_tile_model_);
  check(PictureModel(catalog), needs_picture_model_);
  return status;
}

void Service::UpdateHealth() {
  const MutexLock lock(health_mutex_);
  const std::shared_ptr<const Catalog> catalog = store_.catalog();
  const auto any = [&](const auto& holds) {
    return std::ranges::any_of(*catalog, holds, &Catalog::value_type::second);
  };
  if (const bool live = !any(NeedsARestart); live != live_.exchange(live)) {
    if (liveness_watcher_) liveness_watcher_(live);
    live ? spdlog::info("live again")
         : spdlog::error("not live: a device has failed, and needs a restart unless it recovers");
  }
  const bool stopped = any(&CatalogEntry::stopped);
  const absl::Status defaults = CheckDefaults(*catalog);
  const bool ready = !withdrawn_ && !stopped && defaults.ok() && !LoadedNames(*catalog).empty();
  if (ready == ready_.exchange(ready)) return;
  metrics_.SetReady(ready);
  if (readiness_watcher_) readiness_watcher_(ready);
  spdlog::info("{}{}{}", ready ? "ready" : "not ready", defaults.ok() ? "" : ": ",
               MessageOf(defaults));
}

void Service::Withdraw() {
  withdrawn_ = true;
  UpdateHealth();
}

void Service::Close() {
  closed_ = true;
  devices_.SetMaxDelay({});
}

}  // namespace inkling::server

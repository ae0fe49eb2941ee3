// All that the server does, apart from any protocol. Each protocol is a translation onto this.
#pragma once

#include <atomic>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <thread>

#include "api/model_info.h"
#include "base/mutex.h"
#include "engine/format/shipped_models.h"
#include "server/service/canary.h"
#include "server/service/picture_pools.h"
#include "server/service/request_host.h"
#include "server/service/shared_regions.h"
#include "server/service/store_keeper.h"
#include "server/service/ticket.h"
#include "server/service/work_pool.h"
#include "server/store/model_store.h"

namespace inkling::server {

struct ServiceOptions {
  std::string models;
  std::string tile_model{engine::kDefaultTileModel};
  std::string picture_model;  // Empty for the shipped default where it is loaded, else the above.
  Duration poll_interval = std::chrono::milliseconds(250);
  Duration unload_grace = std::chrono::seconds(5);
  EngineOptions engines;
  Duration max_delay{};
  // Four of the largest messages, and room for small requests beside them.
  Load max_queue = {.images = 400'000, .bytes = size_t{384} << 20, .pictures = 4096};
  int picture_threads = 1;
  std::optional<float> min_confidence;  // In place of each model's own.
  Duration max_wait = std::chrono::seconds(2);
  size_t picture_bytes = size_t{1} << 30;  // For the pictures that are being decoded.
  int conversion_threads = 1;
  bool needs_tile_model = false;  // To be ready, even if it has never been loaded.
  size_t keep_versions = 1;
  bool allow_model_control = false;
  bool allow_client_shm = false;
  bool access_log = false;
  std::string traces_url{};  // Empty for no tracing.
  uint64_t trace_rate = TraceSettings().rate;
  std::string forms{};                 // The folder of templates; empty for none.
  std::optional<int> field_threads{};  // For cheap pictures, in place of `picture_threads`.
};

struct Listing : ModelList {
  std::set<std::string> classifiers;
  std::set<std::string> line_readers;
};

// Thread-safe. Every request must have been answered before it is destroyed.
class Service : public RequestHost {
 public:
  // The devices and the metrics must outlive this.
  Service(ServiceOptions options, engine::DeviceRegistry& devices, Metrics& metrics);

  const ServiceOptions& options() const { return options_; }

  // Loads the models in the background, and follows their folder from then on. Call it once.
  void StartLoading();

  // These never wait. The caller's flag must last until `done`.
  void Recognize(const Caller& caller, const TileRequest& request, Done<Recognition> done);
  void Reconstruct(const Caller& caller, const TileRequest& request, Done<Reconstruction> done);
  void Read(const Caller& caller, PictureRequest request, Done<PictureAnswers> done);
  void Compute(const Caller& caller, TensorRequest request, Done<TensorAnswer> done);
  void ReadForms(const Caller& caller, FormRequest request, Done<FormReadings> done);
  void ProposeForm(const Caller& caller, std::vector<FormFile> files, Done<std::string> done);

  // An empty name is the tile model, and version 0 its default. Don't keep the model for long.
  absl::StatusOr<std::shared_ptr<const reader::LoadedModel>> Find(std::string_view name,
                                                                  uint64_t version) const;
  // The same for a request, which may be a canary's turn.
  absl::StatusOr<ModelChoice> Choose(const Caller& caller, std::string_view name, uint64_t version);
  bool HasCanary(std::string_view name) const;
  std::shared_ptr<const Catalog> catalog() const { return store_.catalog(); }
  Listing ListModels() const;
  std::vector<FormInfo> ListForms() const;
  size_t MaxRequestTiles() const;
  // The same for rows that take so many bytes in a request, and so many in its answer.
  size_t MaxRequestRows(size_t bytes_in, size_t bytes_out) const;

  // Loads or unloads a model for a client, in the background.
  void Control(StoreKeeper::Command command);

  // PERMISSION_DENIED unless clients may use shared memory.
  absl::StatusOr<SharedRegions*> shared_regions();
  // Registering and unregistering take long, so they happen in the background, one at a time.
  void ChangeRegions(std::function<absl::Status(SharedRegions&)> change,
                     std::function<void(absl::Status)> done);
  // A GPU on which some model runs, if any does.
  std::optional<int> GpuInUse() const;
  // Null without tracing.
  Tracer* tracer() const { return tracer_.get(); }

  WorkPool& conversions() const override { return conversions_; }
  bool logs_access() const override { return options_.access_log; }

  // Ready means that a model is loaded, none is stopped by a device fault, no default model has
  // gone, and the server is not shutting down. `watcher` is told now and on each change, until
  // another takes its place.
  bool ready() const { return ready_; }
  void WatchReadiness(std::function<void(bool ready)> watcher);

  // Live means that a restart would not help: no model is stopped on a device that is lost, or has
  // failed to load again after a fault.
  bool live() const { return live_; }
  void WatchLiveness(std::function<void(bool live)> watcher);

  // The two steps of a shutdown: say that we are not ready; refuse new work, and hurry the old.
  void Withdraw();
  void Close();
  bool withdrawn() const override { return withdrawn_; }

 private:
  void CountRequest(Rpc rpc, const absl::Status& status, Duration took) const override;
  std::string_view PictureModel(const Catalog& catalog) const;
  // These give the ticket the model that answers.
  absl::StatusOr<ModelChoice> Admit(Ticket& ticket, std::string_view name, uint64_t version,
                                    reader::ModelKind kind, Load load);
  absl::StatusOr<ModelChoice> AdmitTiles(Ticket& ticket, const TileRequest& request,
                                         reader::ModelKind kind, size_t floats_a_tile);
  absl::StatusOr<ModelChoice> AdmitPictures(Ticket& ticket, const PictureRequest& request);
  absl::StatusOr<reader::Forms> AdmitForms(Ticket& ticket, const FormRequest& request);
  Thresholds ThresholdsOf(const reader::LoadedModel& model,
                          std::optional<float> min_confidence) const;
  Ticket TicketFor(const Caller& caller);
  absl::Status CheckDefaults(const Catalog& catalog) ABSL_EXCLUSIVE_LOCKS_REQUIRED(health_mutex_);
  void UpdateHealth();
  void WarnOfMissingDefaults() const;
  void ReportReplicas();

  ServiceOptions options_;
  Metrics& metrics_;
  Admission admission_;
  std::unique_ptr<Tracer> tracer_;
  SharedRegions shared_regions_;
  std::atomic<bool> closed_ = false;

  Mutex health_mutex_;
  std::atomic<bool> withdrawn_ = false;
  std::atomic<bool> ready_ = false;
  std::atomic<bool> live_ = true;
  bool needs_tile_model_ ABSL_GUARDED_BY(health_mutex_) = options_.needs_tile_model;
  bool needs_picture_model_ ABSL_GUARDED_BY(health_mutex_) = !options_.picture_model.empty();
  std::function<void(bool)> readiness_watcher_ ABSL_GUARDED_BY(health_mutex_);
  std::function<void(bool)> liveness_watcher_ ABSL_GUARDED_BY(health_mutex_);

  engine::DeviceRegistry& devices_;
  engine::EngineChoice default_engine_;
  ModelLoader loader_;
  ModelStore store_;
  FormStore forms_{options_.forms, options_.unload_grace};
  mutable WorkPool conversions_;
  WorkPool width_loader_{1};
  std::atomic<size_t> region_changes_ = 0;
  WorkPool region_changer_{1, WorkPool::kLow};
  PicturePools picture_pools_;
  Canaries canaries_{*this};
  std::set<size_t> removed_replicas_;  // Those that have been logged.
  std::atomic<bool> loading_ = false;
  std::optional<StoreKeeper> keeper_;  // Once it is loading.
};

}  // namespace inkling::server

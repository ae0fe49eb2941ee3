// All that the server does, apart from any protocol. Each protocol is a translation onto this.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

#include "engine/core/model_info.h"
#include "engine/runtime/shipped_models.h"
#include "server/service/admission.h"
#include "server/store/model_store.h"

namespace inkling {

// The most that one call of a protocol costs besides its message.
inline constexpr size_t kMaxCallOverhead = size_t{16} << 10;

struct ServiceOptions {
  std::string models;
  std::string tile_model{kDefaultTileModel};
  Duration poll_interval = std::chrono::milliseconds(250);
  Duration unload_grace = std::chrono::seconds(5);
  EngineOptions engines;
  Duration max_delay{};
  // Four of the largest messages, and room for small requests beside them.
  Load max_queue = {.images = 400'000, .bytes = size_t{384} << 20};
};

// What a protocol knows of any request.
struct Caller {
  Rpc rpc = Rpc::kRecognize;
  size_t bytes = 0;  // The memory that the request holds in the protocol's hands.
  Time deadline = kNever;
  const std::atomic<bool>* cancelled = nullptr;
};

struct TileRequest {
  std::string_view pixels;
  std::string_view model;  // Empty for the default.
  uint64_t version = 0;    // 0 for any.
  bool with_probabilities = false;
};

// Thread-safe. Every request must have been answered before it is destroyed.
class Service {
 public:
  using RecognizeDone = std::function<void(absl::StatusOr<Recognition>)>;

  // The factory and the metrics must outlive this.
  Service(const ServiceOptions& options, EngineFactory& factory, Metrics& metrics);

  // Loads the models in the background, and follows their folder from then on. Call it once.
  void StartLoading();

  // Never waits. `done` is called exactly once, here or on a batcher's thread, and should be quick.
  // The pixels and the caller's flag must last until then.
  void Recognize(const Caller& caller, const TileRequest& request, RecognizeDone done);

  ModelList ListModels() const;

  // Counts a request that its protocol refused.
  void CountRefusal(Rpc rpc, const absl::Status& status) const;

  // Ready means that a model is loaded, none is stopped by a device fault, and the server is not
  // shutting down. `watcher` is told now and on each change, until another takes its place.
  void WatchReadiness(std::function<void(bool ready)> watcher);

  // The two steps of a shutdown: say that we are not ready; refuse new work, and hurry the old.
  void Withdraw();
  void Close();

 private:
  class TileJob;

  absl::StatusOr<std::shared_ptr<const ServedModel>> Find(std::string_view name,
                                                          uint64_t version) const;
  absl::Status Accept(TileJob& job, const TileRequest& request, size_t bytes);
  void UpdateReadiness();
  void KeepRefreshing(const std::stop_token& stop);

  std::string tile_model_;
  Duration poll_interval_;
  Metrics& metrics_;
  Admission admission_;
  std::atomic<bool> closed_ = false;

  std::mutex readiness_mutex_;
  bool withdrawn_ = false;
  bool ready_ = false;
  std::function<void(bool)> readiness_watcher_;

  Batchers batchers_;
  ModelLoader loader_;
  ModelStore store_;
  std::jthread refresher_;
};

}  // namespace inkling

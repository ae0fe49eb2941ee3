#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>

#include "engine/core/engine.h"
#include "server/metrics/metrics.h"

namespace inkling {

class Batcher;

// One version of one model on one engine. Only jobs of the same route share a batch. Thread-safe.
class Route {
 public:
  struct Parts {
    std::shared_ptr<const Engine> engine;
    size_t max_batch = 1;
    Batcher* batcher = nullptr;
    std::shared_ptr<const RouteMetrics> metrics;
    std::function<void(const absl::Status&)> on_broken;  // Called once, on a batcher's thread.
  };

  explicit Route(Parts parts) : parts_(std::move(parts)) {}

  const Engine& engine() const { return *parts_.engine; }
  size_t max_batch() const { return parts_.max_batch; }
  Batcher& batcher() const { return *parts_.batcher; }
  const RouteMetrics& metrics() const { return *parts_.metrics; }

  // Once a batch has failed no other starts, since the device's answers cannot be trusted.
  void Break(const absl::Status& why) {
    std::call_once(breaking_, [&] {
      fault_ = why;
      broken_ = true;
      if (parts_.on_broken) parts_.on_broken(why);
    });
  }
  bool broken() const { return broken_; }
  absl::Status fault() const { return broken_ ? fault_ : absl::OkStatus(); }

 private:
  Parts parts_;
  std::once_flag breaking_;
  std::atomic<bool> broken_ = false;
  absl::Status fault_;
};

}  // namespace inkling

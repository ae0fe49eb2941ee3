// Pictures are decoded in three pools, by their cost, so that a cheap one never waits for a costly
// one. The system shares the cores among the pools, and favours the cheaper.
#pragma once

#include <absl/functional/function_ref.h>

#include <list>
#include <memory>
#include <optional>
#include <vector>

#include "reader/digits/picture_reader.h"
#include "server/service/work_pool.h"

namespace inkling::server {

// Memory that is lent in the order of asking. Thread-safe.
class MemoryBudget {
 public:
  explicit MemoryBudget(size_t bytes) : bytes_(bytes), free_(bytes) {}

  size_t bytes() const { return bytes_; }

  // Waits for at most `bytes()`, unless `still_wanted` fails meanwhile.
  absl::Status Take(size_t bytes, absl::FunctionRef<absl::Status()> still_wanted);
  void GiveBack(size_t bytes);

 private:
  void WakeFirst() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const size_t bytes_;
  Mutex mutex_;
  size_t free_ ABSL_GUARDED_BY(mutex_);
  std::list<CondVar> waiting_ ABSL_GUARDED_BY(mutex_);
};

class PicturePools {
 public:
  // A header does not show how much ink there is. So a picture that turns out to need more than its
  // pool allows starts again in the next.
  struct Limits {
    Duration estimate;
    Duration cpu_time;
    size_t tiles;
    int wait_factor;  // A request may wait so many times `--max-queue-wait` for its first picture.
    size_t memory_sixteenths;
    int niceness;
  };

  struct Pool {
    Pool(const Limits& own_limits, int thread_count, size_t all_bytes)
        : limits(own_limits),
          memory(all_bytes / 16 * limits.memory_sixteenths),
          threads(thread_count, limits.niceness) {}

    Limits limits;
    MemoryBudget memory;
    WorkPool threads;
  };

  // Each pool has so many threads, and they share the memory. The first pool and the finishing one
  // may have another number.
  PicturePools(int threads, size_t bytes, std::optional<int> field_threads = {});
  ~PicturePools();

  size_t size() const { return pools_.size(); }
  Pool& operator[](size_t index) { return *pools_[index]; }

  // Decodes the outputs of line readers. The others' threads may all be waiting for the memory that
  // this frees.
  WorkPool& finishing() { return finishing_; }

  // The first pool, from `first` on, that takes such a picture. It fails if none has the memory.
  absl::StatusOr<size_t> Choose(const reader::PictureCost& cost, size_t first) const;

 private:
  WorkPool finishing_;
  std::vector<std::unique_ptr<Pool>> pools_;
};

}  // namespace inkling::server

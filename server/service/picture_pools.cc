#include "server/service/picture_pools.h"

#include <array>
#include <limits>

#include "base/arithmetic.h"

namespace inkling::server {
namespace {

using namespace std::chrono_literals;

constexpr auto kPoolLimits = std::to_array<PicturePools::Limits>({
    // A field that has been cut out.
    {.estimate = 10ms,
     .cpu_time = 25ms,
     .tiles = 256,
     .wait_factor = 1,
     .memory_sixteenths = 1,
     .niceness = 0},
    // A photo or a scanned page.
    {.estimate = 300ms,
     .cpu_time = 1s,
     .tiles = 16'384,
     .wait_factor = 5,
     .memory_sixteenths = 3,
     .niceness = WorkPool::kLower},
    {.estimate = Duration::max(),
     .cpu_time = Duration::max(),
     .tiles = std::numeric_limits<size_t>::max(),
     .wait_factor = 15,
     .memory_sixteenths = 12,
     .niceness = WorkPool::kLowest},
});

constexpr Duration kWantedInterval = 20ms;

}  // namespace

absl::Status MemoryBudget::Take(size_t bytes, absl::FunctionRef<absl::Status()> still_wanted) {
  const MutexLock lock(mutex_);
  const auto place = waiting_.emplace(waiting_.end());
  absl::Status status;
  while (status.ok() && (place != waiting_.begin() || bytes > free_)) {
    place->WaitUntil(mutex_, Clock::now() + kWantedInterval);
    status = still_wanted();
  }
  if (status.ok()) free_ -= bytes;
  waiting_.erase(place);
  WakeFirst();
  return status;
}

void MemoryBudget::GiveBack(size_t bytes) {
  const MutexLock lock(mutex_);
  free_ += bytes;
  WakeFirst();
}

void MemoryBudget::WakeFirst() {
  if (!waiting_.empty()) waiting_.front().NotifyOne();
}

PicturePools::PicturePools(int threads, size_t bytes, std::optional<int> field_threads)
    : finishing_(field_threads.value_or(threads), /*niceness=*/0) {
  for (const Limits& limits : kPoolLimits) {
    const int own = pools_.empty() ? field_threads.value_or(threads) : threads;
    pools_.push_back(std::make_unique<Pool>(limits, own, bytes));
  }
}

// In order, since each may still pass pictures on to a later one.
PicturePools::~PicturePools() {
  for (std::unique_ptr<Pool>& pool : pools_) pool.reset();
}

absl::StatusOr<size_t> PicturePools::Choose(const reader::PictureCost& cost, size_t first) const {
  for (size_t index = first; index < kPoolLimits.size(); ++index) {
    if (cost.time <= kPoolLimits[index].estimate && cost.bytes <= pools_[index]->memory.bytes()) {
      return index;
    }
  }
  constexpr size_t kMiB = size_t{1} << 20;
  return InvalidArgument("decoding it may take {} MiB, and the limit is {} MiB (--picture-mb)",
                         DivideRoundingUp(cost.bytes, kMiB), pools_.back()->memory.bytes() / kMiB);
}

}  // namespace inkling::server

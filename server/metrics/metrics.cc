#include "server/metrics/metrics.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <functional>
#include <vector>

#include "server/metrics/families.h"

namespace inkling {
namespace {

using prometheus::Counter;
using prometheus::Gauge;
using prometheus::Histogram;

constexpr std::array kRpcNames = {"Recognize", "RecognizeStream", "ListModels"};
constexpr size_t kCodes = static_cast<size_t>(absl::StatusCode::kUnauthenticated) + 1;

Histogram::BucketBoundaries TimeBuckets() {
  return {1e-5,  2.5e-5, 5e-5, 1e-4, 2.5e-4, 5e-4, 1e-3, 2.5e-3, 5e-3, 0.01,
          0.025, 0.05,   0.1,  0.25, 0.5,    1,    2.5,  5,      10};
}

Histogram::BucketBoundaries SizeBuckets() {
  Histogram::BucketBoundaries buckets;
  for (int size = 1; size <= 65536; size *= 2) buckets.push_back(size);
  return buckets;
}

// Series with some labels in common, which leave the registry when this goes.
class SeriesSet {
 public:
  explicit SeriesSet(prometheus::Labels common) : common_(std::move(common)) {}
  SeriesSet(const SeriesSet&) = delete;
  SeriesSet& operator=(const SeriesSet&) = delete;
  ~SeriesSet() {
    for (const auto& [series, remove] : removers_) remove();
  }

  template <typename Metric, typename... Buckets>
  Metric& Add(prometheus::Family<Metric>& family, prometheus::Labels labels,
              const Buckets&... buckets) {
    labels.insert(common_.begin(), common_.end());
    Metric& series = family.Add(labels, buckets...);
    const std::lock_guard lock(mutex_);
    removers_[&series] = [&family, &series] { family.Remove(&series); };
    return series;
  }

 private:
  prometheus::Labels common_;
  std::mutex mutex_;
  std::map<const void*, std::function<void()>> removers_;
};

// A series that is added on first use. Adding one twice gives the same one, so a race is harmless.
template <typename Metric>
class Lazy {
 public:
  Metric& Get(const auto& add) {
    if (series_.load() == nullptr) series_ = &add();
    return *series_.load();
  }

 private:
  std::atomic<Metric*> series_ = nullptr;
};

}  // namespace

struct RequestMetrics::Series {
  Counter& Count(Rpc rpc, absl::StatusCode code) {
    const auto index = static_cast<size_t>(rpc);
    return counts[index][static_cast<size_t>(code)].Get([&]() -> Counter& {
      return set.Add(families.requests,
                     {{"rpc", kRpcNames[index]}, {"code", absl::StatusCodeToString(code)}});
    });
  }

  Histogram& Time(Rpc rpc) {
    const auto index = static_cast<size_t>(rpc);
    return times[index].Get([&]() -> Histogram& {
      return set.Add(families.request_seconds, {{"rpc", kRpcNames[index]}}, TimeBuckets());
    });
  }

  Families& families;
  SeriesSet set;
  std::array<std::array<Lazy<Counter>, kCodes>, kRpcNames.size()> counts;
  std::array<Lazy<Histogram>, kRpcNames.size()> times;
};

RequestMetrics::RequestMetrics(Families& families, const std::string& model,
                               const std::string& engine)
    : series_(new Series{families, SeriesSet({{"model", model}, {"engine", engine}})}) {
  // Prometheus sees no increase in a counter that is born above zero, so these start at once.
  using enum absl::StatusCode;
  const auto expected = model.empty() ? std::vector{kNotFound, kUnavailable, kUnauthenticated}
                                      : std::vector{kOk, kResourceExhausted, kUnavailable};
  for (const Rpc rpc : {Rpc::kRecognize, Rpc::kRecognizeStream}) {
    for (const absl::StatusCode code : expected) series_->Count(rpc, code);
  }
}

RequestMetrics::~RequestMetrics() = default;

void RequestMetrics::Ended(Rpc rpc, absl::StatusCode code, Duration took) const {
  series_->Count(rpc, code).Increment();
  // Quick refusals would make an overloaded server look fast.
  if (code == absl::StatusCode::kOk) series_->Time(rpc).Observe(Seconds(took));
}

struct RouteMetrics::Series {
  Families& families;
  SeriesSet set;
  Counter& images = set.Add(families.images, {});
  Counter& expired = set.Add(families.dropped_images, {{"reason", "expired"}});
  Counter& cancelled = set.Add(families.dropped_images, {{"reason", "cancelled"}});
  Counter& faults = set.Add(families.engine_faults, {});
  Gauge& queue_images = set.Add(families.queue_images, {});
  Histogram& queue_seconds = set.Add(families.queue_seconds, {}, TimeBuckets());
  Histogram& batch_size = set.Add(families.batch_size, {}, SizeBuckets());
  Histogram& batch_requests = set.Add(families.batch_requests, {}, SizeBuckets());
  std::array<Lazy<Counter>, 64> batch_images;  // By the logarithm of the size.
  std::array<Lazy<Counter>, 64> batch_seconds;
};

RouteMetrics::RouteMetrics(Families& families, const std::string& model, const std::string& engine)
    : requests_(families, model, engine),
      series_(new Series{families, SeriesSet({{"model", model}, {"engine", engine}})}) {}

RouteMetrics::~RouteMetrics() = default;

void RouteMetrics::Queued(size_t images) const {
  series_->queue_images.Increment(static_cast<double>(images));
}

void RouteMetrics::Dequeued(size_t images) const {
  series_->queue_images.Decrement(static_cast<double>(images));
}

void RouteMetrics::Waited(Duration wait) const { series_->queue_seconds.Observe(Seconds(wait)); }

void RouteMetrics::Dropped(size_t images, absl::StatusCode why) const {
  (why == absl::StatusCode::kCancelled ? series_->cancelled : series_->expired)
      .Increment(static_cast<double>(images));
}

void RouteMetrics::BatchAnswered(size_t images, size_t requests, Duration took) const {
  Series& series = *series_;
  const auto count = static_cast<double>(images);
  series.images.Increment(count);
  series.batch_size.Observe(count);
  series.batch_requests.Observe(static_cast<double>(requests));

  const size_t size = std::bit_ceil(images);
  const auto of_size = [&](auto& sizes, Families::Counters& family) -> Counter& {
    return sizes[std::countr_zero(size)].Get(
        [&]() -> Counter& { return series.set.Add(family, {{"size", std::to_string(size)}}); });
  };
  of_size(series.batch_images, series.families.batch_images).Increment(count);
  of_size(series.batch_seconds, series.families.batch_seconds).Increment(Seconds(took));
}

void RouteMetrics::BatchFailed() const { series_->faults.Increment(); }

struct FileMetrics::Series {
  Families& families;
  SeriesSet set;
  Counter& loaded = set.Add(families.model_loads, {{"result", "loaded"}});
  Counter& refused = set.Add(families.model_loads, {{"result", "refused"}});
};

FileMetrics::FileMetrics(Families& families, const std::string& model)
    : series_(new Series{families, SeriesSet({{"model", model}})}) {}

FileMetrics::~FileMetrics() = default;

void FileMetrics::Loaded(uint64_t version) const {
  series_->loaded.Increment();
  series_->set.Add(series_->families.model_version, {}).Set(static_cast<double>(version));
}

void FileMetrics::Refused() const { series_->refused.Increment(); }

Metrics::Metrics()
    : registry_(std::make_shared<prometheus::Registry>()),
      families_(std::make_unique<Families>(*registry_)),
      without_model_(std::make_unique<RequestMetrics>(*families_, "", "")) {}

Metrics::~Metrics() = default;

std::shared_ptr<const RouteMetrics> Metrics::OfRoute(const std::string& model,
                                                     const std::string& engine) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<const RouteMetrics>& route = routes_[{model, engine}];
  if (!route) route = std::make_shared<RouteMetrics>(*families_, model, engine);
  return route;
}

void Metrics::ForgetUnusedRoutes() {
  const std::lock_guard lock(mutex_);
  std::erase_if(routes_, [](const auto& entry) { return entry.second.use_count() == 1; });
}

std::unique_ptr<const FileMetrics> Metrics::OfFile(const std::string& model) {
  return std::make_unique<FileMetrics>(*families_, model);
}

void Metrics::SetReady(bool ready) const { families_->ready.Set(ready ? 1 : 0); }

void Metrics::SetBytesInFlight(size_t bytes) const {
  families_->bytes_in_flight.Set(static_cast<double>(bytes));
}

}  // namespace inkling

#pragma once

#include <memory>

#include "engine/base/status.h"
#include "program/address.h"
#include "server/metrics/metrics.h"

namespace prometheus {
class Exposer;
}

namespace inkling {

// Serves /metrics over plain HTTP until it is destroyed.
class MetricsEndpoint {
 public:
  static absl::StatusOr<MetricsEndpoint> Start(const Address& address, const Metrics& metrics);

  // With the port that the system chose, if 0 was asked for.
  const Address& address() const { return address_; }

 private:
  std::shared_ptr<prometheus::Exposer> exposer_;
  Address address_;
};

}  // namespace inkling

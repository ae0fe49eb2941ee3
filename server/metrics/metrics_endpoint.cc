#include "server/metrics/metrics_endpoint.h"

#include <prometheus/exposer.h>
#include <prometheus/registry.h>

namespace inkling {

absl::StatusOr<MetricsEndpoint> MetricsEndpoint::Start(const Address& address,
                                                       const Metrics& metrics) {
  MetricsEndpoint endpoint;
  try {
    endpoint.exposer_ = std::make_shared<prometheus::Exposer>(std::vector<std::string>{
        "listening_ports", address.ToString(), "num_threads", "4", "request_timeout_ms", "5000"});
  } catch (const std::exception&) {
    return WhyCannotListen(address);
  }
  endpoint.exposer_->RegisterCollectable(metrics.registry());
  endpoint.address_ = {address.host, endpoint.exposer_->GetListeningPorts().front()};
  return endpoint;
}

}  // namespace inkling

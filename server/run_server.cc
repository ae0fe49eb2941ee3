#include "server/run_server.h"

#include <spdlog/spdlog.h>

#include "server/flags.h"
#include "server/logging.h"
#include "server/metrics/metrics_endpoint.h"
#include "server/rpc/recognizer_methods.h"
#include "server/stop_signals.h"

namespace inkling {
namespace {

constexpr const char* kExamples = R"(Examples:
  inkling-server
  inkling-server --models /srv/models --engine cuda --max-delay 200us
  inkling-server --grpc-listen 0.0.0.0:8001 --tls-cert cert.pem --tls-key key.pem --token-file token)";

// What a shutdown may take beyond the flags' times, for a last batch and for closing sockets.
constexpr Duration kShutdownMargin = std::chrono::seconds(5);

absl::Status CheckEngines(const EngineOptions& options, EngineFactory& factory) {
  INKLING_RETURN_IF_ERROR(factory.Check(options.engine));
  for (const auto& [model, engine] : options.model_engines) {
    INKLING_RETURN_IF_ERROR(factory.Check(engine));
  }
  return absl::OkStatus();
}

void Announce(const Security& security, const Address& grpc, const Address& metrics) {
  spdlog::info("serving gRPC on {}{}{}", grpc.ToString(),
               !security.tls                         ? ""
               : security.client_authorities.empty() ? " with TLS"
                                                     : " with mutual TLS",
               security.guard.enabled() ? ", behind a token" : "");
  spdlog::info("serving metrics on http://{}/metrics", metrics.ToString());
  if (!grpc.IsLoopback() && !security.tls) {
    spdlog::warn("other hosts can reach gRPC, and nothing is encrypted{}; see --tls-cert",
                 security.guard.enabled() ? ", the token included" : "");
  }
}

void ShutDown(const ServerFlags& flags, Service& service, RpcServer& rpc) {
  spdlog::info("shutting down");
  service.Withdraw();
  std::this_thread::sleep_for(flags.shutdown_delay);
  service.Close();
  if (const size_t open = rpc.Drain(Clock::now() + flags.shutdown_timeout); open > 0) {
    spdlog::warn("cancelling {} calls that are still open after --shutdown-timeout", open);
  }
}

absl::Status Serve(const ServerFlags& flags, EngineFactory& factory) {
  INKLING_ASSIGN_OR_RETURN(const ServiceOptions service_options, flags.ToServiceOptions());
  INKLING_ASSIGN_OR_RETURN(const RpcOptions rpc_options, flags.ToRpcOptions());
  INKLING_ASSIGN_OR_RETURN(const Address metrics_address, ParseAddress(flags.metrics_listen));
  INKLING_RETURN_IF_ERROR(CheckEngines(service_options.engines, factory));

  Metrics metrics;
  Service service(service_options, factory, metrics);
  INKLING_ASSIGN_OR_RETURN(const std::unique_ptr<RpcServer> rpc,
                           RpcServer::Start(rpc_options, service, RecognizerMethods(service)));
  INKLING_ASSIGN_OR_RETURN(const Address endpoint, ServeMetrics(metrics_address, metrics));
  Announce(rpc_options.security, rpc->address(), endpoint);
  service.StartLoading();

  WaitForStopSignal();
  ExitAnywayAfter(flags.shutdown_delay + flags.shutdown_timeout + kShutdownMargin);
  ShutDown(flags, service, *rpc);
  return absl::OkStatus();
}

}  // namespace

int RunServer(
    int argc, char** argv,
    const std::function<std::unique_ptr<EngineFactory>(const EngineSettings&)>& make_factory) {
  ServerFlags flags;
  CommandLine line("inkling-server", "Reads handwritten digits for gRPC clients.", kExamples);
  flags.Declare(line);
  return line.Run(argc, argv, [&] {
    HoldStopSignals();
    StartLogging(flags.log_format, flags.log_level);
    return Serve(flags, *make_factory(flags.settings));
  });
}

}  // namespace inkling

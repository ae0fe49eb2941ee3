#pragma once

#include <string>
#include <vector>

#include "program/command_line.h"
#include "server/rpc/rpc_server.h"

namespace inkling {

// inkling-server's flags as they were given. docs/operations.md explains them.
struct ServerFlags {
  void Declare(CommandLine& line);

  // These check what parsing could not, and read the files that flags name.
  absl::StatusOr<ServiceOptions> ToServiceOptions() const;
  absl::StatusOr<RpcOptions> ToRpcOptions() const;

  ServiceOptions service;
  RpcOptions rpc;
  std::vector<std::string> model_engines;
  EngineSettings settings;
  size_t max_queue_mb = service.max_queue.bytes >> 20;
  size_t transport_mb = rpc.transport_bytes >> 20;
  std::string grpc_listen = "127.0.0.1:8001";
  std::string metrics_listen = "127.0.0.1:8002";
  std::string tls_cert;
  std::string tls_key;
  std::string tls_client_ca;
  std::string token_file;
  Duration shutdown_delay{};
  Duration shutdown_timeout = std::chrono::seconds(10);
  std::string log_format = "text";
  std::string log_level = "info";
};

}  // namespace inkling

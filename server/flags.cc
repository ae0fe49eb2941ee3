#include "server/flags.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>

#include "engine/base/text.h"
#include "program/engine_flags.h"

namespace inkling {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMaxMegabytes = size_t{1} << 20;
constexpr int kMaxQueues = 16;

absl::StatusOr<std::pair<std::string, std::string>> ParseModelEngine(const std::string& text) {
  std::pair<std::string, std::string> pair = absl::StrSplit(text, absl::MaxSplits('=', 1));
  if (std::ranges::count(EngineNames(), pair.second) == 0) {
    return InvalidArgument("{} is not NAME=ENGINE with one of {}", Quoted(text),
                           fmt::join(EngineNames(), ", "));
  }
  INKLING_RETURN_IF_ERROR(CheckModelName(pair.first));
  return pair;
}

absl::Status CheckAddress(const std::string& text) { return ParseAddress(text).status(); }

}  // namespace

void ServerFlags::Declare(CommandLine& line) {
  line.ReadEnvironment();

  line.Text("--models", service.models, "DIR",
            "The folder of weight files, watched for changes (default: the shipped models)");
  line.Text("--tile-model", service.tile_model, "NAME", "Answers requests that name no model")
      .Check(CheckModelName);
  line.Duration("--poll-interval", service.poll_interval, 1ms, 1h, "Between looks at the folder");
  line.Duration("--unload-grace", service.unload_grace, 0s, 24h,
                "How long a model outlives its file");

  line.Choice("--engine", service.engines.engine, EngineNames(), "What runs the models");
  line.Texts("--model-engine", model_engines, "NAME=ENGINE", "Another engine for one model")
      .Check([](const std::string& text) { return ParseModelEngine(text).status(); });
  DeclareEngineSettings(line, settings);
  line.Number("--max-batch", service.engines.max_batch, 1, 1 << 20,
              "Images in one launch (default: the best for the engine)");
  line.Duration("--max-delay", service.max_delay, 0s, 1min, "How long a batch may wait to fill");

  line.Number("--max-queue", service.max_queue.images, 1, 1 << 30, "Images accepted at one time");
  line.Number("--max-queue-mb", max_queue_mb, 1, kMaxMegabytes, "The memory that they may hold");
  line.Number("--transport-mb", transport_mb, 16, kMaxMegabytes,
              "Memory for messages that are still arriving");
  line.Number("--max-streams", rpc.max_streams, 1, 1 << 20, "Streams open at one time");

  line.Text("--grpc-listen", grpc_listen, "HOST:PORT", "Port 0 picks a free one")
      .Check(CheckAddress);
  line.Text("--metrics-listen", metrics_listen, "HOST:PORT", "For Prometheus").Check(CheckAddress);
  const Flag cert = line.Text("--tls-cert", tls_cert, "FILE", "The server's certificates, in PEM");
  cert.Needs(line.Text("--tls-key", tls_key, "FILE", "Their private key").Needs(cert));
  line.Text("--tls-client-ca", tls_client_ca, "FILE", "Clients need a certificate from these")
      .Needs(cert);
  line.Text("--token-file", token_file, "FILE", "Clients need the bearer token in this file");
  line.Duration("--max-connection-age", rpc.max_connection_age, 0s, 240h,
                "Then a client is asked to reconnect; 0 for never");

  line.Duration("--shutdown-delay", shutdown_delay, 0s, 1h,
                "After SIGTERM, keep serving this long while not ready");
  line.Duration("--shutdown-timeout", shutdown_timeout, 0s, 1h,
                "Then wait this long for accepted work");
  line.Choice("--log-format", log_format, {"text", "json"}, "One line an entry, on standard error");
  line.Choice("--log-level", log_level, {"debug", "info", "warning", "error"}, "The least logged");
}

absl::StatusOr<ServiceOptions> ServerFlags::ToServiceOptions() const {
  ServiceOptions options = service;
  if (options.models.empty()) options.models = ShippedModelsFolder();
  std::error_code error;
  if (const std::filesystem::directory_iterator listing(options.models, error); error) {
    return SystemError("the models folder " + Printable(options.models), error.value());
  }
  for (const std::string& text : model_engines) {
    INKLING_ASSIGN_OR_RETURN(const auto pair, ParseModelEngine(text));
    options.engines.model_engines[pair.first] = pair.second;
  }
  options.max_queue.bytes = max_queue_mb << 20;
  return options;
}

absl::StatusOr<RpcOptions> ServerFlags::ToRpcOptions() const {
  RpcOptions options = rpc;
  INKLING_ASSIGN_OR_RETURN(options.address, ParseAddress(grpc_listen));
  options.queues = std::clamp(settings.threads / 2, 1, kMaxQueues);
  options.transport_bytes = transport_mb << 20;
  if (!tls_cert.empty() || !tls_client_ca.empty()) {
    INKLING_ASSIGN_OR_RETURN(options.security.tls, ReadKeyPair(tls_cert, tls_key));
  }
  if (!tls_client_ca.empty()) {
    INKLING_ASSIGN_OR_RETURN(options.security.client_authorities, ReadCertificates(tls_client_ca));
  }
  if (!token_file.empty()) {
    INKLING_ASSIGN_OR_RETURN(const std::string token, ReadToken(token_file));
    options.security.guard = TokenGuard(token);
  }
  return options;
}

}  // namespace inkling

#include "server/flags.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cerrno>

#include "base/text.h"
#include "engine/flags/engine_flags.h"
#include "server/http/router.h"
#include "server/tracing/otlp.h"

namespace inkling::server {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMaxMegabytes = size_t{1} << 20;
constexpr int kMaxQueues = 16;
constexpr int kUsualPictureThreads = 8;  // At most, since each may hold a decoded photo.

int TransportThreads(const EngineSettings& settings) {
  return std::clamp(settings.threads / 2, 1, kMaxQueues);
}

absl::StatusOr<std::pair<std::string, std::string>> ParseModelEngine(const std::string& text) {
  std::pair<std::string, std::string> pair = absl::StrSplit(text, absl::MaxSplits('=', 1));
  if (std::ranges::count(engine::EngineNames(), pair.second) == 0) {
    return InvalidArgument("{} is not NAME=ENGINE with one of {}", Quoted(text),
                           fmt::join(engine::EngineNames(), ", "));
  }
  INKLING_RETURN_IF_ERROR(CheckModelName(pair.first));
  return pair;
}

absl::StatusOr<size_t> ParseKeptVersions(const std::string& text) {
  size_t count = kMaxVersions;
  if (text == "all" || (absl::SimpleAtoi(text, &count) && count >= 1 && count <= kMaxVersions))
    return count;
  return InvalidArgument("{} is not all, or a number from 1 to {}", Quoted(text), kMaxVersions);
}

absl::Status CheckAddress(const std::string& text) { return ParseAddress(text).status(); }

}  // namespace

void ServerFlags::Declare(CommandLine& line) {
  line.ReadEnvironment();

  line.Text(
      "--models", service.models, "DIR",
      "The folder of weight and ONNX files, watched for changes (default: the shipped models)");
  line.Text("--forms", service.forms, "DIR",
            "The folder of templates, NAME.form.json, watched for changes");
  line.Text("--tile-model", tile_model, "NAME",
            "Answers tiles when a request names no model (default: digits)")
      .Check(CheckModelName);
  line.Text("--picture-model", service.picture_model, "NAME",
            "And pictures (default: the first that is loaded of numbers, digits-accurate and the "
            "tile model)")
      .Check(CheckModelName);
  line.Real("--min-confidence", min_confidence, 0, 1,
            "The least that is accepted (default: each model's own)");
  line.Duration("--poll-interval", service.poll_interval, 1ms, 1h, "Between looks at the folder");
  line.Duration("--unload-grace", service.unload_grace, 0s, 24h,
                "How long a model outlives its file");
  line.Text("--keep-versions", keep_versions, "N|all", "The highest versions of a model to load")
      .Check([](const std::string& text) { return ParseKeptVersions(text).status(); });
  line.Switch("--allow-model-control", service.allow_model_control,
              "Let clients load and unload models, and change what is traced");
  line.Switch("--allow-client-shm", service.allow_client_shm,
              "Let clients pass tensors in shared memory");

  line.Choice("--engine", service.engines.engine, engine::EngineNames(), "What runs the models");
  line.Texts("--model-engine", model_engines, "NAME=ENGINE", "Another engine for one model")
      .Check([](const std::string& text) { return ParseModelEngine(text).status(); });
  engine::DeclareEngineSettings(line, settings);
  line.Number("--picture-threads", picture_threads, 1, kMaxThreads,
              "Decode pictures, at low priority (default: --threads, up to 8 for pages)");
  line.Number("--picture-mb", picture_mb, 64, kMaxMegabytes, "The memory that decoding may take");
  line.Number("--max-batch", service.engines.max_batch, 1, 1 << 20,
              "Images in one launch (default: the best for the engine)");
  line.Duration("--max-delay", service.max_delay, 0s, 1min, "How long a batch may wait to fill");

  line.Number("--max-queue", service.max_queue.images, 1, 1 << 30, "Images accepted at one time");
  line.Number("--max-queue-pictures", service.max_queue.pictures, 1, 1 << 20, "Pictures likewise");
  line.Number("--max-queue-mb", max_queue_mb, 1, kMaxMegabytes, "The memory that they may hold");
  line.Duration("--max-queue-wait", service.max_wait, 1ms, 1h,
                "Requests that would wait longer for others are refused");
  line.Number("--transport-mb", transport_mb, 16, kMaxMegabytes,
              "Memory for messages that are still arriving, for gRPC and for HTTP each");
  line.Number("--max-streams", rpc.max_streams, 1, 1 << 20, "Streams open at one time");
  line.Number("--max-grpc-connections", rpc.max_connections, 1, 1 << 20,
              "Beyond these, idle ones are closed");
  line.Number("--max-http-connections", http.max_connections, 1, 1 << 20, "Likewise");
  line.Duration("--http-timeout", http.timeout, 100ms, 1h,
                "For a request's head, a slow body, or an idle connection");

  line.Text("--http-listen", http_listen, "HOST:PORT", "The page, /v1/read and KServe's /v2")
      .Check(CheckAddress);
  line.Text("--grpc-listen", grpc_listen, "HOST:PORT", "Port 0 picks a free one; or unix:PATH")
      .Check([](const std::string& text) { return ParseGrpcAddress(text).status(); });
  line.Text("--metrics-listen", metrics_listen, "HOST:PORT", "For Prometheus").Check(CheckAddress);
  const Flag cert = line.Text("--tls-cert", tls_cert, "FILE", "The server's certificates, in PEM");
  const Flag key = line.Text("--tls-key", tls_key, "FILE", "Their private key");
  line.Guards(
      {cert.Needs(key), key.Needs(cert),
       line.Text("--tls-client-ca", tls_client_ca, "FILE", "Clients need a certificate from these")
           .Needs(cert),
       line.Text("--token-file", token_file, "FILE",
                 "Clients need a bearer token from this file")});
  line.Texts("--cors-origin", http.origins, "ORIGIN", "Pages from there may call the server")
      .Check(CheckOrigin);
  line.Duration("--max-connection-age", rpc.max_connection_age, 0s, 240h,
                "Then a client is asked to reconnect; 0 for never");

  line.Duration("--shutdown-delay", shutdown_delay, 0s, 1h,
                "After SIGTERM, keep serving this long while not ready");
  line.Duration("--shutdown-timeout", shutdown_timeout, 0s, 1h,
                "Then wait this long for accepted work");
  line.Choice("--log-format", log_format, {"text", "json"}, "One line an entry, on standard error");
  line.Choice("--log-level", log_level, {"debug", "info", "warning", "error"}, "The least logged");
  line.Switch("--access-log", service.access_log, "Log a line for each call");
  line.Text("--otlp-endpoint", otlp_endpoint, "URL", "Send traces to this collector, by HTTP")
      .Check([](const std::string& text) { return TracesUrlOf(text).status(); });
  line.Number("--trace-rate", service.trace_rate, 0, 1 << 30,
              "Trace one in so many requests that have no traceparent; 0 for none");
}

absl::StatusOr<ServiceOptions> ServerFlags::ToServiceOptions() const {
  ServiceOptions options = service;
  if (options.models.empty()) options.models = engine::ShippedModelsFolder();
  std::error_code error;
  if (const std::filesystem::directory_iterator listing(options.models, error); error) {
    return SystemError("the models folder " + Printable(options.models), error.value());
  }
  if (!options.forms.empty()) {
    if (const std::filesystem::directory_iterator listing(options.forms, error); error)
      return SystemError("the forms folder " + Printable(options.forms), error.value());
  }
  for (const std::string& text : model_engines) {
    INKLING_ASSIGN_OR_RETURN(const auto pair, ParseModelEngine(text));
    options.engines.model_engines[pair.first] = pair.second;
  }
  INKLING_ASSIGN_OR_RETURN(options.keep_versions, ParseKeptVersions(keep_versions));
  if (!otlp_endpoint.empty()) {
    INKLING_ASSIGN_OR_RETURN(options.traces_url, TracesUrlOf(otlp_endpoint));
  }
  options.picture_bytes = picture_mb << 20;
  options.conversion_threads = TransportThreads(settings);
  options.needs_tile_model = !tile_model.empty();
  options.max_queue.bytes = max_queue_mb << 20;
  INKLING_ASSIGN_OR_RETURN(const engine::EngineChoice choice,
                           engine::FindEngine(options.engines.engine));
  options.tile_model = tile_model.empty() ? choice.tile_model : tile_model;
  if (min_confidence >= 0) options.min_confidence = static_cast<float>(min_confidence);
  options.field_threads = picture_threads.value_or(settings.threads);
  options.picture_threads =
      picture_threads.value_or(std::min(settings.threads, kUsualPictureThreads));
  return options;
}

absl::StatusOr<RpcOptions> ServerFlags::ToRpcOptions(const Security& security) const {
  RpcOptions options = rpc;
  INKLING_ASSIGN_OR_RETURN(options.address, ParseGrpcAddress(grpc_listen));
  options.queues = TransportThreads(settings);
  options.security = security;
  options.transport_bytes = transport_mb << 20;
  return options;
}

absl::StatusOr<HttpOptions> ServerFlags::ToHttpOptions(const Security& security) const {
  HttpOptions options = http;
  INKLING_ASSIGN_OR_RETURN(options.address, ParseAddress(http_listen));
  options.threads = TransportThreads(settings);
  options.security = security;
  options.transport_bytes = transport_mb << 20;
  options.max_connection_age = rpc.max_connection_age;
  return options;
}

}  // namespace inkling::server

#include "server/rpc/recognizer_methods.h"

#include "inkling/v1/recognizer.pb.h"
#include "proto/protocol.h"

namespace inkling {
namespace {

TileRequest FromProto(const v1::RecognizeRequest& request) {
  return {.pixels = request.pixels(),
          .model = request.model(),
          .version = request.version(),
          .with_probabilities = request.with_probabilities()};
}

void ToProto(Recognition recognition, v1::RecognizeResponse& reply) {
  const auto& [digits, confidences, probabilities, verdicts] = recognition.answers;
  reply.mutable_digits()->Add(digits.begin(), digits.end());
  reply.mutable_confidences()->Add(confidences.begin(), confidences.end());
  reply.mutable_probabilities()->Add(probabilities.begin(), probabilities.end());
  reply.set_model(std::move(recognition.model.name));
  reply.set_version(recognition.model.version);
  reply.set_checksum(std::move(recognition.model.checksum));
}

absl::Status Parse(const Service& service, Exchange& exchange, Message& request) {
  absl::Status status = exchange.Parse(request);
  if (!status.ok()) service.CountRefusal(exchange.caller().rpc, status);
  return status;
}

void Recognize(Service& service, Exchange& exchange) {
  const auto request = std::make_shared<v1::RecognizeRequest>();
  if (const absl::Status status = Parse(service, exchange, *request); !status.ok()) {
    return exchange.Fail(status);
  }
  service.Recognize(exchange.caller(), FromProto(*request),
                    [&exchange, request](absl::StatusOr<Recognition> result) {
                      if (!result.ok()) return exchange.Fail(result.status());
                      v1::RecognizeResponse reply;
                      ToProto(*std::move(result), reply);
                      exchange.Reply(reply);
                    });
}

void RecognizeOnStream(Service& service, Exchange& exchange) {
  const auto message = std::make_shared<v1::RecognizeStreamRequest>();
  auto answer = [&exchange, message](absl::StatusOr<Recognition> result) {
    v1::RecognizeStreamResponse reply;
    reply.set_id(message->id());
    reply.mutable_status()->set_code(result.status().raw_code());
    if (result.ok()) {
      ToProto(*std::move(result), *reply.mutable_response());
    } else {
      reply.mutable_status()->set_message(std::string(MessageOf(result.status())));
    }
    exchange.Reply(reply);
  };
  if (const absl::Status status = Parse(service, exchange, *message); !status.ok()) {
    return answer(status);
  }
  service.Recognize(exchange.caller(), FromProto(message->request()), std::move(answer));
}

void ListModels(const Service& service, Exchange& exchange) {
  const ModelList list = service.ListModels();
  v1::ListModelsResponse reply;
  reply.set_tile_model(list.tile_model);
  reply.set_max_request_tiles(list.max_request_tiles);
  for (const ModelInfo& model : list.models) {
    v1::ModelInfo& info = *reply.add_models();
    info.set_name(model.id.name);
    info.set_serving(model.serving);
    info.set_version(model.id.version);
    info.set_checksum(model.id.checksum);
    info.set_engine(model.engine);
    info.set_engine_detail(model.engine_detail);
    info.set_last_load_error(model.last_load_error);
    info.set_engine_fault(model.engine_fault);
  }
  exchange.Reply(reply);
}

}  // namespace

std::vector<Method> RecognizerMethods(Service& service) {
  const auto of = [&](auto handler) { return std::bind_front(handler, std::ref(service)); };
  return {{kRecognizePath, Rpc::kRecognize, /*streaming=*/false, of(Recognize)},
          {kRecognizeStreamPath, Rpc::kRecognizeStream, /*streaming=*/true, of(RecognizeOnStream)},
          {kListModelsPath, Rpc::kListModels, /*streaming=*/false, of(ListModels)}};
}

}  // namespace inkling

#include <list>

#include "clients/cpp/connection.h"
#include "engine/base/tile.h"
#include "proto/protocol.h"

namespace inkling {
namespace {

class CallPipeline final : public Pipeline {
 public:
  explicit CallPipeline(std::shared_ptr<Connection> connection)
      : connection_(std::move(connection)) {}

  ~CallPipeline() override {
    for (Call& call : calls_) call.context.TryCancel();
  }

  void Send(uint64_t id, std::span<const uint8_t> tiles, const RecognizeOptions& options) override {
    Call& call = calls_.emplace_front();
    call.place = calls_.begin();
    call.id = id;
    call.expected = {tiles.size() / kTileBytes, options.with_probabilities};
    connection_->Authorize(call.context);
    connection_->SetDeadline(call.context);
    Fill(request_, tiles, options);
    call.reader = stub_.PrepareUnaryCall(&call.context, path_, request_, queue_.get());
    call.reader->StartCall();
    call.reader->Finish(&call.reply, &call.status, &call);
  }

  std::optional<Reply> Receive(Time until) override {
    const std::optional<Queue::Event> event = calls_.empty() ? std::nullopt : queue_.Next(until);
    if (!event) return std::nullopt;
    const Call& call = *static_cast<Call*>(event->tag);
    Reply reply{call.id, call.status.ok() ? FromProto(call.reply, call.expected)
                                          : connection_->StatusOf(call.status)};
    calls_.erase(call.place);
    return reply;
  }

  size_t in_flight() const override { return calls_.size(); }

 private:
  struct Call {
    std::list<Call>::iterator place;
    uint64_t id = 0;
    Expected expected{};
    grpc::ClientContext context;
    std::unique_ptr<grpc::ClientAsyncResponseReader<v1::RecognizeResponse>> reader;
    v1::RecognizeResponse reply;
    grpc::Status status;
  };

  std::shared_ptr<Connection> connection_;
  grpc::TemplatedGenericStub<v1::RecognizeRequest, v1::RecognizeResponse> stub_ =
      connection_->Stub<v1::RecognizeRequest, v1::RecognizeResponse>();
  std::string path_ = kRecognizePath;
  v1::RecognizeRequest request_;  // Kept for its memory.
  std::list<Call> calls_;
  Queue queue_;  // Last, so that it is emptied while the calls still exist.
};

}  // namespace

std::unique_ptr<Pipeline> MakeCallPipeline(std::shared_ptr<Connection> connection) {
  return std::make_unique<CallPipeline>(std::move(connection));
}

}  // namespace inkling

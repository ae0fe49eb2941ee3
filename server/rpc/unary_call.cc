#include <grpcpp/support/async_unary_call.h>

#include "server/rpc/calls.h"

namespace inkling {
namespace {

// Its steps all run on its queue's thread. It goes once gRPC has reported both the sending of its
// reply and the end of the call, which comes first if the client gives up.
class UnaryCall final : public Exchange {
 public:
  explicit UnaryCall(const Line& line) : line_(line) {
    ++line_.board.calls;
    context_.AsyncNotifyWhenDone(ended_.tag());
    line_.raw.RequestAsyncUnary(line_.index, &context_, &request_, &responder_, line_.queue,
                                line_.queue, started_.tag());
  }

  const Caller& caller() const override { return caller_; }

  absl::Status Parse(Message& request) override { return ParseBuffer(line_, request_, request); }

  void Reply(const Message& reply) override {
    responder_.Finish(ToBuffer(reply), grpc::Status::OK, sent_.tag());
  }

  void Fail(const absl::Status& status) override {
    responder_.FinishWithError(ToGrpc(status), sent_.tag());
  }

 private:
  void OnStarted(bool ok) {
    if (!ok) return Delete();  // The server has shut down, and no other step will come.
    ++line_.board.started;
    AwaitUnaryCall(line_);
    caller_ = {.rpc = line_.method().rpc,
               .bytes = request_.Length() + kMaxCallOverhead,
               .deadline = DeadlineOf(context_),
               .cancelled = &cancelled_};
    const absl::Status status =
        line_.method().needs_token ? Authorize(line_.board.guard, context_) : absl::OkStatus();
    if (!status.ok()) {
      line_.board.service.Count(caller_.rpc, status);
      return Fail(status);
    }
    line_.method().handle(*this);
  }

  void OnEnded(bool ok) {
    cancelled_ = context_.IsCancelled();
    OnSent(ok);
  }

  void OnSent(bool /*ok*/) {
    if (--steps_left_ > 0) return;
    --line_.board.started;
    Delete();
  }

  void Delete() {
    Switchboard& board = line_.board;
    delete this;
    --board.calls;
  }

  Line line_;
  grpc::ServerContext context_;
  grpc::ByteBuffer request_;
  grpc::ServerAsyncResponseWriter<grpc::ByteBuffer> responder_{&context_};
  Caller caller_;
  std::atomic<bool> cancelled_ = false;
  int steps_left_ = 2;

  StepOf<UnaryCall, &UnaryCall::OnStarted> started_{this};
  StepOf<UnaryCall, &UnaryCall::OnSent> sent_{this};
  StepOf<UnaryCall, &UnaryCall::OnEnded> ended_{this};
};

}  // namespace

void AwaitUnaryCall(const Line& line) { new UnaryCall(line); }

}  // namespace inkling

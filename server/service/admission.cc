#include "server/service/admission.h"

namespace inkling {

absl::Status Admission::Admit(Load load) {
  if (load.images > limit_.images) {
    return InvalidArgument("{} images can never fit the queue, which holds {} (--max-queue)",
                           load.images, limit_.images);
  }
  if (load.bytes > limit_.bytes) {
    return InvalidArgument("{} bytes can never fit the queue, which holds {} (--max-queue-mb)",
                           load.bytes, limit_.bytes);
  }
  const std::lock_guard lock(mutex_);
  if (held_.images + load.images > limit_.images) {
    return ResourceExhausted("the queue is full, with {} of {} images; try again later",
                             held_.images, limit_.images);
  }
  if (held_.bytes + load.bytes > limit_.bytes) {
    return ResourceExhausted("the queue is full, with {} of {} bytes; try again later", held_.bytes,
                             limit_.bytes);
  }
  held_.images += load.images;
  held_.bytes += load.bytes;
  metrics_.SetBytesInFlight(held_.bytes);
  return absl::OkStatus();
}

void Admission::Release(Load load) {
  const std::lock_guard lock(mutex_);
  held_.images -= load.images;
  held_.bytes -= load.bytes;
  metrics_.SetBytesInFlight(held_.bytes);
}

}  // namespace inkling

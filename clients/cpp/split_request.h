#pragma once

#include <optional>

#include "clients/cpp/pipeline.h"

namespace inkling {

// How long to wait after try number `attempt`, from 1, has ended in `status`. Gives nothing if
// another try would be no use, or one too many.
std::optional<Duration> PauseBeforeRetry(const absl::Status& status, int attempt, int attempts);

// Sends whole tiles as messages of at most `message_tiles`, a few at a time, and joins the
// answers. What a full server refuses is sent again. ABORTED means that they came from different
// weights.
absl::StatusOr<Recognition> RecognizeInParts(Pipeline& pipeline, std::span<const uint8_t> tiles,
                                             const RecognizeOptions& options, size_t message_tiles,
                                             int attempts);

}  // namespace inkling

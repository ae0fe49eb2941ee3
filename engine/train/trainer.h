#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "engine/base/status.h"
#include "engine/data/labelled_set.h"
#include "engine/model/model.h"
#include "engine/train/recipe.h"

namespace inkling {

inline constexpr size_t kMinTrainingTiles = 24;

struct TrainingProgress {
  int epoch = 0;        // From 1.
  double fraction = 0;  // Of the whole run.
  size_t images = 0;    // Seen so far.
  bool epoch_ended = false;
  double loss = 0;                         // The mean of this epoch, so far.
  std::optional<double> validation_error;  // At the end of the last whole epoch.
};

struct TrainingOptions {
  uint64_t seed = 1;
  int threads = 1;
  std::function<void(const TrainingProgress&)> on_progress;  // After each mini-batch.
};

// Trains on the CPU. A twelfth of `data`, 5,000 tiles at most and the same for every seed, is held
// out to measure the error. The same seed and instruction set give the same weights.
absl::StatusOr<Model> Train(const Recipe& recipe, const LabelledTiles& data,
                            const TrainingOptions& options);

}  // namespace inkling

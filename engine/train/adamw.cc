#include "engine/train/adamw.h"

#include <cmath>

namespace inkling {
namespace {

constexpr float kMeanMemory = 0.9F;
constexpr float kSquareMemory = 0.999F;
constexpr float kEpsilon = 1e-8F;

// Keeps the moments of a dead unit from decaying into subnormal numbers, which are slow.
constexpr float kFloor = 1e-25F;

}  // namespace

void AdamW::Step(const TensorMap& gradients, float rate, TensorMap& tensors) {
  const auto steps = static_cast<float>(++steps_);
  const float mean_scale = rate / (1 - std::pow(kMeanMemory, steps));
  const float square_scale = 1 / (1 - std::pow(kSquareMemory, steps));
  for (auto& [name, tensor] : tensors) {
    std::vector<float>& values = tensor.values;
    const std::vector<float>& gradient = gradients.at(name).values;
    auto& [mean, square] = moments_[name];
    mean.resize(values.size());
    square.resize(values.size());
    const float kept = tensor.shape.size() > 1 ? 1 - rate * weight_decay_ : 1;
    for (size_t i = 0; i < values.size(); ++i) {
      mean[i] = kMeanMemory * mean[i] + (1 - kMeanMemory) * gradient[i] + kFloor;
      square[i] =
          kSquareMemory * square[i] + (1 - kSquareMemory) * gradient[i] * gradient[i] + kFloor;
      values[i] = kept * values[i] -
                  mean_scale * mean[i] / (std::sqrt(square_scale * square[i]) + kEpsilon);
    }
  }
}

}  // namespace inkling

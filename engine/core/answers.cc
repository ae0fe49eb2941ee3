#include "engine/core/answers.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "engine/base/tile.h"

namespace inkling {

absl::StatusOr<Answers> AnswersFrom(std::vector<float> probabilities) {
  const size_t count = probabilities.size() / kDigitCount;
  Answers answers{std::vector<uint8_t>(count), std::vector<float>(count), std::move(probabilities)};
  for (size_t i = 0; i < count; ++i) {
    const auto ten = std::span(answers.probabilities).subspan(i * kDigitCount, kDigitCount);
    if (!std::isfinite(std::reduce(ten.begin(), ten.end()))) {
      return Internal("the model's output for tile {} is not a number", i);
    }
    const auto best = std::ranges::max_element(ten);
    answers.digits[i] = static_cast<uint8_t>(best - ten.begin());
    answers.confidences[i] = *best;
  }
  return answers;
}

}  // namespace inkling

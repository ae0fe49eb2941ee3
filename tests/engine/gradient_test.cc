#include <cmath>

#include "engine/base/random.h"
#include "engine/cpu/cpu_gradient.h"
#include "engine/reference/reference_network.h"
#include "engine/train/recipe.h"
#include "tests/support/matchers.h"
#include "tests/support/networks.h"

namespace inkling {
namespace {

Network TiedClassifier() {
  Network network = TiedAutoencoder();
  network.layers.push_back(Dense("last", kDigitCount, Activation::kIdentity));
  network.output = {};
  return network;
}

class GradientTest : public testing::TestWithParam<Network> {
 protected:
  Model model_ = RandomModel(GetParam(), 11);
};

TEST_P(GradientTest, TheReferenceMatchesFiniteDifferences) {
  constexpr double kStep = 1e-6;
  constexpr size_t kLabel = 6;
  const std::vector<uint8_t> tiles = TestTiles(4);
  const TileView noise = TileAt(tiles, 3);
  DoubleTensors tensors = ToDoubles(model_.tensors);
  const auto loss_with = [&](double& weight, double value) {
    const double kept = std::exchange(weight, value);
    const double loss = -std::log(ReferenceNetwork(GetParam(), tensors).Forward(noise)[kLabel]);
    weight = kept;
    return loss;
  };

  const DoubleTensors gradient = ReferenceNetwork(GetParam(), tensors).Backward(noise, kLabel);
  Random random{1};
  for (auto& [name, values] : tensors) {
    double largest = 0;
    for (int trial = 0; trial < 25; ++trial) {
      const size_t i = random.Below(values.size());
      const double slope =
          (loss_with(values[i], values[i] + kStep) - loss_with(values[i], values[i] - kStep)) /
          (2 * kStep);
      EXPECT_NEAR(gradient.at(name)[i], slope, 1e-6) << name << "[" << i << "]";
      largest = std::max(largest, std::abs(slope));
    }
    EXPECT_GT(largest, 1e-4) << name << " has too flat a loss to check anything";
  }
}

TEST_P(GradientTest, TheCpuMatchesTheReference) {
  constexpr size_t kImages = 37;
  const std::vector<uint8_t> tiles = TestTiles(kImages);
  std::vector<uint8_t> labels(kImages);
  const ReferenceNetwork reference(GetParam(), ToDoubles(model_.tensors));
  DoubleTensors expected;
  double expected_loss = 0;
  for (size_t image = 0; image < kImages; ++image) {
    labels[image] = image * 7 % kDigitCount;
    expected_loss -= std::log(reference.Forward(TileAt(tiles, image))[labels[image]]) / kImages;
    for (const auto& [name, values] : reference.Backward(TileAt(tiles, image), labels[image])) {
      expected[name].resize(values.size());
      for (size_t i = 0; i < values.size(); ++i) expected[name][i] += values[i] / kImages;
    }
  }

  ThreadPool pool(3);
  for (const Kernels* kernels : SupportedKernels()) {
    SCOPED_TRACE(kernels->name);
    TensorMap actual;
    CpuGradient gradient(GetParam(), 64, *kernels, pool);
    EXPECT_NEAR(gradient.Compute(model_.tensors, tiles, labels, actual), expected_loss, 1e-4);
    for (const auto& [name, values] : expected) {
      for (size_t i = 0; i < values.size(); ++i) {
        ASSERT_NEAR(actual.at(name).values[i], values[i], 2e-5) << name << "[" << i << "]";
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Shapes, GradientTest,
                         testing::Values(PaperShape(Activation::kRelu), PaperNetwork(),
                                         OddNetwork(), TiedClassifier()));

}  // namespace
}  // namespace inkling

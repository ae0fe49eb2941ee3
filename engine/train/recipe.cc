#include "engine/train/recipe.h"

#include <cmath>
#include <numbers>

namespace inkling {
namespace {

constexpr double kWarmUpShare = 0.1;

// The last epochs see half the distortion, which brings them closer to real digits.
constexpr double kFullDistortionShare = 0.85;

Layer Named(const std::string& name, Layer layer) {
  layer.weight = name + ".weight";
  layer.bias = name + ".bias";
  return layer;
}

Recipe Fast() {
  return {.name = "fast",
          .network = PaperShape(Activation::kRelu),
          .epochs = 100,
          .batch = 256,
          .peak_rate = 0.004F,
          .weight_decay = 0.05F,
          .distortion = {.rotation = 0.22F,
                         .stretch = 0.15F,
                         .shear = 0.15F,
                         .shift = 1.7F,
                         .elastic = 1.3F,
                         .stroke = 0.4F}};
}

}  // namespace

float Recipe::RateAt(double progress) const {
  if (progress < kWarmUpShare) return peak_rate * static_cast<float>(progress / kWarmUpShare);
  const double falling = (progress - kWarmUpShare) / (1 - kWarmUpShare);
  return peak_rate * static_cast<float>(0.5 + 0.5 * std::cos(std::numbers::pi * falling));
}

Distortion Recipe::DistortionAt(double progress) const {
  return distortion.Scaled(progress < kFullDistortionShare ? 1 : 0.5F);
}

const std::vector<Recipe>& Recipes() {
  static const std::vector<Recipe> recipes = {Fast()};
  return recipes;
}

Network PaperShape(Activation hidden) {
  const auto convolution = [&](int maps) {
    return Layer{.kind = LayerKind::kConvolution,
                 .outputs = maps,
                 .activation = hidden,
                 .kernel = 5,
                 .stride = 2};
  };
  return {.input = {.margins = {.bottom = 1, .right = 1}},
          .layers = {Named("conv1", convolution(6)), Named("conv2", convolution(48)),
                     Named("dense1", {.outputs = 100, .activation = hidden}),
                     Named("dense2", {.outputs = kDigitCount})}};
}

TensorMap InitialTensors(const Network& network, uint64_t seed) {
  TensorMap tensors;
  const std::vector<Geometry> geometries = GeometryOf(network);
  for (size_t i = 0; i < geometries.size(); ++i) {
    const Layer& layer = network.layers[i];
    const size_t terms = geometries[i].terms();
    const float variance = layer.activation == Activation::kRelu ? 2 : 1;  // ReLU drops half.
    const float limit = std::sqrt(3 * variance / static_cast<float>(terms));

    Random random{seed, i};
    Tensor weights{WeightShape(layer, geometries[i]), std::vector<float>(terms * layer.outputs)};
    for (float& weight : weights.values) weight = random.PlusMinus(limit);
    tensors.try_emplace(layer.weight, std::move(weights));
    tensors.try_emplace(layer.bias, Tensor{{layer.outputs}, std::vector<float>(layer.outputs)});
  }
  return tensors;
}

}  // namespace inkling

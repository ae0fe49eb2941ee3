// Builds a graph with random weights, layer by layer.
#pragma once

#include <cmath>

#include "tests/support/graphs.h"

namespace inkling::engine {

class GraphMaker {
 public:
  explicit GraphMaker(Dims input, ElementType type = ElementType::kFloat32) {
    channels_ = input.front();
    test_.graph.inputs = {{"x", type, std::move(input)}};
    if (type == ElementType::kUint8) test_.Then(op::Multiply{test_.Constant({}, {1.0F / 255})});
  }

  GraphMaker& Convolve(int64_t outputs, const Window& window, int groups = 1) {
    const Dims shape = {outputs, channels_ / groups, window.y.taps, window.x.taps};
    const float limit = std::sqrt(6.0F * outputs / SizeOf(shape));
    channels_ = outputs;
    return Then(op::Convolution{test_.Weights(shape, random_, -limit, limit),
                                test_.Weights({outputs}, random_, -0.3F, 0.3F), window, groups});
  }

  GraphMaker& Dense(int64_t inputs, int64_t outputs) {
    const float limit = std::sqrt(3.0F / inputs);
    Then(op::Reshape{{kFreeSide}});
    return Then(op::Dense{test_.Weights({outputs, inputs}, random_, -limit, limit),
                          test_.Weights({outputs}, random_, -0.3F, 0.3F)});
  }

  // A convolution whose input is added to its output.
  GraphMaker& Residual(const Window& window) {
    const ValueId in = latest_;
    Convolve(channels_, window);
    latest_ = test_.graph.Append(op::Add{}, {latest_, in});
    return *this;
  }

  GraphMaker& Largest(int side) {
    return Then(op::Pool{Pooling::kMax, {{side, side}, {side, side}}});
  }

  GraphMaker& Then(Operation operation) {
    latest_ = test_.Then(std::move(operation));
    return *this;
  }
  GraphMaker& Then(Function function) { return Then(op::Activate{function}); }

  TestGraph Finish() {
    test_.Finish();
    return test_;
  }

 private:
  TestGraph test_;
  Random random_{1};
  int64_t channels_;
  ValueId latest_ = 0;
};

constexpr Window Same(int taps) {
  return {{taps, 1, 1, taps / 2, taps / 2}, {taps, 1, 1, taps / 2, taps / 2}};
}

}  // namespace inkling::engine

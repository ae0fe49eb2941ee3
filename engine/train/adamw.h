#pragma once

#include "engine/model/tensor.h"

namespace inkling {

// Adam with decoupled weight decay. Biases, the tensors of one dimension, do not decay.
class AdamW {
 public:
  explicit AdamW(float weight_decay) : weight_decay_(weight_decay) {}

  void Step(const TensorMap& gradients, float rate, TensorMap& tensors);

 private:
  struct Moments {
    std::vector<float> mean;
    std::vector<float> square;
  };

  float weight_decay_;
  int steps_ = 0;
  std::map<std::string, Moments> moments_;
};

}  // namespace inkling

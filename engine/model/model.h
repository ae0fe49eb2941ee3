// A model: named networks, the tensors that they share, and the rule that joins them.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "engine/base/status.h"
#include "engine/model/network.h"
#include "engine/model/tensor.h"

namespace inkling {

inline constexpr size_t kMaxNetworks = 32;

// How a model's answer comes from its networks: it is the output of one of them.
struct Rule {
  std::string network;

  bool operator==(const Rule&) const = default;
};

struct Model {
  uint64_t version = 1;  // From 1 up.
  std::string checksum;  // 16 hexadecimal digits, set by loading or saving.
  std::map<std::string, Network> networks;
  Rule rule;
  TensorMap tensors;
  std::map<std::string, std::string> training;  // How it was trained, for people to read.

  const Network& answering_network() const { return networks.at(rule.network); }
  bool operator==(const Model&) const = default;
};

// A model of one network.
Model ModelOf(Network network, TensorMap tensors);

absl::Status CheckModel(const Model& model);

}  // namespace inkling

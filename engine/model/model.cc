#include "engine/model/model.h"

#include "engine/base/text.h"

namespace inkling {

Model ModelOf(Network network, TensorMap tensors) {
  Model model{.rule = {.network = "main"}, .tensors = std::move(tensors)};
  model.networks.emplace(model.rule.network, std::move(network));
  return model;
}

absl::Status CheckModel(const Model& model) {
  if (model.version == 0) return InvalidArgument("the model's version must be 1 or more");
  if (model.networks.size() > kMaxNetworks) {
    return InvalidArgument("{} networks are over the limit of {}", model.networks.size(),
                           kMaxNetworks);
  }
  if (!model.networks.contains(model.rule.network)) {
    return InvalidArgument("the rule names network {}, which is missing",
                           Quoted(model.rule.network));
  }
  for (const auto& [name, network] : model.networks) {
    INKLING_RETURN_IF_ERROR(
        WithContext("network " + Quoted(name), CheckNetwork(network, model.tensors)));
  }
  return absl::OkStatus();
}

}  // namespace inkling

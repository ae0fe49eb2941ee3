#pragma once

#include <map>
#include <memory>
#include <string>

#include "engine/core/answers.h"
#include "server/batching/route.h"

namespace inkling {

// One version of a model, warm and ready. A request holds it until it is answered.
struct ServedModel {
  ModelId id;
  bool classifier = false;
  std::unique_ptr<Route> first_choice;
  std::unique_ptr<Route> standby;  // The CPU, where "auto" chose another device.

  // Where a new job goes. If that is broken too, the model cannot answer.
  Route& route() const { return first_choice->broken() && standby ? *standby : *first_choice; }
};

// The models folder at one moment. It never changes once it is published.
struct CatalogEntry {
  std::shared_ptr<const ServedModel> model;  // Null until some file of this name has loaded.
  std::string load_error;
};
using Catalog = std::map<std::string, CatalogEntry, std::less<>>;

}  // namespace inkling

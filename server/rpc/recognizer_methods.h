#pragma once

#include <vector>

#include "server/rpc/method.h"

namespace inkling {

// inkling.v1.RecognizerService.
std::vector<Method> RecognizerMethods(Service& service);

}  // namespace inkling

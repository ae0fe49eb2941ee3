#pragma once

#include "server/rpc/method.h"

namespace inkling {

// inference.GRPCInferenceService.
Methods InferenceMethods(Service& service);

}  // namespace inkling

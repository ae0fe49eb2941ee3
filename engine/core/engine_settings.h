#pragma once

namespace inkling {

// What the engines of one process have in common.
struct EngineSettings {
  int threads = 1;  // The size of the CPU's pool.
};

}  // namespace inkling

#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/thread_pool.h"
#include "engine/core/engine.h"
#include "engine/model/model.h"

namespace inkling {

class Gpu;

inline constexpr std::string_view kAutoEngine = "auto";
inline constexpr std::string_view kCpuEngine = "cpu";

// The names that `EngineFactory` takes.
const std::vector<std::string>& EngineNames();

// Makes engines by name. It opens each device when first asked for it, and all its engines then
// share that device. They may outlive the factory. Thread-safe.
class EngineFactory {
 public:
  // `threads` is the size of the CPU's pool.
  explicit EngineFactory(int threads) : threads_(threads) {}
  virtual ~EngineFactory() = default;

  // Whether the engine's device can be used on this host, and if not, why.
  absl::Status Check(std::string_view engine);

  struct Made {
    std::unique_ptr<Engine> engine;
    std::string why;  // Why "auto" chose it; empty for a named engine.
  };

  // "auto" takes the GPU if the model loads there, else the CPU. A named engine that cannot start
  // is an error.
  virtual absl::StatusOr<Made> Make(std::string_view engine, const Model& model);

 private:
  absl::StatusOr<std::unique_ptr<Engine>> MakeNamed(std::string_view engine, const Model& model);
  absl::StatusOr<std::shared_ptr<Gpu>> OpenGpu();
  std::shared_ptr<ThreadPool> OpenPool();

  int threads_;
  std::mutex mutex_;
  std::shared_ptr<ThreadPool> pool_;
  std::optional<absl::StatusOr<std::shared_ptr<Gpu>>> gpu_;
};

}  // namespace inkling

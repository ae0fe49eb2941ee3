// Who answers a command's tiles: an engine in this process, or a server.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "clients/cli/server_flags.h"
#include "engine/runtime/engine_factory.h"

namespace inkling {

// Commands read their files in parts of this many tiles.
inline constexpr size_t kTilesAtATime = 16384;

struct RecognizerFlags {
  // Returns --server.
  Flag Declare(CommandLine& line);
  bool remote() const { return !server.address.empty(); }

  std::string model;
  std::string engine{kAutoEngine};
  EngineSettings settings;
  ServerFlags server;
};

struct LocalModel {
  ModelId id;
  bool classifier = false;
  SharedEngine engine;
};

absl::StatusOr<LocalModel> OpenLocalModel(const RecognizerFlags& flags);

using Recognizer = std::function<absl::StatusOr<Recognition>(std::span<const uint8_t> tiles)>;

absl::StatusOr<Recognizer> OpenRecognizer(const RecognizerFlags& flags);

}  // namespace inkling

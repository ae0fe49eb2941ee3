// Tiles with their digits: an IDX images file, and the labels file beside it. Errors start with
// the path at fault.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "engine/base/status.h"
#include "engine/data/idx.h"

namespace inkling {

struct LabelledTiles {
  std::vector<uint8_t> tiles;
  std::vector<uint8_t> labels;

  size_t size() const { return labels.size(); }
};

// MNIST's two splits. A folder that holds both stands for one of them.
enum class Split : uint8_t { kTrain, kTest };

// The images file that `path` stands for: itself, or the right one in the folder.
absl::StatusOr<std::filesystem::path> FindImages(const std::filesystem::path& path, Split split);

// Whether the file's name marks it as labels, as in "t10k-labels-idx1-ubyte.gz".
bool IsLabelsName(const std::filesystem::path& path);

class LabelledReader {
 public:
  // The labels file has the name of `images` with "labels" for "images" and "idx1" for "idx3",
  // with or without ".gz".
  static absl::StatusOr<LabelledReader> Open(const std::filesystem::path& images);

  size_t count() const { return images_.reader.count(); }

  // The next tiles, at most `limit` of them; none once all are read.
  absl::StatusOr<LabelledTiles> Read(size_t limit);

 private:
  struct File {
    std::string name;
    IdxReader reader;
  };

  LabelledReader(File images, File labels)
      : images_(std::move(images)), labels_(std::move(labels)) {}

  File images_;
  File labels_;
};

inline constexpr size_t kMaxLoadedTiles = 4'000'000;

// A whole set in memory.
absl::StatusOr<LabelledTiles> LoadLabelledTiles(const std::filesystem::path& images);

}  // namespace inkling

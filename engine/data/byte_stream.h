#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>

#include "engine/base/status.h"

struct gzFile_s;  // NOLINT(readability-identifier-naming)

namespace inkling {

// The bytes of a file or a pipe, unpacked on the way if they are gzipped. Errors leave the path
// for the caller to add.
class ByteStream {
 public:
  // "-" is standard input.
  static absl::StatusOr<ByteStream> Open(const std::filesystem::path& path);

  // Fills `buffer`, or as much of it as is left, and returns how much that was.
  absl::StatusOr<size_t> Read(std::span<uint8_t> buffer);

 private:
  struct Closer {
    void operator()(gzFile_s* file) const;
  };

  explicit ByteStream(gzFile_s* file) : file_(file) {}

  std::unique_ptr<gzFile_s, Closer> file_;
};

}  // namespace inkling

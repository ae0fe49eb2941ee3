// IDX, MNIST's format: two zero bytes, a type, the number of dimensions, each dimension as a
// big-endian 32-bit number, and the values. Errors leave the path for the caller to add.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "engine/base/status.h"
#include "engine/data/byte_stream.h"

namespace inkling {

enum class IdxContent : uint8_t {
  kTiles,   // n x 28 x 28, n x 784, or either with further dimensions of 1.
  kLabels,  // n digits.
};

// Reads a plain or gzipped file piece by piece, so its memory does not depend on the header.
class IdxReader {
 public:
  static absl::StatusOr<IdxReader> Open(const std::filesystem::path& path, IdxContent content);

  // The number of entries that the header promises.
  size_t count() const { return count_; }

  // The next entries, at most `limit` of them; none once all are read. The call that reaches the
  // last entry also checks that the file ends there, and gzip's checksum.
  absl::StatusOr<std::vector<uint8_t>> Read(size_t limit);

 private:
  IdxReader(ByteStream stream, IdxContent content, size_t count)
      : stream_(std::move(stream)), content_(content), count_(count) {}

  ByteStream stream_;
  IdxContent content_;
  size_t count_;
  size_t done_ = 0;
};

std::string EncodeIdx(IdxContent content, std::span<const uint8_t> values);

}  // namespace inkling

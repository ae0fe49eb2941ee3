#include "engine/data/idx.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "engine/base/tile.h"

namespace inkling {
namespace {

constexpr uint8_t kUnsignedByte = 0x08;
constexpr uint8_t kLastType = 0x0e;
constexpr size_t kMaxDimensions = 4;

using Word = std::array<uint8_t, 4>;

size_t EntryBytes(IdxContent content) { return content == IdxContent::kTiles ? kTileBytes : 1; }
const char* Plural(IdxContent content) {
  return content == IdxContent::kTiles ? "images" : "labels";
}

absl::StatusOr<std::vector<size_t>> ReadDimensions(ByteStream& stream) {
  Word word{};
  INKLING_ASSIGN_OR_RETURN(size_t got, stream.Read(word));
  if (got == 0) return DataLoss("the file is empty");
  const auto [first, second, type, rank] = word;
  const bool magic = first == 0 && second == 0 && type >= kUnsignedByte && type <= kLastType;
  if (got < word.size() || !magic || rank == 0 || rank > kMaxDimensions) {
    return InvalidArgument("not an IDX file, plain or gzipped");
  }
  if (type != kUnsignedByte) {
    return Unimplemented(
        "its values have IDX type {:#04x}, and only unsigned bytes (0x08) are read", type);
  }

  std::vector<size_t> dimensions(rank);
  for (size_t& dimension : dimensions) {
    INKLING_ASSIGN_OR_RETURN(got, stream.Read(word));
    if (got < word.size()) return DataLoss("the file is cut short, inside its header");
    for (const uint8_t byte : word) dimension = dimension << 8 | byte;
  }
  return dimensions;
}

absl::Status CheckEntryShape(std::vector<size_t> shape, IdxContent content) {
  std::erase(shape, 1);
  if (content == IdxContent::kLabels) {
    return shape.empty() ? absl::OkStatus() : InvalidArgument("it holds images, not labels");
  }
  if (shape.empty()) return InvalidArgument("it holds labels, not images");
  if (shape != std::vector<size_t>{kTileSide, kTileSide} && shape != std::vector{kTileBytes}) {
    return Unimplemented("its images are {}, and only 28x28 is read", fmt::join(shape, "x"));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<IdxReader> IdxReader::Open(const std::filesystem::path& path, IdxContent content) {
  INKLING_ASSIGN_OR_RETURN(ByteStream stream, ByteStream::Open(path));
  INKLING_ASSIGN_OR_RETURN(const std::vector<size_t> dimensions, ReadDimensions(stream));
  INKLING_RETURN_IF_ERROR(CheckEntryShape({dimensions.begin() + 1, dimensions.end()}, content));
  if (dimensions.front() == 0) return InvalidArgument("it holds no {}", Plural(content));
  return IdxReader(std::move(stream), content, dimensions.front());
}

absl::StatusOr<std::vector<uint8_t>> IdxReader::Read(size_t limit) {
  const size_t wanted = std::min(limit, count_ - done_);
  std::vector<uint8_t> values(wanted * EntryBytes(content_));
  if (wanted == 0) return values;

  INKLING_ASSIGN_OR_RETURN(const size_t got, stream_.Read(values));
  if (got < values.size()) {
    return DataLoss("the file is cut short: it has {} of the {} {} that its header promises",
                    done_ + got / EntryBytes(content_), count_, Plural(content_));
  }
  if (content_ == IdxContent::kLabels) {
    const auto bad = std::ranges::find_if(values, [](uint8_t v) { return v >= kDigitCount; });
    if (bad != values.end()) {
      return InvalidArgument("the label at index {} is {}, not a digit",
                             done_ + (bad - values.begin()), *bad);
    }
  }

  done_ += wanted;
  if (done_ == count_) {
    std::array<uint8_t, 1> beyond{};
    INKLING_ASSIGN_OR_RETURN(const size_t extra, stream_.Read(beyond));
    if (extra > 0) {
      return DataLoss("the file is corrupt: more data follows the {} {} that its header promises",
                      count_, Plural(content_));
    }
  }
  return values;
}

std::string EncodeIdx(IdxContent content, std::span<const uint8_t> values) {
  std::vector<size_t> dimensions = {values.size() / EntryBytes(content)};
  if (content == IdxContent::kTiles) dimensions.resize(3, kTileSide);
  std::string bytes = {0, 0, kUnsignedByte, static_cast<char>(dimensions.size())};
  for (const size_t dimension : dimensions) {
    for (const int shift : {24, 16, 8, 0}) bytes += static_cast<char>(dimension >> shift);
  }
  bytes.append(values.begin(), values.end());
  return bytes;
}

}  // namespace inkling

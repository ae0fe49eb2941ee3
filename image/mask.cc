#include "image/mask.h"

#include <algorithm>
#include <cstring>

#include "image/wide_vectors.h"

namespace inkling::image {
namespace {

static_assert(std::endian::native == std::endian::little);

INKLING_WIDE_VECTORS void PackRows(const Plane& plane, uint8_t least, PlaneOf<uint64_t>& words) {
  std::vector<uint8_t> flags(plane.width + sizeof(uint64_t));
  const int bytes = (plane.width + 7) / 8;
  for (int y = 0; y < plane.height; ++y) {
    std::transform(plane[y], plane[y] + plane.width, flags.begin(),
                   [=](uint8_t value) -> uint8_t { return value >= least ? 1 : 0; });
    const uint8_t* const in = flags.data();
    auto* const out = reinterpret_cast<uint8_t*>(words[y + 1]);
    for (int i = 0; i < bytes; ++i) {
      uint64_t eight = 0;
      std::memcpy(&eight, in + i * sizeof eight, sizeof eight);
      for (const int shift : {7, 14, 28}) eight |= eight >> shift;  // All into the first byte.
      out[i] = static_cast<uint8_t>(eight);
    }
  }
}

}  // namespace

Mask::Mask(const Plane& plane, int least) : words_(plane.width / kBits + 1, plane.height + 2) {
  if (least <= UINT8_MAX) PackRows(plane, std::max(0, least), words_);
}

}  // namespace inkling::image

#include "image/grey.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>

#include "image/filters.h"
#include "image/wide_vectors.h"

namespace inkling::image {
namespace {

constexpr int kMean = 4;  // After the four channels.
constexpr int kSampledRows = 64;

// Shifts of a word vectorise better than loads of its bytes.
int ValueOf(const Rgba& pixel, int channel) {
  static_assert(std::endian::native == std::endian::little);
  uint32_t word = 0;
  std::memcpy(&word, &pixel, sizeof word);
  const auto byte = [word](int i) { return static_cast<int>(word >> 8 * i & 255); };
  return channel == kMean ? (byte(0) + byte(1) + byte(2)) * 21846 >> 16 : byte(channel);
}

Plane ChannelOf(const PlaneOf<Rgba>& pixels, int channel) {
  Plane plane(pixels.width, pixels.height);
  const auto fill = [&](int which) {
    std::ranges::transform(pixels.values, plane.values.begin(),
                           [=](const Rgba& pixel) { return ValueOf(pixel, which); });
  };
  channel == kMean ? fill(kMean) : fill(channel);  // As a constant, the common case vectorises.
  return plane;
}

// Yellow on white hardly shows in the brightness, and red on green may not at all.
int ClearestChannel(const PlaneOf<Rgba>& pixels) {
  std::array<int64_t, kMean + 1> energies{};
  for (int y = 0; y < pixels.height; y += 1 + pixels.height / kSampledRows) {
    const Rgba* const row = pixels[y];
    std::array<uint32_t, kMean + 1> own{};  // No row is so long that these overflow.
    for (int x = 2; x < pixels.width; x += 2) {
      for (const int channel : {0, 1, 2, kMean}) {
        const int step = ValueOf(row[x], channel) - ValueOf(row[x - 2], channel);
        own[channel] += step * step;
      }
    }
    std::ranges::transform(energies, own, energies.begin(), std::plus());
  }
  energies[kMean] *= 3;
  return static_cast<int>(std::max_element(energies.begin(), energies.end()) - energies.begin());
}

// The colour of the paper, if the opaque part is paper with something on it, and not just ink.
std::optional<Rgba> PaperOf(const PlaneOf<Rgba>& pixels, int opaque) {
  std::array<Histogram, 3> colours;
  int left = pixels.width;
  int top = pixels.height;
  int right = 0;
  int bottom = 0;
  for (int y = 0; y < pixels.height; ++y) {
    for (int x = 0; x < pixels.width; ++x) {
      if (pixels[y][x][3] < opaque - opaque / 16) continue;
      for (int c = 0; c < 3; ++c) colours[c].Add(pixels[y][x][c]);
      left = std::min(left, x);
      top = std::min(top, y);
      right = std::max(right, x + 1);
      bottom = y + 1;
    }
  }
  const bool marked = std::ranges::any_of(colours, [](const Histogram& colour) {
    return colour.Quantile(0.9995) - colour.Quantile(0.0005) > 40;
  });
  const bool solid = 2 * colours[0].total() > static_cast<size_t>(right - left) * (bottom - top);
  if (!marked || !solid) return std::nullopt;
  Rgba paper{};
  for (int c = 0; c < 3; ++c) paper[c] = colours[c].Quantile(0.5);
  return paper;
}

}  // namespace

INKLING_WIDE_VECTORS Plane GreyOf(const PlaneOf<Rgba>& pixels) {
  int clearest = 255;
  int opaque = 0;
  for (const Rgba& pixel : pixels.values) {
    clearest = std::min(clearest, ValueOf(pixel, 3));
    opaque = std::max(opaque, ValueOf(pixel, 3));
  }
  if (opaque - clearest < 16) return ChannelOf(pixels, ClearestChannel(pixels));

  const std::optional<Rgba> paper = PaperOf(pixels, opaque);
  if (!paper) return ChannelOf(pixels, 3);
  PlaneOf<Rgba> laid = pixels;
  for (Rgba& pixel : laid.values) {
    for (int c = 0; c < 3; ++c)
      pixel[c] = std::min(255, pixel[c] + (*paper)[c] * (opaque - pixel[3]) / opaque);
  }
  return ChannelOf(laid, ClearestChannel(laid));
}

}  // namespace inkling::image

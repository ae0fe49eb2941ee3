#include "datasets/lines/scanner.h"

#include <algorithm>

#include "image/wide_vectors.h"

namespace inkling::datasets {
namespace {

using Light = image::PlaneOf<float>;

// Roughly normal, with a standard deviation of 1.
INKLING_WIDE_VECTORS void FillWithNoise(uint32_t seed, std::span<float> values) {
  constexpr float kDeviationOfFourBytes = 147.8F;
  for (uint32_t i = 0; i < values.size(); ++i) {
    uint32_t bits = (seed + i) * 0x9e3779b1U;
    bits = (bits ^ (bits >> 15)) * 0x85ebca6bU;
    bits = (bits ^ (bits >> 13)) * 0xc2b2ae35U;
    bits ^= bits >> 16;
    const auto sum =
        static_cast<int>((bits & 255) + (bits >> 8 & 255) + (bits >> 16 & 255) + (bits >> 24));
    values[i] = static_cast<float>(sum - 510) / kDeviationOfFourBytes;
  }
}

void AddNoise(Light& light, float deviation, float grain, Random& random) {
  Light noise(light.width, light.height);
  FillWithNoise(static_cast<uint32_t>(random.Next()), noise.values);
  Blur(noise, grain, grain);
  const float gain = deviation * std::max(1.0F, 3.5F * grain);  // Blurring weakened it.
  for (size_t i = 0; i < light.values.size(); ++i) light.values[i] += gain * noise.values[i];
}

// Linear interpolation to other sides.
Light Resized(const Light& from, int width, int height) {
  const auto source = [](int i, int to, int side) {
    const float at =
        (static_cast<float>(i) + 0.5F) * static_cast<float>(side) / static_cast<float>(to) - 0.5F;
    const int first = std::clamp(static_cast<int>(at), 0, side - 2);
    return std::pair(first, std::clamp(at - static_cast<float>(first), 0.0F, 1.0F));
  };
  std::vector<std::pair<int, float>> columns(width);
  for (int x = 0; x < width; ++x) columns[x] = source(x, width, from.width);
  Light to(width, height);
  std::vector<float> row(from.width);
  for (int y = 0; y < height; ++y) {
    const auto [top, down] = source(y, height, from.height);
    for (int x = 0; x < from.width; ++x)
      row[x] = from[top][x] + down * (from[top + 1][x] - from[top][x]);
    for (int x = 0; x < width; ++x) {
      const auto [left, across] = columns[x];
      to[y][x] = row[left] + across * (row[left + 1] - row[left]);
    }
  }
  return to;
}

// A slope of light, or the soft edge of a shadow.
void Shade(Light& light, float depth, Random& random) {
  const Point across = std::polar(1 / random.LogBetween(2, 200), random.PlusMinus(3.2F));
  const Point edge{random.Between(0, light.width), random.Between(0, light.height)};
  for (int y = 0; y < light.height; ++y) {
    const float row = (static_cast<float>(y) - edge.imag()) * across.imag();
    for (int x = 0; x < light.width; ++x) {
      const float side = row + (static_cast<float>(x) - edge.real()) * across.real();
      light[y][x] *= 1 - depth * std::min(1.0F, std::max(0.0F, 0.5F + side));
    }
  }
}

void Sharpen(Light& light, Random& random) {
  Light soft = light;
  const float reach = random.Between(0.8F, 2);
  Blur(soft, reach, reach);
  const float gain = random.Between(0.4F, 1.5F);
  for (size_t i = 0; i < light.values.size(); ++i)
    light.values[i] += gain * (light.values[i] - soft.values[i]);
}

// Black and white, with the threshold between the paper and the writing.
void Threshold(Light& light, float darkness, Random& random) {
  const float darkest = std::max(1 - 0.9F * darkness, *std::ranges::min_element(light.values));
  const float level = std::min(0.88F, std::lerp(1.0F, darkest, random.Between(0.22F, 0.42F)));
  const float hardness = random.LogBetween(6, 40) / (1 - level);
  for (float& value : light.values)
    value = std::clamp(0.5F + (value - level) * hardness / 3, 0.05F, 1.0F);
}

}  // namespace

image::Plane Scan(Canvas sheet, float digit_height, float darkness, bool poor, Random& random) {
  Light& light = sheet.light();
  const int width = light.width;
  const int height = light.height;
  const float blur =
      poor ? digit_height * random.Between(0.025F, 0.075F) : random.Between(0.1F, 0.75F);
  const float shake = random.Chance(0.15F) ? random.LogBetween(0.6F, 1.6F) : 1;
  Blur(light, blur * shake, blur / shake);

  const bool coarse = random.Chance(poor ? 0.5F : 0.15F);
  if (coarse) {
    const float scale = std::min(1.0F, random.Between(poor ? 8 : 12, 22) / digit_height);
    Blur(light, 0.3F / scale, 0.3F / scale);
    light = Resized(light, std::max(2, static_cast<int>(static_cast<float>(width) * scale)),
                    std::max(2, static_cast<int>(static_cast<float>(height) * scale)));
  }
  if (random.Chance(0.9F)) {
    const float deviation = darkness * random.LogBetween(0.003F, poor ? 0.04F : 0.09F);
    AddNoise(light, deviation, random.Chance(0.5F) ? 0 : random.Between(0.3F, 1.1F), random);
  }
  const float finish = random.Between(0, 1);
  if (finish < 0.09F && !poor && darkness > 0.3F) Threshold(light, darkness, random);
  if (finish > 0.87F) Sharpen(light, random);
  if (coarse) light = Resized(light, width, height);
  if (random.Chance(0.3F))
    Shade(light, std::min(0.55F, darkness * random.LogBetween(0.05F, 1)), random);

  // Above 255 the paper is washed out.
  const float paper = random.Chance(0.15F) ? random.Between(45, 140) : random.Between(140, 262);
  image::Plane grey(width, height);
  std::ranges::transform(light.values, grey.values.begin(), [&](float value) {
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): below zero it is clamped, and `lround` is slow.
    return static_cast<uint8_t>(std::clamp(static_cast<int>(value * paper + 0.5F), 0, 255));
  });
  return grey;
}

}  // namespace inkling::datasets

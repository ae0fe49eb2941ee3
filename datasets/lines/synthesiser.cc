#include "datasets/lines/synthesiser.h"

#include <algorithm>
#include <numbers>
#include <optional>
#include <ranges>

#include "datasets/lines/clutter.h"
#include "datasets/lines/fields.h"
#include "datasets/lines/scanner.h"
#include "engine/graph/line_network.h"

namespace inkling::datasets {
namespace {

namespace line = engine::line;

constexpr float kStripHeight = line::kHeight;
constexpr int kNarrowest = 16;
constexpr int kTries = 4;
constexpr float kMostSqueeze = 0.85F;

// The shares of a symbol's height or width that are cut off.
constexpr float kHarmlessLoss = 0.17F;
constexpr float kClippedLoss = 0.3F;
constexpr float kWholeLoss = 0.8F;

// How a field is cropped.
struct Crop {
  float fill;  // The share of the height that the writing takes.
  float left;  // The margins, in pixels. Below zero, writing is cut off.
  float right;
  float cut =
      0;  // The share of the writing that is cut off at the top, or below zero at the bottom.
};

Crop AnyCrop(Random& random) {
  const float kind = random.Between(0, 1);
  const float most = random.Chance(0.6F) ? 7 : 24;
  Crop crop{kind < 0.35F   ? random.Between(0.82F, 1.04F)
            : kind < 0.88F ? random.Between(0.56F, 0.85F)
                           : random.Between(0.4F, 0.56F),
            random.Between(-0.5F, most), random.Between(-0.5F, most)};
  const float fault = random.Between(0, 1);
  if (fault < 0.035F) {
    crop.cut = random.Between(0.2F, 0.55F) * (random.Chance(0.5F) ? 1 : -1);
    crop.fill = random.Between(0.65F, 1) / (1 - std::abs(crop.cut));
  } else if (fault < 0.055F) {
    (random.Chance(0.5F) ? crop.left : crop.right) = -random.Between(4, 11);
  }
  return crop;
}

// If only a point, a dash or a sign follows it.
std::optional<float> EndOfLastDigit(const Writing& writing) {
  for (const auto& [symbol, ink] : std::views::reverse(writing.symbols)) {
    if (line::IsDigit(symbol)) return BoundsOf(ink).right;
    if (symbol != line::kPoint && symbol != line::kDash && symbol != line::kSign) break;
  }
  return std::nullopt;
}

// What the crop is made around: the writing, or its boxes.
Bounds SubjectOf(const ComposedField& field, float room, bool with_boxes, bool ends_at_digit) {
  Bounds bounds = field.writing.SymbolBounds();
  if (ends_at_digit) bounds.right = EndOfLastDigit(field.writing).value_or(bounds.right);
  if (with_boxes || bounds.empty()) bounds.Add(BoundsOf(field.writing.print));
  if (bounds.empty()) return {0, 0, room, 1};
  if (bounds.height() < 0.5F) bounds.Add({bounds.left, 0, bounds.right, 1});
  return bounds;
}

struct Layout {
  ComposedField field;  // In pixels.
  Bounds subject;
  float digit_height;
  int width;
};

Layout LayOut(const Hands& hands, int least_width, int most_width, Random& random) {
  constexpr float kUsualExtent = 1.15F;  // Of a line, in digit heights.
  Crop crop = AnyCrop(random);
  const float wanted = random.Between(least_width, most_width);
  const float margins = std::min(1.0F, 0.45F * wanted / std::max(1.0F, crop.left + crop.right));
  crop.left *= margins;
  crop.right *= margins;
  const float space = static_cast<float>(most_width) - crop.left - crop.right;
  float room = (wanted - crop.left - crop.right) * kUsualExtent / (kStripHeight * crop.fill);
  for (int tries = 1;; ++tries) {
    ComposedField field = ComposeField(hands, room, random);
    const float turn = (field.turned ? std::numbers::pi_v<float> : 0) +
                       random.Around(-0.005F, 0.07F) / std::max(1.0F, room / 2);
    field.writing.ChangeAll([&](Path& path) { Rotate(path, {room / 2, 0.5F}, turn); });
    const bool with_boxes = field.boxed && random.Chance(0.8F);
    const Bounds subject = SubjectOf(field, room, with_boxes, !field.turned && random.Chance(0.3F));
    const float fill = with_boxes ? std::max(crop.fill, random.Between(0.72F, 1)) : crop.fill;
    float scale = kStripHeight * fill / subject.height();
    const float fit = space / (scale * subject.width());
    if (fit < kMostSqueeze && tries < kTries) {
      room *= std::max(0.75F, fit);
      continue;
    }
    const float squeeze = std::clamp(fit, kMostSqueeze, 1.0F);
    scale *= std::min(1.0F, fit / squeeze);

    const Point size(scale * squeeze * subject.width(), scale * subject.height());
    const float used = size.real() + crop.left + crop.right;
    const float spare =
        crop.left > 0 && crop.right > 0 && used < 0.7F * wanted && random.Chance(0.5F)
            ? wanted - used
            : 0;
    const float slack = kStripHeight - size.imag();
    Point corner{crop.left + random.Between(0, spare), slack * random.Around(0.5F, 0.22F)};
    if (crop.cut > 0) corner.imag(-crop.cut * size.imag());
    if (crop.cut < 0) corner.imag(slack - crop.cut * size.imag());
    field.writing.ChangeAll([&](Path& path) {
      Shift(path, -subject.At(0, 0));
      Enlarge(path, scale);
      Transform(path, [&](Point at) { return corner + Point(at.real() * squeeze, at.imag()); });
    });
    return {
        std::move(field),
        {corner.real(), corner.imag(), corner.real() + size.real(), corner.imag() + size.imag()},
        scale,
        std::clamp(static_cast<int>(used + spare), kNarrowest, most_width)};
  }
}

std::vector<PlacedSymbol> AnswerOf(const Layout& layout) {
  std::vector<PlacedSymbol> symbols;
  if (layout.field.shows_through) return symbols;
  for (const auto& [symbol, ink] : layout.field.writing.symbols) {
    const Bounds whole = BoundsOf(ink);
    const Bounds seen{std::max(0.0F, whole.left), std::max(0.0F, whole.top),
                      std::min<float>(layout.width, whole.right),
                      std::min(kStripHeight, whole.bottom)};
    const float loss = 1 - std::min(seen.width() / whole.width(), seen.height() / whole.height());
    if (symbol == line::kBlank || loss > kWholeLoss) continue;
    const bool digit = line::IsDigit(symbol);
    const float clipped =
        std::clamp((loss - kHarmlessLoss) / (kClippedLoss - kHarmlessLoss), 0.0F, 1.0F);
    const bool turned = layout.field.turned && symbol != line::kCross;
    symbols.push_back({static_cast<uint8_t>(!turned ? symbol
                                            : digit ? line::kTurned + symbol
                                                    : line::kOther),
                       seen, digit ? clipped : 0});
  }
  if (layout.field.turned) std::ranges::reverse(symbols);
  return symbols;
}

float PenRadius(const Writing& writing) {
  return writing.symbols.empty() ? 1
                                 : writing.symbols[0].ink[writing.symbols[0].ink.size() / 2].radius;
}

// Pale writing stays darker than what shows through, unless its boxes show that all is washed out.
float DarknessOf(const ComposedField& field, float cover, Random& random) {
  if (field.shows_through) return random.Between(0.04F, 0.18F);
  const bool pale = !field.has_faint_ink && random.Chance(field.boxed ? 0.5F : 0.12F);
  if (!pale) return random.Between(0.45F, 0.97F);
  return field.boxed ? random.LogBetween(0.1F, 0.45F)
                     : random.LogBetween(0.22F, 0.45F) / std::sqrt(cover);
}

}  // namespace

DrawnLine SynthesiseLine(const Hands& hands, int least_width, int most_width, Random& random) {
  const Layout layout = LayOut(hands, least_width, most_width, random);
  const ComposedField& field = layout.field;
  const Writing& writing = field.writing;
  // A hairline never covers a pixel, so it is paler than its ink.
  const float radius = PenRadius(writing);
  const float cover = std::clamp(1.4F * radius, 0.4F, 1.0F);
  const float darkness = DarknessOf(field, cover, random);
  const float contrast = field.shows_through ? random.Between(0.15F, 0.6F) : darkness * cover;

  Canvas canvas(layout.width, line::kHeight);
  for (const WrittenSymbol& each : writing.symbols) canvas.Draw(each.ink);
  canvas.Draw(writing.extras);
  canvas.Dry(darkness, field.shows_through ? random.Between(0.4F, 1.3F) : 0);
  if (field.boxed) {
    canvas.Print(writing.print, std::min(0.97F, darkness * random.LogBetween(0.45F, 3.2F)));
    canvas.Print(writing.guide, contrast * random.Between(0, 0.4F));
  }
  AddClutter(hands,
             {.writing = layout.subject,
              .digit_height = layout.digit_height,
              .radius = radius,
              .darkness = contrast,
              .is_empty = writing.symbols.empty(),
              .is_delicate = field.boxed || field.has_faint_ink || field.shows_through},
             canvas, random);
  const float faintest = field.has_faint_ink || field.shows_through ? 0.35F * contrast : contrast;
  // Digits in boxes stay legible in a worse picture than crowded ones do.
  const bool poor = random.Chance(field.boxed ? 0.3F : 0.14F);
  return {
      Scan(std::move(canvas), std::min(layout.digit_height, kStripHeight), faintest, poor, random),
      AnswerOf(layout)};
}

}  // namespace inkling::datasets

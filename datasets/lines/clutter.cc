#include "datasets/lines/clutter.h"

#include <algorithm>

#include "datasets/lines/fields.h"
#include "image/wide_vectors.h"

namespace inkling::datasets {
namespace {

// Lines that are `1 / |frequency|` apart, each moved by its column's and its row's phase.
INKLING_WIDE_VECTORS void Engrave(const float* columns, float row_phase, float thinness,
                                  float darkness, int count, float* light) {
  for (int x = 0; x < count; ++x) {
    const float phase = columns[x] + row_phase;
    const float off = std::abs(phase - static_cast<float>(static_cast<int>(phase)) - 0.5F);
    light[x] *= 1 - darkness * std::max(0.0F, 1 - off * thinness);
  }
}

class Clutterer {
 public:
  Clutterer(const Hands& hands, const Foreground& foreground, Canvas& canvas, Random& random)
      : hands_(hands),
        ink_(foreground),
        canvas_(canvas),
        random_(random),
        width_(static_cast<float>(canvas.width())),
        height_(static_cast<float>(canvas.height())) {}

  // The fine wavy lines of a cheque.
  void Pattern() {
    constexpr float kPositive = 1000;
    const float darkness = ink_.darkness * random_.LogBetween(0.08F, 0.6F);
    for (int layer = random_.Chance(0.4F) ? 2 : 1; layer > 0; --layer) {
      const float period = random_.LogBetween(2.4F, 7);
      const Point frequency =
          std::polar(1 / period,
                     random_.Chance(0.7F) ? random_.Around(1.57F, 0.35F) : random_.PlusMinus(3.2F));
      const float wave = random_.Between(0, 2.5F);
      const float speed = random_.LogBetween(0.015F, 0.2F) / std::max(1.0F, wave);
      const float start = random_.Between(0, 7);
      const float bend = random_.PlusMinus(0.003F);
      const float thinness = period / random_.Between(0.8F, 1.4F);
      std::vector<float> columns(canvas_.width());
      for (size_t x = 0; x < columns.size(); ++x) {
        const auto at = static_cast<float>(x);
        columns[x] = kPositive + frequency.real() * at + wave * std::sin(start + speed * at);
      }
      for (int y = 0; y < canvas_.height(); ++y) {
        const auto at = static_cast<float>(y);
        Engrave(columns.data(), (frequency.imag() + bend * at) * at, thinness, darkness,
                canvas_.width(), canvas_.light()[y]);
      }
    }
  }

  // A line to write on, which may be dotted or dashed, and perhaps one above.
  void Rules() {
    const float slope = random_.Around(0, 0.015F);
    const float base = ink_.writing.bottom + ink_.digit_height * random_.Between(-0.2F, 0.25F);
    const auto at = [&](float x, float y) { return Point(x, y + slope * (x - width_ / 2)); };
    const float radius = random_.LogBetween(0.25F, 1);
    if (random_.Chance(0.3F)) {
      const float pitch = ink_.digit_height * random_.Between(0.14F, 0.42F);
      const float length = random_.Chance(0.65F) ? 0 : pitch * random_.Between(0.3F, 0.65F);
      const float dot = std::min(pitch / 3.5F, random_.Between(0.4F, 1.6F));
      const float start = random_.Between(-pitch, 0);
      for (int i = 0; i < static_cast<int>(width_ / pitch) + 2; ++i) {
        const float x = start + pitch * static_cast<float>(i);
        canvas_.Draw(Polyline({at(x, base), at(x + length, base)}, dot));
      }
    } else {
      canvas_.Draw(Polyline({at(0, base), at(width_, base)}, radius));
    }
    if (random_.Chance(0.35F)) {
      const float top = ink_.writing.top - ink_.digit_height * random_.Between(-0.15F, 0.4F);
      canvas_.Draw(Polyline({at(0, top), at(width_, top)}, radius));
    }
    canvas_.Dry(PrintDarkness());
  }

  // Lined or squared paper, whose lines may run through the writing.
  void Grid() {
    const float pitch = ink_.digit_height * random_.Between(0.45F, 1.4F);
    const float radius = random_.Between(0.25F, 0.6F);
    const float slope = random_.Around(0, 0.02F);
    const Point start{random_.Between(-pitch, 0), random_.Between(-pitch, 0)};
    const bool squared = random_.Chance(0.6F);
    for (int i = 0; i < static_cast<int>(std::max(width_, height_) / pitch) + 2; ++i) {
      const Point at = start + pitch * Point(i, i);
      if (at.imag() < height_ + pitch) {
        canvas_.Draw(Polyline({{0, at.imag()}, {width_, at.imag() + slope * width_}}, radius));
      }
      if (squared)
        canvas_.Draw(Polyline({{at.real(), 0}, {at.real() - slope * height_, height_}}, radius));
    }
    canvas_.Dry(ink_.darkness * random_.Between(0.15F, 0.6F));
  }

  // The walls of a table's cell, which run out of the picture or meet its rules.
  void Walls() {
    const float radius = random_.LogBetween(0.3F, 1.3F);
    const float lean = height_ * random_.Around(0, 0.02F);
    const bool ruled = random_.Chance(0.5F);
    const float top = ruled ? random_.Between(-3, std::max(1.0F, ink_.writing.top)) : -2;
    const float bottom =
        ruled ? random_.Between(std::min(height_ - 1, ink_.writing.bottom), height_ + 3)
              : height_ + 2;
    if (ruled) {
      for (const float y : {top, bottom}) canvas_.Draw(Polyline({{0, y}, {width_, y}}, radius));
    }
    // Beside a digit that fills the picture, a wall would be a 1.
    const float inset = ink_.is_empty                         ? width_ * 0.3F
                        : ink_.digit_height > 0.85F * height_ ? 2
                                                              : width_;
    const float left =
        random_.Between(0, std::min(inset, ink_.is_empty ? inset : ink_.writing.left));
    const float right =
        width_ -
        random_.Between(0, std::min(inset, ink_.is_empty ? inset : width_ - ink_.writing.right));
    for (const float x : {left, right}) {
      if (random_.Chance(0.62F)) canvas_.Draw(Polyline({{x, top}, {x + lean, bottom}}, radius));
    }
    canvas_.Dry(PrintDarkness());
  }

  // What reaches into the picture from the line above or below.
  void Neighbour() {
    const bool printed = random_.Chance(0.5F);
    const float size = ink_.digit_height * (printed ? random_.Between(0.3F, 0.9F) : 1);
    Path path = Backdrop(printed, size);
    const Bounds bounds = BoundsOf(path);
    const float shown = bounds.height() * random_.Between(0.05F, size < 12 ? 0.9F : 0.3F);
    const float overlap = ink_.is_empty ? height_ : 0.1F * ink_.digit_height;
    Shift(path, {0, random_.Chance(0.5F)
                        ? std::min(shown, ink_.writing.top + overlap) - bounds.bottom
                        : std::max(height_ - shown, ink_.writing.bottom - overlap) - bounds.top});
    canvas_.Print(path, printed ? PrintDarkness() : ink_.darkness);
  }

  // A caption that the writing runs over.
  void SmallPrint() {
    Path path = Backdrop(true, ink_.digit_height * random_.Between(0.2F, 0.4F));
    Shift(path, {0, random_.Between(-2, height_ - 4)});
    canvas_.Print(path, ink_.darkness * random_.Between(0.3F, 0.9F));
  }

  void Stamp() {
    const float size = height_ * random_.LogBetween(0.7F, 3.2F);
    const Point centre{random_.Between(-0.4F * size, width_ + 0.4F * size),
                       height_ / 2 + random_.PlusMinus(size)};
    const float radius = random_.Between(0.4F, 1.5F);
    Path path = Backdrop(true, ink_.digit_height * random_.Between(0.35F, 0.8F));
    Shift(path, centre - BoundsOf(path).centre());
    if (random_.Chance(0.6F)) {
      Append(path, Arc(centre, {size, size}, 0, 1, radius));
      if (!random_.Chance(0.4F)) Append(path, Arc(centre, 0.75F * Point(size, size), 0, 1, radius));
    } else {
      const Bounds text = BoundsOf(path);
      Append(path,
             Rectangle({text.left - 5, text.top - 6, text.right + 5, text.bottom + 6}, radius));
    }
    Rotate(path, centre, random_.PlusMinus(0.7F));
    canvas_.Print(path, ink_.darkness * random_.Between(0.2F, 0.6F), random_.Between(0, 0.8F));
  }

  // From the back of the sheet: mirrored, soft and faint.
  void ShowThrough() {
    Path path = Backdrop(random_.Chance(0.25F), ink_.digit_height * random_.Between(0.7F, 1.15F));
    const float down =
        ink_.writing.top + ink_.digit_height * random_.PlusMinus(ink_.is_empty ? 0.15F : 0.6F);
    Transform(path, [&](Point at) { return Point(width_ - at.real(), at.imag() + down); });
    const float darkness = ink_.is_empty ? random_.Between(0.03F, 0.17F)
                                         : ink_.darkness * random_.Between(0.05F, 0.2F);
    canvas_.Print(path, darkness, random_.Between(0.5F, 1.6F));
  }

  // They are smaller or paler than a point, or nowhere near the line.
  void Specks() {
    for (uint64_t count = 1 + random_.Below(random_.Chance(0.2F) ? 40 : 5); count > 0; --count) {
      const Point at{random_.Between(0, width_), random_.Between(0, height_)};
      const float below = (at.imag() - ink_.writing.top) / ink_.writing.height();
      const float most = below > 0.45F && below < 1.15F ? 0.3F : 1.0F;
      const float radius = std::min(1.2F, ink_.radius) * random_.Between(0.2F, most);
      canvas_.Draw({{at, radius, random_.Between(0.3F, 1), true}});
    }
    canvas_.Dry(ink_.darkness);
  }

  // A stain, a fold's shadow or a highlighter.
  void Smudge() {
    const Point from{random_.Between(0, width_), random_.Between(0, height_)};
    const Point along =
        std::polar(random_.Between(0, width_), random_.Chance(0.5F) ? 0 : random_.PlusMinus(3.2F));
    const float radius = random_.Between(4, 18);
    const float darkness = ink_.darkness * random_.Between(0.08F, 0.35F);
    canvas_.Print(Polyline({from - along / 2.0F, from + along / 2.0F}, radius), darkness,
                  random_.Between(0.3F, 3));
  }

 private:
  float PrintDarkness() { return std::min(0.95F, ink_.darkness * random_.LogBetween(0.35F, 1.8F)); }

  Path Backdrop(bool printed, float size) {
    const float room = width_ * random_.Between(0.3F, 1);
    Path path = ComposeBackdrop(hands_, printed, room / size, random_);
    Enlarge(path, size);
    Shift(path, random_.Between(0, width_ - room));
    return path;
  }

  const Hands& hands_;
  const Foreground& ink_;
  Canvas& canvas_;
  Random& random_;
  float width_;
  float height_;
};

}  // namespace

void AddClutter(const Hands& hands, const Foreground& foreground, Canvas& canvas, Random& random) {
  struct Kind {
    void (Clutterer::*add)();
    float usual;  // The shares of fields that get it.
    float delicate;
    float empty;
  };
  static constexpr std::array<Kind, 10> kKinds = {{
      {&Clutterer::Pattern, 0.3F, 0.01F, 0.2F},
      {&Clutterer::Rules, 0.27F, 0.06F, 0.35F},
      {&Clutterer::Grid, 0.05F, 0, 0.05F},
      {&Clutterer::Walls, 0.1F, 0.02F, 0.4F},
      {&Clutterer::Neighbour, 0.12F, 0.06F, 0.15F},
      {&Clutterer::SmallPrint, 0.03F, 0.01F, 0.06F},
      {&Clutterer::Stamp, 0.065F, 0.01F, 0.04F},
      {&Clutterer::ShowThrough, 0.05F, 0, 0.15F},
      {&Clutterer::Specks, 0.2F, 0.15F, 0.3F},
      {&Clutterer::Smudge, 0.05F, 0.04F, 0.05F},
  }};
  Clutterer clutterer(hands, foreground, canvas, random);
  const float amount = random.Chance(0.2F) ? 0.3F : 1.15F;
  for (const auto& [add, usual, delicate, empty] : kKinds) {
    const float share = foreground.is_delicate ? delicate : foreground.is_empty ? empty : usual;
    if (random.Chance(amount * share)) (clutterer.*add)();
  }
}

}  // namespace inkling::datasets

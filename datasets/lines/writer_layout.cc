// How a writer sets symbols in a line: gaps, joins, fractions and drift.
#include <algorithm>

#include "datasets/lines/writer.h"
#include "engine/graph/line_network.h"

namespace inkling::datasets {
namespace {

namespace line = engine::line;

bool IsSmallMark(uint8_t symbol) { return symbol == line::kPoint || symbol == line::kComma; }

bool MayTuck(const WrittenSymbol& next, const Writing& writing) {
  if (writing.symbols.empty()) return false;
  return IsSmallMark(next.symbol)
             ? line::IsDigit(writing.symbols.back().symbol)
             : writing.symbols.size() > 1 && IsSmallMark(writing.symbols.back().symbol);
}

}  // namespace

// It is spelt as a person would type it, and its own symbol stands for the gap before it.
void Writer::AddFraction(float x, Writing& writing) {
  const float size = random_.Between(0.42F, 0.68F);
  const bool level = random_.Chance(0.75F);
  const float half = level ? random_.Between(0.26F, 0.42F) : 0.55F;
  const Point centre(x + half, 0.5F);
  const auto part = [&](size_t digit, float side) {
    Path ink = Digit(digit);
    Shift(ink, -BoundsOf(ink).centre());
    Enlarge(ink, size);
    const Point off =
        level ? Point(0, size / 2 + random_.Between(0.1F, 0.2F)) : Point(0.33F, 0.27F);
    Shift(ink, centre + side * off);
    return WrittenSymbol{static_cast<uint8_t>(digit), WithPen(std::move(ink))};
  };
  const Point reach = level ? Point(half, random_.PlusMinus(0.04F)) : Point(0.35F, -0.5F);
  const Path bar = WithPen(Polyline({centre - reach, centre + reach}, 0));
  constexpr std::array<std::string_view, 8> kUsual = {"12", "12", "14", "34",
                                                      "13", "23", "18", "58"};
  const std::string_view digits = kUsual[random_.Below(kUsual.size())];
  writing.symbols.insert(writing.symbols.end(), {{line::kFraction, bar},
                                                 part(digits[0] - '0', -1),
                                                 {line::kSlash, bar},
                                                 part(digits[1] - '0', 1)});
}

// From where the pen leaves one digit to where it starts the next.
Path Writer::Join(const WrittenSymbol& from, const WrittenSymbol& to) {
  static constexpr std::array<Point, 10> kExits = {{{0.6, 0},
                                                    {0.8, 1},
                                                    {1, 1},
                                                    {0.3, 1},
                                                    {1, 0.6},
                                                    {1, 0},
                                                    {1, 0.7},
                                                    {1, 0.5},
                                                    {1, 0.05},
                                                    {0.8, 0.9}}};
  static constexpr std::array<Point, 10> kEntries = {{{0.4, 0},
                                                      {0.3, 0.1},
                                                      {0, 0.2},
                                                      {0.1, 0.1},
                                                      {0.3, 0},
                                                      {0.2, 0},
                                                      {0.6, 0},
                                                      {0, 0.1},
                                                      {0.3, 0.1},
                                                      {0.4, 0}}};
  const auto near = [&](const WrittenSymbol& digit, Point place) {
    return NearestPoint(digit.ink, BoundsOf(digit.ink).At(place.real(), place.imag()));
  };
  // The line that chains zeros may leave well below their tops, and run through them.
  const bool chained = Chains(from.symbol, to.symbol);
  Random habit{habits_, 1, 0};
  const float lower = habit.Between(0.1F, 0.55F) + random_.PlusMinus(0.07F);
  const Point entry(habit.Between(0.3F, 1), lower * habit.Between(0.2F, 0.9F));
  const Point start = near(from, chained ? Point(0, lower) : kExits[from.symbol]);
  const Point end = near(to, chained ? entry : kEntries[to.symbol]);
  const Point middle = start + (end - start) * Point(0.5F, random_.Between(-0.12F, 0.25F));
  Path path = WithPen(Curve({start, middle, end}, 0));
  const float thinner = random_.Between(0.5F, 1);
  for (PathPoint& point : path) point.radius *= thinner;
  return path;
}

float Writer::GapBetween(uint8_t before, uint8_t after) {
  const float gap = gap_ + looseness_ * random_.Around(0, 0.05F);
  if (IsSmallMark(before) || IsSmallMark(after) || before == line::kColon ||
      after == line::kColon) {
    return std::max(0.03F, gap * 0.6F) + looseness_ * random_.Between(0, 0.14F);
  }
  if (before == line::kSlash || after == line::kSlash) return gap - random_.Between(0, 0.12F);
  if (before == line::kDash && by_hand() && random_.Chance(0.3F)) return -random_.Between(0, 0.3F);
  // The bar of a 7 runs on into its neighbour.
  if (before == 7 && after != 1 && flowing() && random_.Chance(0.15F))
    return std::min(gap, random_.Between(-0.2F, 0));
  if (before == 0 && after == 0 && (chains_zeros_ || joining_ > 0.5F))
    return std::min(gap, random_.Between(-0.24F, 0.06F));
  // A plain 1 that touches its neighbour is lost in it.
  return before == 1 || after == 1 ? std::max(gap, 0.06F) : gap;
}

void Writer::PerhapsJoin(const WrittenSymbol& next, Writing& writing) {
  const WrittenSymbol& last = writing.symbols.back();
  const bool usual = last.symbol == 0 || last.symbol == 5 || last.symbol == 7 || last.symbol == 8;
  const bool chained = Chains(last.symbol, next.symbol);
  if (random_.Chance(chained ? 0.9F : joining_ * (usual ? 1 : 0.4F)))
    Append(writing.extras, Join(last, next));
}

// A point may be set under the overhang of a digit, and the next digit or a dash above the point.
// Their ink stays apart.
float Writer::TuckedPlace(const WrittenSymbol& next, const Writing& writing) {
  constexpr float kRoom = 0.06F;
  const bool mark = IsSmallMark(next.symbol);
  const WrittenSymbol& last = writing.symbols.back();
  const Bounds before = BoundsOf(last.ink);
  const Bounds small = mark ? BoundsOf(next.ink) : before;
  const Bounds level{0, small.top - kRoom, 0, small.bottom + kRoom};
  const float gap = random_.Between(0.03F, 0.14F);
  if (mark) return std::max(before.At(0.6F, 0).real(), BoundsBeside(last.ink, level).right + gap);
  const float after_digit = BoundsOf(writing.symbols.rbegin()[1].ink).right + std::max(gap_, gap);
  return std::max(
      {after_digit, before.left - 0.1F, before.right + gap - BoundsBeside(next.ink, level).left});
}

Writing Writer::Write(std::u32string_view text) {
  Writing writing;
  float x = 0;
  float size = 1;
  float lift = 0;
  bool may_join = false;
  bool tucks = flowing() && random_.Chance(0.4F);
  for (const char32_t code : text) {
    if (code == code::kWideGap || code == code::kNarrowGap) {
      x += code == code::kWideGap ? random_.Between(1.2F, 3.2F) : random_.Between(0.2F, 0.7F);
      may_join = tucks = false;
      continue;
    }
    if (code == code::kRaise) {
      writing.symbols.push_back({line::kPoint, {{{x + 0.05F, 0.95F}, 0.03F, 0, true}}});
      size = random_.Between(0.42F, 0.62F);
      lift = random_.Between(0, 0.25F);
      zero_size_ = 1;
      descent_ = 0;
      may_join = tucks = false;
      continue;
    }
    if (code == code::kFraction) {
      AddFraction(x + random_.Between(0.1F, 0.4F), writing);
      continue;
    }
    WrittenSymbol next{SymbolOf(code), Shape(code)};
    const bool digit = line::IsDigit(next.symbol);
    if (!writing.symbols.empty())
      x += size * GapBetween(writing.symbols.back().symbol, next.symbol);
    if (tucks && MayTuck(next, writing)) x = TuckedPlace(next, writing);
    if (digit && writing.symbols.empty() && flowing() && random_.Chance(0.25F)) {
      const float larger = random_.Between(1.1F, 1.5F);  // As a capital starts a word.
      Transform(next.ink, [&](Point at) {
        return Point(at.real(), at.imag() - 0.85F) * larger + Point(0, 0.85F);
      });
    }
    Transform(next.ink, [&](Point at) { return at * size + Point(x, -lift); });
    x = BoundsOf(next.ink).right;
    if (may_join && digit) PerhapsJoin(next, writing);
    may_join = digit;
    writing.symbols.push_back(std::move(next));
  }

  // The line wanders, and its writing grows or shrinks.
  const float growth = looseness_ * random_.Around(-0.01F, 0.025F) / std::max(1.0F, x / 6);
  const float wave = looseness_ * random_.Between(0, 0.07F);
  const float phase = random_.PlusMinus(3.2F);
  writing.ChangeAll([&](Path& path) {
    Transform(path, [&](Point at) {
      const float height = 1 + growth * (at.real() - x / 2);
      return Point(at.real(),
                   std::lerp(0.7F, at.imag(), height) + wave * std::sin(at.real() + phase));
    });
    Slant(path, slant_);
  });
  return writing;
}

}  // namespace inkling::datasets

#include "datasets/lines/fields.h"

#include <algorithm>
#include <numbers>

#include "datasets/lines/shapes.h"
#include "datasets/lines/texts.h"
#include "engine/graph/line_network.h"

namespace inkling::datasets {
namespace {

namespace line = engine::line;

constexpr int kMaxWritten = 24;

int CountFor(float room, float pitch) {
  return std::clamp(static_cast<int>(room / pitch), 1, kMaxWritten);
}

Manner AnyManner(Random& random) {
  const float kind = random.Between(0, 1);
  if (kind < 0.58F) return Manner::kHand;
  if (kind < 0.83F) return Manner::kCursive;
  if (kind < 0.89F) return Manner::kCareful;
  if (kind < 0.905F) return Manner::kSquare;
  return kind < 0.97F ? Manner::kPrint : Manner::kDisplay;
}

// Strokes that cancel what is in `area`. One stroke across a single digit would be a 7's or a 0's.
Path Strike(const Bounds& area, bool single, Random& random) {
  const float kind = random.Between(single ? 0.5F : 0, 1);
  const float reach = random.Between(0, 0.4F) / area.width();
  const auto across = [&](float from, float to) {
    const float middle = (from + to) / 2 + random.PlusMinus(0.06F);
    return Curve({area.At(-reach, from), area.At(0.5F, middle), area.At(1 + reach, to)}, 0);
  };
  const float first = random.Between(0.35F, 0.65F);
  const float second = random.Between(0.35F, 0.65F);
  if (kind < 0.38F) return across(first, second);
  if (kind < 0.5F) return random.Chance(0.8F) ? across(0.95F, 0.05F) : across(0.1F, 0.9F);
  if (kind < 0.78F) {
    const bool level = kind < 0.65F;
    Path path = level ? across(first - 0.13F, second - 0.13F) : across(0, 1);
    Append(path, level ? across(first + 0.13F, second + 0.13F) : across(1, 0));
    return path;
  }
  const bool upright = random.Chance(0.6F);
  const int turns = 4 + static_cast<int>(random.Between(1, 5) * (upright ? area.width() : 1));
  Stroke points;
  for (int i = 0; i <= turns; ++i) {
    const float along = static_cast<float>(i) / static_cast<float>(turns) + random.PlusMinus(0.04F);
    const float side = (i % 2 == 0 ? 0.05F : 0.95F) + random.PlusMinus(0.15F);
    points.push_back(upright ? area.At(along, side) : area.At(side, 0.1F + 0.8F * along));
  }
  return random.Chance(0.5F) ? Curve(points, 0) : Polyline(points, 0);
}

// Cancels all the symbols or a run of them, or writes one digit over another.
void Cancel(Writing& writing, Writer& writer, Random& random) {
  const std::span<WrittenSymbol> all = writing.symbols;
  const size_t count = random.Chance(0.4F) ? all.size() : 1 + random.Below(all.size());
  const size_t first = random.Chance(0.6F) ? 0 : random.Below(all.size() - count + 1);
  const std::span<WrittenSymbol> run = all.subspan(first, count);
  Bounds area;
  for (const WrittenSymbol& each : run) area.Add(BoundsOf(each.ink));
  if (area.height() < 0.5F || area.width() < 0.2F) return;
  if (count == 1 && random.Chance(0.4F)) {
    // A digit that is gone over again is still that digit.
    const bool same = line::IsDigit(run[0].symbol) && random.Chance(0.4F);
    Path over = same ? run[0].ink : writer.Shape(U"2345679"[(run[0].symbol + random.Below(3)) % 7]);
    if (same) Warp(over, 0.05F, random);
    Shift(over, area.centre() - BoundsOf(over).centre());
    Append(writing.extras, over);
    if (same) return;
  } else {
    Append(writing.extras, writer.WithPen(Strike(area, area.width() < 1.1F, random)));
  }
  for (WrittenSymbol& each : run) {
    each.symbol = BoundsOf(each.ink).height() < 0.4F ? line::kBlank : line::kCancelled;
  }
}

// A ring round the writing, or a line under it or over it.
void Adorn(Writing& writing, Writer& writer, Random& random) {
  const Bounds area = writing.SymbolBounds();
  Path path;
  if (random.Chance(area.width() < 3 ? 0.7F : 0.25F)) {
    const Point radii{area.width() * random.Between(0.52F, 0.62F) + random.Between(0.15F, 0.5F),
                      area.height() * random.Between(0.68F, 1)};
    const float start = random.Between(0, 1);
    path = Arc(area.centre(), radii, start, start + random.Between(0.92F, 1.15F), 0);
    Warp(path, random.Between(0, 0.04F), random);
    // So that the ring is in the picture, it counts as writing with no symbol.
    writing.symbols.push_back({line::kBlank, writer.WithPen(std::move(path))});
    return;
  }
  const float y = random.Chance(0.88F) ? random.Between(0.98F, 1.2F) : -random.Between(0.05F, 0.2F);
  for (int i = 0, lines = random.Chance(0.3F) ? 2 : 1; i < lines; ++i) {
    const float lower = 0.12F * static_cast<float>(i);
    const Point from = area.At(random.PlusMinus(0.1F), y + lower);
    const Point to =
        area.At(1 + random.PlusMinus(0.1F), y + lower) + Point(0, random.PlusMinus(0.1F));
    Append(path, Curve({from, (from + to) / 2.0F + Point(0, random.PlusMinus(0.05F)), to}, 0));
  }
  Append(writing.extras, writer.WithPen(std::move(path)));
}

// A pen that runs dry for one symbol, or from one on.
void Fade(Writing& writing, Random& random) {
  const size_t first = random.Below(writing.symbols.size());
  const size_t end = random.Chance(0.7F) ? first + 1 : writing.symbols.size();
  const float strength = random.Between(0.2F, 0.55F);
  for (size_t i = first; i < end; ++i) {
    for (PathPoint& point : writing.symbols[i].ink) point.strength *= strength;
  }
}

// Whether a person could tell that it is upside down.
bool HasAnUp(const Writing& writing) {
  return std::ranges::any_of(writing.symbols, [](const WrittenSymbol& each) {
    return each.symbol == 3 || each.symbol == 4 || each.symbol == 7;
  });
}

ComposedField NumberField(const Hands& hands, float room, Random& random) {
  const Manner manner = AnyManner(random);
  Writer writer(hands, manner, random);
  const int count = CountFor(room, writer.pitch());
  const float fault = random.Between(0, 1);
  std::u32string text = manner == Manner::kDisplay || fault < 0.045F ? DigitsText(count, random)
                                                                     : NumberText(count, random);
  if (manner == Manner::kDisplay && random.Chance(0.5F)) {
    text.insert(random.Below(text.size()), 1, U"..:-"[random.Below(4)]);
  }
  ComposedField field{writer.Write(text)};
  if (fault < 0.045F) {
    field.turned = HasAnUp(field.writing);
  } else if (fault < 0.1F) {
    Cancel(field.writing, writer, random);
  } else if (fault < 0.145F) {
    Adorn(field.writing, writer, random);
  } else if (fault < 0.205F) {
    Fade(field.writing, random);
    field.has_faint_ink = true;
  } else if (fault < 0.235F) {
    field.shows_through = true;
    field.writing.ChangeAll(
        [&](Path& path) { Transform(path, [&](Point at) { return room - std::conj(at); }); });
  }
  return field;
}

ComposedField SingleDigit(const Hands& hands, Random& random) {
  Writer writer(hands, random.Chance(0.5F) ? Manner::kCareful : AnyManner(random), random);
  ComposedField field{writer.Write(DigitsText(1, random))};
  if (random.Chance(0.06F)) Adorn(field.writing, writer, random);
  return field;
}

ComposedField LettersField(const Hands& hands, float room, Random& random) {
  Writer writer(hands, random.Chance(0.25F) ? Manner::kPrint : Manner::kCareful, random);
  const int count = random.Chance(room < 2.5F ? 0.75F : 0.1F) ? 1 : CountFor(room, writer.pitch());
  return {writer.Write(LettersText(count, random))};
}

// Digits that lie on their sides are no number. But a 0 and a 1 would pass for something.
ComposedField SidewaysField(const Hands& hands, float room, Random& random) {
  Writer writer(hands, Manner::kCareful, random);
  const float turn = (random.Chance(0.5F) ? 0.5F : -0.5F) * std::numbers::pi_v<float>;
  ComposedField field;
  float x = 0;
  for (int i = random.Chance(0.5F) ? 1 : CountFor(room, 1.7F); i > 0; --i) {
    Path ink = writer.Shape(U'2' + random.Below(8));
    Rotate(ink, {}, turn);
    Enlarge(ink, 1 / BoundsOf(ink).height());
    Shift(ink, x - BoundsOf(ink).At(0, 0));
    x = BoundsOf(ink).right + random.Between(0.15F, 0.6F);
    field.writing.symbols.push_back({line::kOther, std::move(ink)});
  }
  return field;
}

// Nothing, or only what was printed for a date or an amount to be written around.
ComposedField UnfilledField(const Hands& hands, float room, Random& random) {
  if (random.Chance(0.75F)) return {};
  Writer writer(hands, random.Chance(0.6F) ? Manner::kPrint : Manner::kHand, random);
  static constexpr auto kTexts = std::to_array<std::u32string_view>(
      {U"/ /", U"/ /", U"/ /", U". .", U".", U"-", U"¤", U":", U"×", U"( )"});
  return {
      writer.Write(room < 3 ? kTexts[4 + random.Below(5)] : kTexts[random.Below(kTexts.size())])};
}

Path BoxesPrint(int count, Point cell, float gap, Random& random) {
  const float radius = random.LogBetween(0.012F, 0.06F);
  const float kind = random.Between(0, 1);
  const float tick = random.Between(0.15F, 0.55F);
  const float top = 0.5F - cell.imag() / 2;
  Path print;
  for (int i = 0; i < count; ++i) {
    const float left = static_cast<float>(i) * (cell.real() + gap);
    const Bounds box{left, top, left + cell.real(), top + cell.imag()};
    if (kind < 0.8F) {
      Append(print, Rectangle(box, radius));
    } else if (kind < 0.95F || gap == 0) {
      Append(print, Polyline({box.At(0, 1 - tick), box.At(0, 1), box.At(1, 1), box.At(1, 1 - tick)},
                             radius));
    } else {
      Append(print, Polyline({box.At(0, 1), box.At(1, 1)}, radius));
    }
  }
  if (gap > 0 && random.Chance(0.4F)) {
    const Bounds all = BoundsOf(print);
    const Point margin{random.Between(0.15F, 0.6F), random.Between(0.12F, 0.5F)};
    Append(print, Rectangle({all.left - margin.real(), all.top - margin.imag(),
                             all.right + margin.real(), all.bottom + margin.imag()},
                            radius * random.Between(0.4F, 1)));
  }
  return print;
}

// An 8 of seven segments, to write over.
Path GuidePrint(bool dotted) {
  const Path bars = SegmentDigit(8, 0.05F, 1);
  Path guide;
  for (size_t i = 0; i < bars.size(); i += 2) {
    if (!dotted) Append(guide, Polyline({bars[i].at, bars[i + 1].at}, 0.02F));
    for (const float share : {0.0F, 0.33F, 0.67F, 1.0F}) {
      if (dotted)
        Append(guide, Polyline({bars[i].at + share * (bars[i + 1].at - bars[i].at)}, 0.035F));
    }
  }
  return guide;
}

ComposedField BoxedField(const Hands& hands, float room, Random& random) {
  const bool guided = random.Chance(0.45F);
  Writer writer(hands, guided && random.Chance(0.65F) ? Manner::kSquare : Manner::kCareful, random);
  const float height =
      random.Chance(0.15F) ? random.Between(1.9F, 2.5F) : random.Between(1.15F, 1.9F);
  const Point cell(std::max(0.85F, height * random.Between(0.62F, 1.2F)), height);
  const float gap = random.Chance(0.6F) ? cell.real() * random.Between(0.06F, 0.28F) : 0;
  const std::u32string text = BoxesText(CountFor(room * height, cell.real() + gap), random);
  ComposedField field{.boxed = true};
  Writing& writing = field.writing;
  writing.print = BoxesPrint(static_cast<int>(text.size()), cell, gap, random);
  const float stray = random.Chance(0.15F) ? 0.2F : 0.06F;
  const bool dotted = random.Chance(0.6F);
  const bool large_crosses = random.Chance(0.45F);
  for (size_t i = 0; i < text.size(); ++i) {
    const Point centre(static_cast<float>(i) * (cell.real() + gap) + cell.real() / 2, 0.5F);
    if (guided) {
      Path guide = GuidePrint(dotted);
      Transform(guide,
                [&](Point at) { return centre + (at - Point(0.25F, 0.5F)) * 0.65F * height; });

      Append(writing.guide, guide);
    }
    if (text[i] == code::kWideGap) continue;
    Path ink = writer.Shape(text[i]);
    Slant(ink, writer.slant());
    if (random.Chance(0.08F)) {  // It is gone over twice.
      Path again = ink;
      Warp(again, 0.04F, random);
      Append(ink, again);
    }
    const Bounds bounds = BoundsOf(ink);
    Point size(std::min(1.0F, 0.95F * cell.real() / bounds.width()), 1);
    if (text[i] == code::kCross && large_crosses) {
      size = Point(cell.real() / bounds.width(), height / bounds.height()) *
             random.Between(0.8F, 1.1F);
    }
    const Point place = centre + Point{random.Around(0, stray), random.Around(0, stray)};
    Transform(ink, [&](Point at) {
      at -= Point(bounds.centre().real(), 0.5F);
      return place + Point(at.real() * size.real(), at.imag() * size.imag());
    });
    writing.symbols.push_back({SymbolOf(text[i]), std::move(ink)});
  }
  if (writing.symbols.empty()) return field;
  const float fault = random.Between(0, 1);
  field.turned = fault < 0.02F && HasAnUp(writing);
  if (fault > 0.975F) Cancel(writing, writer, random);
  return field;
}

}  // namespace

ComposedField ComposeField(const Hands& hands, float room, Random& random) {
  const bool narrow = room < 2.5F;
  if (narrow && random.Chance(0.38F)) return SingleDigit(hands, random);
  if (random.Chance(narrow ? 0.26F : 0.04F)) return LettersField(hands, room, random);
  const float kind = random.Between(0, 1);
  if (kind < 0.21F) return BoxedField(hands, room, random);
  if (kind < 0.25F) return UnfilledField(hands, room, random);
  if (kind < (narrow ? 0.29F : 0.26F)) return SidewaysField(hands, room, random);
  // A short number may lie anywhere in a wide field.
  return NumberField(hands, random.Chance(0.12F) ? room * random.Between(0.1F, 0.7F) : room,
                     random);
}

Path ComposeBackdrop(const Hands& hands, bool printed, float room, Random& random) {
  Writer writer(hands, printed ? Manner::kPrint : Manner::kHand, random);
  std::u32string text = DigitsText(CountFor(room, writer.pitch()), random);
  for (char32_t& code : text) {
    if (printed) code = random.Chance(0.12F) ? code::kNarrowGap : code::kLetter;
  }
  const Writing writing = writer.Write(text + (printed ? code::kLetter : U'0'));
  Path path = writing.extras;
  for (const WrittenSymbol& each : writing.symbols) Append(path, each.ink);
  return path;
}

}  // namespace inkling::datasets

// A writer's habits, and the shape of each symbol. The shares and ranges were chosen by eye, to
// cover the writing on cheques, tallies and forms.
#include "datasets/lines/writer.h"

#include <algorithm>

#include "datasets/lines/shapes.h"
#include "engine/graph/line_network.h"

namespace inkling::datasets {
namespace {

namespace line = engine::line;

constexpr std::u32string_view kMarkCodes = U".,-/:()";
constexpr std::u32string_view kPlainLetters = U"ACEFHKLMNPRTUVWYacdefhkmnprtuvwy";
constexpr std::u32string_view kLettersUnlikeDigits = U"AEHKKMMNNRVWWkmmnwx";
constexpr std::u32string_view kLettersLikeDigits = U"BBDDGGJQQSSZZ";

// A set is used more often the larger it is, but far less than in proportion.
constexpr float kSetSizeExponent = 0.3F;
constexpr float kFaithfulShare = 0.3F;
constexpr float kUsualTracedRadius = 0.065F;

float MeanRadius(const Path& path) {
  float sum = 0;
  for (const PathPoint& point : path) sum += point.radius;
  return sum / static_cast<float>(path.size());
}

const DigitSet& PickSet(const std::vector<DigitSet>& sets, Random& random) {
  const auto weight = [](const DigitSet& set) {
    return std::pow(static_cast<float>(set.size()), kSetSizeExponent);
  };
  float total = 0;
  for (const DigitSet& set : sets) total += weight(set);
  float left = random.Between(0, total);
  for (const DigitSet& set : sets) {
    left -= weight(set);
    if (left <= 0) return set;
  }
  return sets.back();
}

void MoveToStart(Path& path) { Shift(path, -BoundsOf(path).left); }

std::u32string_view CharactersOf(char32_t code) {
  switch (code) {
    case code::kCurrency:
      return U"$$€€£¥₹";
    case code::kSign:
      return U"+=%#*";
    case code::kLetter:
      return kPlainLetters;
    case code::kLetterUnlikeDigit:
      return kLettersUnlikeDigits;
    default:
      return kLettersLikeDigits;
  }
}

}  // namespace

uint8_t SymbolOf(char32_t code) {
  if (code >= U'0' && code <= U'9') return code - U'0';
  if (const size_t mark = kMarkCodes.find(code); mark < kMarkCodes.size())
    return line::kPoint + mark;
  switch (code) {
    case code::kRaise:
      return line::kPoint;
    case code::kCross:
      return line::kCross;
    case code::kCurrency:
      return line::kCurrency;
    case code::kSign:
      return line::kSign;
    case code::kFraction:
      return line::kFraction;
    default:
      return line::kOther;
  }
}

Bounds Writing::SymbolBounds() const {
  Bounds bounds;
  for (const WrittenSymbol& each : symbols) bounds.Add(BoundsOf(each.ink));
  return bounds;
}

Writer::Writer(const Hands& hands, Manner manner, Random& random)
    : hands_(hands), manner_(manner), random_(random), habits_(random.Next()), font_(AnyFont()) {
  ChoosePen();
  ChooseHand();
  faithful_ = manner <= Manner::kCareful && !hands.sets.empty() && random.Chance(kFaithfulShare);
  if (faithful_) {
    nib_ = joining_ = descent_ = hooks_ = 0;
    zero_size_ = 1;
    chains_zeros_ = false;
    radius_ = random.LogBetween(0.035F, 0.085F);
    width_ = random.Between(0.88F, 1.12F);
    slant_ = random.Around(0.08F, 0.06F);
    looseness_ = random.Between(0.2F, 0.7F);
  }
  if (!by_hand()) gap_ = std::max(gap_, manner == Manner::kDisplay ? 0.14F : 0.03F);
  if (manner == Manner::kPrint && random.Chance(0.8F)) slant_ = 0;
  if (manner == Manner::kDisplay) radius_ = random.Between(0.03F, 0.085F);
}

void Writer::ChoosePen() {
  const bool cursive = manner_ == Manner::kCursive;
  radius_ =
      random_.Chance(0.08F) ? random_.LogBetween(0.07F, 0.115F) : random_.LogBetween(0.017F, 0.07F);
  own_radii_ = manner_ == Manner::kPrint || (!cursive && random_.Chance(0.15F));
  nib_ = random_.Chance(cursive ? 0.5F : 0.06F) && by_hand() ? random_.Between(0.3F, 0.8F) : 0;
  nib_edge_ = std::polar(1.0F, random_.Between(-0.9F, 0.1F));
  fading_ = by_hand() ? random_.Between(0, 1) * random_.Between(0, 0.75F) : 0;
  skipping_ = by_hand() && random_.Chance(0.1F) ? random_.Between(0.015F, 0.07F) : 0;
  retracing_ = by_hand() && random_.Chance(skipping_ > 0 ? 0.4F : 0.04F) ? 0.5F : 0;
}

void Writer::ChooseHand() {
  const bool cursive = manner_ == Manner::kCursive;
  slant_ = cursive ? random_.Between(0.1F, 0.85F) : random_.Around(0.1F, flowing() ? 0.2F : 0.09F);
  width_ = flowing() ? random_.LogBetween(0.58F, 1.7F) : random_.LogBetween(0.72F, 1.25F);
  gap_ = random_.Chance(cursive ? 0.5F : 0.3F) ? random_.Between(flowing() ? -0.16F : -0.1F, 0.06F)
                                               : random_.LogBetween(0.06F, 0.5F);
  if (gap_ < 0) gap_ *= std::min(1.0F, width_ * width_);  // Or narrow digits would hide each other.
  looseness_ = !by_hand()  ? 0
               : flowing() ? random_.Between(0.4F, 1.4F)
                           : random_.Between(0.3F, 0.9F);
  unevenness_ = looseness_ * (random_.Chance(0.3F) ? random_.Between(1.3F, 2.2F) : 1);
  if (!flowing()) return;
  joining_ = random_.Chance(cursive ? 0.7F : 0.3F) ? random_.Between(0.3F, 1) : 0;
  chains_zeros_ = random_.Chance(joining_ > 0 ? 0.55F : 0.08F);
  hooks_ = random_.Chance(0.35F) ? random_.Between(0.1F, 0.6F) : 0;
  zero_size_ = random_.Chance(0.45F) ? random_.Between(0.42F, 0.9F) : 1;
  zero_lift_ = random_.Chance(0.6F) ? random_.Between(0, 0.35F) : random_.Between(0.35F, 0.9F);
  descent_ = random_.Chance(cursive ? 0.6F : 0.25F) ? random_.Between(0.1F, 0.6F) : 0;
}

const Font* Writer::AnyFont() {
  return hands_.fonts.empty() ? nullptr : &hands_.fonts[random_.Below(hands_.fonts.size())];
}

// Empty if the font lacks it.
Path Writer::FontShape(const Font* font, std::u32string_view choices) {
  if (font == nullptr) return {};
  const auto found = font->find(choices[random_.Below(choices.size())]);
  return found == font->end() ? Path() : found->second;
}

Path Writer::WithPen(Path path) {
  if (path.empty()) return path;
  const float own = MeanRadius(path);
  const float weight = manner_ == Manner::kPrint ? 0.75F + 7 * radius_ : 1.3F * radius_ / own;
  const float phase = random_.PlusMinus(3.2F);
  const float speed = random_.Between(0.1F, 0.6F);
  for (size_t i = 0; i < path.size(); ++i) {
    PathPoint& point = path[i];
    point.radius = own_radii_ && own > 0 ? point.radius * weight : radius_;
    if (nib_ > 0 && path.size() > 2) {
      const size_t from = point.starts ? std::min(i, path.size() - 2) : i - 1;
      const Point along = (path[from + 1].at - path[from].at) / nib_edge_;
      const float across = std::abs(along.imag()) / std::max(std::abs(along), 1e-6F);
      point.radius *= 1.3F * (1 - nib_ * (1 - across * across));
    }
    const float lightness =
        fading_ * (0.5F + 0.5F * std::sin(phase + speed * static_cast<float>(i)));
    point.strength = 1 - lightness;
    point.radius *= 1 - 0.3F * lightness;
  }
  return path;
}

// A writer mostly keeps to one form of each digit.
Path Writer::AnyDigit(size_t digit) {
  Random habit{random_.Chance(0.55F) ? habits_ : random_.Next(), digit};
  const float source = habit.Between(0, 1);
  const float traced = manner_ == Manner::kCursive ? 0.38F : 0.55F;
  if (source < traced && !hands_.sets.empty()) {
    const std::vector<Path>& all = PickSet(hands_.sets, habit).digits[digit];
    if (const Path& path = all[habit.Below(all.size())]; !IsBlot(path)) return path;
  }
  if (source > 0.88F && !hands_.fonts.empty()) {
    Path path = hands_.fonts[habit.Below(hands_.fonts.size())].at(U'0' + digit);
    Slant(path, -std::clamp(SlantOf(path), 0.0F, 0.25F));
    const Bounds bounds = BoundsOf(path);
    Shift(path, -bounds.At(0, 0));
    Enlarge(path, 1 / bounds.height());
    return path;
  }
  return DrawnDigit(digit, habit.Next(), random_);
}

Path Writer::Digit(size_t digit) {
  if (manner_ == Manner::kDisplay) {
    return SegmentDigit(digit, radius_ * Random{habits_}.Between(0.3F, 1.9F), habits_);
  }
  if (manner_ == Manner::kPrint && font_ != nullptr) return font_->at(U'0' + digit);
  if (manner_ == Manner::kSquare && random_.Chance(0.85F)) {
    return random_.Chance(0.12F) ? SegmentDigit(digit, random_.Between(0, 0.06F), random_.Next())
                                 : SquareDigit(digit, random_);
  }
  Path path = AnyDigit(digit);
  if (Random habit{habits_, digit, 1}; flowing() && habit.Chance(0.5F)) {
    Reproportion(path, 0.14F, habit);
  }
  AddHooks(path);
  if (digit == 1 && manner_ == Manner::kCursive && Random{habits_, 1, 2}.Chance(0.06F)) {
    // Old hands dot it like an i.
    const Point top = NearestPoint(path, BoundsOf(path).At(0.7F, 0));
    Append(path, Polyline({top - Point(0, random_.Between(0.18F, 0.35F))}, MeanRadius(path)));
  }
  if (digit == 0 && Random{habits_, 0, 0}.Chance(0.05F)) {  // A slashed zero.
    const Bounds bounds = BoundsOf(path);
    const float reach = random_.Between(-0.1F, 0.2F);
    Append(path, Polyline({bounds.At(1 + reach, -reach), bounds.At(-reach, 1 + reach)},
                          MeanRadius(path)));
  }
  return path;
}

// Any symbol but a digit.
Path Writer::Unusual(char32_t code) {
  if (code == code::kCross) return DrawnCross(random_);

  const bool letter =
      code == code::kLetter || code == code::kLetterLikeDigit || code == code::kLetterUnlikeDigit;
  const bool mark = kMarkCodes.find(code) < kMarkCodes.size();
  const std::u32string_view choices = mark ? std::u32string_view(&code, 1) : CharactersOf(code);
  const bool printed = manner_ == Manner::kPrint;
  if (printed || code == code::kLetterUnlikeDigit || random_.Chance(mark ? 0 : 0.55F)) {
    if (Path path = FontShape(printed ? font_ : AnyFont(), choices); !path.empty()) return path;
  }
  if (letter) return DrawnLetter(code == code::kLetterLikeDigit, random_);
  if (mark) return DrawnMark(code, random_);
  return code == code::kSign ? DrawnSign(random_) : DrawnCurrency(random_);
}

void Writer::AddHooks(Path& path) {
  for (const PathPoint& end : {path.front(), path.back()}) {
    if (!random_.Chance(hooks_)) continue;
    const Point along = std::polar(random_.Between(0.05F, 0.2F), random_.PlusMinus(3.2F));
    Append(path,
           Curve({end.at, end.at + along * Point(0.5F, random_.PlusMinus(0.3F)), end.at + along},
                 end.radius));
  }
}

// No two are quite alike in size, shape or lean.
void Writer::Vary(Path& path, uint8_t symbol) {
  const Point centre = BoundsOf(path).centre();
  const float width = width_ * (1 + looseness_ * random_.Around(0, 0.11F));
  float height = std::exp(unevenness_ * random_.Around(0, 0.085F));
  float drop = unevenness_ * random_.Around(0, 0.035F);
  if (symbol == 3 || symbol == 4 || symbol == 5 || symbol == 7 || symbol == 9) {
    const float descent = descent_ * random_.Between(symbol >= 7 ? 0.6F : 0, 1);
    height += 0.7F * descent;
    drop += 0.6F * descent;
  } else if (symbol == 6 || symbol == 8) {
    const float ascent = descent_ * random_.Between(0, 0.6F);
    height += ascent;
    drop -= ascent / 2;
  }
  Warp(path, looseness_ * random_.Between(0.015F, 0.06F), random_);
  Transform(path, [&](Point at) {
    at -= centre;
    return centre + Point(at.real() * width, at.imag() * height + drop);
  });
  Rotate(path, centre, looseness_ * random_.Around(0, 0.06F));
  // A 1 is one quick stroke, and leans more than the others.
  if (line::IsDigit(symbol))
    Slant(path, unevenness_ * random_.Around(symbol == 1 ? 0.05F : 0, symbol == 1 ? 0.11F : 0.07F));
  if (symbol == 0 && zero_size_ < 1) {
    const float size =
        std::max(zero_size_ * random_.Between(0.88F, 1.12F), std::min(1.0F, 9 * radius_));
    const float base = 1 - zero_lift_;
    const float wider = std::pow(size, 0.6F);
    Transform(path,
              [&](Point at) { return Point(at.real() * wider, std::lerp(base, at.imag(), size)); });
  }
}

Path Writer::FaithfulDigit(uint8_t digit) {
  const std::vector<Path>& all = PickSet(hands_.sets, random_).digits[digit];
  Path path = all[random_.Below(all.size())];
  Slant(path, 1.5F * std::clamp(SlantOf(path), -0.2F, 0.27F) + random_.Around(0, 0.08F));
  Vary(path, digit);
  const float weight = std::sqrt(radius_ / kUsualTracedRadius);
  for (PathPoint& point : path) point.radius = std::max(0.015F, point.radius * weight);
  MoveToStart(path);
  return path;
}

// A poor pen leaves short gaps, and the writer may go over a part again.
Path Writer::WithPenFaults(Path digit) {
  for (size_t i = 1; skipping_ > 0 && i + 4 < digit.size(); ++i) {
    if (!random_.Chance(skipping_)) continue;
    const float gap = random_.Between(0.1F, 0.26F);
    size_t end = i;
    while (end + 2 < digit.size() && !digit[end + 1].starts &&
           std::abs(digit[end + 1].at - digit[i].at) < gap) {
      ++end;
    }
    if (end == i) continue;
    digit[end].starts = true;
    digit.erase(digit.begin() + i + 1, digit.begin() + end);
    i += 4;
  }
  if (!random_.Chance(retracing_)) return digit;
  const size_t count = 1 + digit.size() / 5 + random_.Below(1 + digit.size() / 4);
  const auto first = digit.begin() + random_.Below(digit.size() - count + 1);
  Path again(first, first + count);
  again[0].starts = true;
  Shift(again, std::polar(random_.Between(0.03F, 0.11F), random_.PlusMinus(3.2F)));
  Append(digit, again);
  return digit;
}

Path Writer::Shape(char32_t code) {
  const uint8_t symbol = SymbolOf(code);
  if (faithful_ && line::IsDigit(symbol)) return WithPenFaults(FaithfulDigit(symbol));
  Path path = line::IsDigit(symbol) ? Digit(symbol) : Unusual(code);
  const bool dot = symbol == line::kPoint || symbol == line::kColon;
  if (!dot && symbol != line::kComma) Vary(path, symbol);
  path = WithPen(std::move(path));
  if (line::IsDigit(symbol)) path = WithPenFaults(std::move(path));
  if (dot && manner_ != Manner::kPrint) {
    const float radius = std::max(0.03F, radius_ * random_.LogBetween(0.6F, 1.6F));
    const float strength = random_.Chance(0.2F) ? random_.Between(0.55F, 1) : 1;
    for (PathPoint& point : path) point = {point.at, radius, strength, point.starts};
  }
  if (manner_ != Manner::kDisplay || !line::IsDigit(symbol)) MoveToStart(path);
  return path;
}

}  // namespace inkling::datasets

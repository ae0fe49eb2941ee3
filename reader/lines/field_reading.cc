#include "reader/lines/field_reading.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <numeric>

#include "reader/digits/framing.h"
#include "reader/lines/steps.h"

namespace inkling::reader {
namespace {

namespace line = engine::line;

constexpr float kClippedFrom = 0.5F;
constexpr float kNoDigitBelow = 0.05F;  // The confidence in digits that were guessed for other ink.
constexpr float kEmptyFrom = 0.5F;
// Beside digits, odd ink is far more often a digit than it looks. This changes the guess, and never
// the confidence in a literal.
constexpr float kWeightOfOtherInk = 0.01F;
// Joined zeros and the bars of sevens also pass for cancelling, and such a field is never accepted.
constexpr float kWeightOfCancelling = 0.1F;
constexpr float kUncancelledFrom = 0.02F;  // The least confidence in a guess that this changes.

// In the order of `line::Symbol`, from the cross on.
constexpr std::array kKindsOfSigns = {MarkKind::kCross,     MarkKind::kCurrency, MarkKind::kSign,
                                      MarkKind::kCancelled, MarkKind::kFraction, MarkKind::kOther};

Box BoxOf(const Sighting& seen) {
  float left = INFINITY;
  float top = INFINITY;
  float right = -INFINITY;
  float bottom = -INFINITY;
  for (const float x : {seen.left, seen.right}) {
    for (const float y : {seen.top, seen.bottom}) {
      const Strip::Point corner = seen.strip->InField(x, y);
      left = std::min(left, corner.real());
      right = std::max(right, corner.real());
      top = std::min(top, corner.imag());
      bottom = std::max(bottom, corner.imag());
    }
  }
  const auto whole = [](float value) { return static_cast<int>(std::lround(value)); };
  return {whole(left), whole(top), std::max(1, whole(right) - whole(left)),
          std::max(1, whole(bottom) - whole(top))};
}

// The ink in a digit's box, framed as in MNIST.
std::vector<uint8_t> TileOf(const Sighting& seen, bool upside_down) {
  const image::Plane& strip = seen.strip->pixels;
  const int left = std::max(0, static_cast<int>(seen.left - 0.5F));
  const int top = std::max(0, static_cast<int>(seen.top - 0.5F));
  const int right = std::min(strip.width, static_cast<int>(seen.right + 1.5F));
  const int bottom = std::min(strip.height, static_cast<int>(seen.bottom + 1.5F));
  int darkest = line::kPaper + 1;
  for (int y = top; y < bottom && left < right; ++y)
    darkest = std::max<int>(darkest, *std::max_element(strip[y] + left, strip[y] + right));
  const int faintest = line::kPaper + (darkest - line::kPaper) / 4;
  image::Blob ink;
  for (int y = top; y < bottom; ++y) {
    for (int x = left; x < right; ++x) {
      if (strip[y][x] <= faintest) continue;
      const int value = std::min(255, 340 * (strip[y][x] - faintest) / (darkest - faintest));
      ink.Add({static_cast<uint16_t>(x), static_cast<uint16_t>(y), static_cast<uint8_t>(value)});
    }
  }
  std::vector<uint8_t> tile(kTileBytes);
  if (!ink.pixels.empty()) Frame(ink, 0, TileAt(tile, 0));
  if (upside_down) std::ranges::reverse(tile);
  return tile;
}

DigitReading DigitOf(const Sighting& seen, char symbol) {
  DigitReading digit{.digit = static_cast<uint8_t>(symbol - '0'), .box = BoxOf(seen)};
  const auto own = std::span(seen.probabilities).first(kDigitCount);
  const float sum = std::accumulate(own.begin(), own.end(), 0.0F);
  std::ranges::transform(own, digit.probabilities.begin(), [&](float each) { return each / sum; });
  digit.confidence = digit.probabilities[digit.digit];
  return digit;
}

bool IsSign(int symbol) { return symbol >= line::kCross && symbol < line::kBlank; }

// Reads one view.
class ViewReader {
 public:
  ViewReader(const View& view, ViewSteps steps, const Format& format, const LineSettings& settings)
      : view_(view), all_(std::move(steps)), peaks_(PeaksOf(all_.sightings)), settings_(settings) {
    choice_ = ChooseSpelling(all_.steps, {}, 0);
    guessed_ = !HasDigits(choice_.spelling);
    if (!guessed_ && HasALoneBracket(format)) {
      TakeBracketsForOtherInk(all_);
      peaks_ = PeaksOf(all_.sightings);
      choice_ = ChooseSpelling(all_.steps, {}, 0);
    }
    // Like the older models, it names the nearest digits for any ink that might be one.
    Format wanted = format;
    const int others = CountPeaks(line::kOther);
    if (guessed_ && wanted.length == 0) wanted.length = std::min(kMaxFieldLength, others);
    if (guessed_ && others == 0 && choice_.spelling.probability > 1 - kNoDigitBelow) return;
    const bool doubts_other_ink = !guessed_ && others > 0;
    if (doubts_other_ink) {
      for (SearchStep& step : all_.steps) step.unexplained *= kWeightOfOtherInk;
    }
    if (doubts_other_ink || wanted.length > 0 || wanted.steers || settings.alternatives > 0) {
      const double share = guessed_ && format.length == 0 ? 1 - choice_.spelling.probability : 1;
      choice_ = ChooseSpelling(all_.steps, wanted, settings.alternatives);
      choice_.confidence = std::min(choice_.confidence, static_cast<float>(share));
      for (Alternative& each : choice_.alternatives)
        each.confidence = std::min(each.confidence, static_cast<float>(share));
    }
    if (!guessed_ && CountPeaks(line::kCancelled) > 0) DoubtCancelling(wanted);
  }

  const std::string& literal() const { return choice_.spelling.literal; }
  bool has_digits() const { return HasDigits(choice_.spelling); }
  bool sideways() const { return view_.sideways; }
  float confidence() const { return choice_.confidence; }

  // `share` is how far this view is believed among the others.
  Reading Finish(float share) const {
    Reading reading{.literal = literal(),
                    .confidence = share * confidence(),
                    .alternatives = choice_.alternatives};
    for (Alternative& each : reading.alternatives) each.confidence *= share;
    const Reason seen = AddSymbols(reading);
    reading.empty = literal().empty() && reading.marks.empty() && confidence() >= kEmptyFrom;
    if (!has_digits() || (guessed_ && confidence() < kNoDigitBelow)) {
      const bool sure = has_digits() || choice_.spelling.probability * share >= kEmptyFrom;
      reading.verdict = sure ? Verdict::kNoDigit : Verdict::kUnsure;
      reading.reason = sure ? Reason::kNoDigit : Reason::kDoubtful;
      if (seen == Reason::kCancelled) reading.reason = seen;
      if (reading.empty) reading.reason = Reason::kEmpty;
      return reading;
    }
    reading.reason =
        std::max({reading.confidence < settings_.min_confidence ? Reason::kDoubtful : Reason::kNone,
                  choice_.reason, seen,
                  view_.sideways || all_.upside_down ? Reason::kTurned : Reason::kNone});
    reading.verdict = reading.reason == Reason::kNone ? Verdict::kAccepted : Verdict::kUnsure;
    return reading;
  }

 private:
  int CountPeaks(int symbol) const {
    return static_cast<int>(std::ranges::count_if(
        peaks_, [&](size_t peak) { return all_.sightings[peak].symbol == symbol; }));
  }

  // Unless the format allows it, that is more often the edge of a stamp or of a ring.
  bool HasALoneBracket(const Format& format) const {
    return std::ranges::count_if(literal(), [](char c) { return c == '(' || c == ')'; }) == 1 &&
           !(format.steers && format.pattern.MatchesWhole(literal()));
  }

  void DoubtCancelling(const Format& format) {
    std::vector<SearchStep> steps = all_.steps;
    for (size_t i = 0; i < steps.size(); ++i)
      steps[i].blank -=
          (1 - kWeightOfCancelling) * all_.sightings[i].probabilities[line::kCancelled];
    Choice other = ChooseSpelling(steps, format, settings_.alternatives);
    if (other.spelling.literal != literal() && other.confidence >= kUncancelledFrom)
      choice_ = std::move(other);
  }

  static bool HasDigits(const Spelling& spelling) {
    return spelling.literal.find_first_of("0123456789") != std::string::npos;
  }

  // Gives the reason for doubt that they show, if any.
  Reason AddSymbols(Reading& reading) const {
    const Spelling& spelling = choice_.spelling;
    Reason reason = CountPeaks(line::kCancelled) > 0 ? Reason::kDoubtful : Reason::kNone;
    const auto doubt = [&](Reason why) { reason = std::max(reason, why); };
    bool sign_after_digit = false;
    auto peak = peaks_.begin();
    for (size_t i = 0; i <= spelling.literal.size(); ++i) {
      const size_t step = i < spelling.literal.size() ? spelling.steps[i] : all_.steps.size();
      for (; peak != peaks_.end() && *peak <= step; ++peak) {
        const int seen = all_.sightings[*peak].symbol;
        if (!IsSign(seen) || (*peak == step && seen != line::kFraction)) continue;
        doubt(AddSign(all_.sightings[*peak], reading));
        sign_after_digit = !reading.text.empty() && reading.text.back() != '\n';
      }
      if (i == spelling.literal.size()) break;
      const char symbol = spelling.literal[i];
      if (symbol == '\n') sign_after_digit = false;
      // The literal would hide the + of 12+3.
      if (sign_after_digit && absl::ascii_isdigit(symbol)) doubt(Reason::kOtherInk);
      doubt(AddToLiteral(symbol, all_.sightings[step], reading));
    }
    if (reading.text.ends_with('\n')) reading.text.pop_back();
    if (std::ranges::count(spelling.literal, '(') != std::ranges::count(spelling.literal, ')'))
      doubt(Reason::kOtherInk);
    return reason;
  }

  Reason AddToLiteral(char symbol, const Sighting& seen, Reading& reading) const {
    if (absl::ascii_isdigit(symbol)) {
      reading.text += symbol;
      DigitReading& digit = reading.digits.emplace_back(DigitOf(seen, symbol));
      if (settings_.with_tiles) digit.tile = TileOf(seen, all_.upside_down);
      return seen.clipped > kClippedFrom ? Reason::kClipped : Reason::kNone;
    }
    if (symbol == '\n') {
      if (!reading.text.empty() && reading.text.back() != '\n') reading.text += symbol;
    } else if (symbol != ' ') {
      reading.marks.push_back(
          {symbol, seen.probabilities[kLiteralSymbols.find(symbol)], BoxOf(seen)});
    }
    return Reason::kNone;
  }

  // A run of cancelled symbols is one mark.
  static Reason AddSign(const Sighting& seen, Reading& reading) {
    const MarkReading mark{'#', seen.probabilities[seen.symbol], BoxOf(seen),
                           kKindsOfSigns[seen.symbol - line::kCross]};
    MarkReading* const last = reading.marks.empty() ? nullptr : &reading.marks.back();
    if (mark.kind == MarkKind::kCancelled && last != nullptr && last->kind == mark.kind &&
        image::GapAcross(last->box, mark.box) < mark.box.height / 2 &&
        image::GapDown(last->box, mark.box) < 0) {
      last->box = image::Union(last->box, mark.box);
      last->confidence = std::max(last->confidence, mark.confidence);
    } else {
      reading.marks.push_back(mark);
    }
    if (mark.kind == MarkKind::kCancelled) return Reason::kCancelled;
    if (mark.kind == MarkKind::kFraction) return Reason::kFraction;
    return mark.kind == MarkKind::kOther ? Reason::kOtherInk : Reason::kNone;
  }

  const View& view_;
  ViewSteps all_;
  std::vector<size_t> peaks_;
  const LineSettings& settings_;
  Choice choice_{};
  bool guessed_ = false;  // Left to itself it saw no digit.
};

// A view that sees nothing may have missed the writing, and upright writing is far commoner.
float WeightOf(const ViewReader& view) {
  constexpr float kWithoutDigits = 0.15F;
  constexpr float kSideways = 0.3F;
  if (!view.has_digits()) return view.sideways() ? 0 : kWithoutDigits * view.confidence();
  return view.confidence() * (view.sideways() ? kSideways : 1);
}

}  // namespace

absl::StatusOr<Reading> ReadField(std::span<const View> views,
                                  std::span<const std::vector<float>> outputs, const Format& format,
                                  const LineSettings& settings) {
  std::vector<ViewReader> readers;
  readers.reserve(views.size());
  for (const View& view : views) {
    INKLING_ASSIGN_OR_RETURN(ViewSteps steps,
                             StepsOf(view, outputs.first(view.lines.size()), settings.temperature));
    outputs = outputs.subspan(view.lines.size());
    readers.emplace_back(view, std::move(steps), format, settings);
  }
  const ViewReader& best = *std::ranges::max_element(readers, {}, WeightOf);
  const float own = WeightOf(best);
  float rivals = 0;
  for (const ViewReader& other : readers) {
    if (other.literal() != best.literal() && (!other.sideways() || own < 0.5F))
      rivals += WeightOf(other);
  }
  return best.Finish(rivals > 0 ? own / (own + rivals) : 1);
}

}  // namespace inkling::reader

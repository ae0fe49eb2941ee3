#include "datasets/lines/texts.h"

#include <algorithm>

#include "datasets/lines/writer.h"

namespace inkling::datasets {
namespace {

char32_t AnyOf(std::u32string_view codes, Random& random) {
  return codes[random.Below(codes.size())];
}

std::u32string AmountText(int count, Random& random) {
  const int cents = count >= 3 && random.Chance(0.38F) ? 2 : 0;
  std::u32string text = DigitsText(count - cents, random);
  // The first digits of amounts follow Benford's law.
  if (random.Chance(0.8F)) text[0] = U'0' + static_cast<int>(random.LogBetween(1, 9.99F));
  if (random.Chance(0.7F)) {
    const char32_t separator = AnyOf(U"....,,_", random);
    for (int at = count - cents - 3; at > 0; at -= 3) text.insert(at, 1, separator);
  }
  if (cents > 0) {
    text += AnyOf(U"....,,,^^", random);
    text += text.back() != code::kRaise && random.Chance(0.1F) ? U"-" : DigitsText(cents, random);
  } else if (random.Chance(0.5F)) {
    static constexpr auto kEnds = std::to_array<std::u32string_view>(
        {U".", U".", U"-", U".-", U",", U",-", U"§", U".§", U"§", U".", U".-", U"-", U"/-"});
    text += kEnds[random.Below(kEnds.size())];
  }
  return text;
}

std::u32string YearText(Random& random) {
  static constexpr auto kCenturies =
      std::to_array<std::u32string_view>({U"17", U"18", U"19", U"19", U"20"});
  return std::u32string(kCenturies[random.Below(kCenturies.size())]) + DigitsText(2, random);
}

// Dates, times, telephone numbers and the like. Nothing but the marks tells them apart.
std::u32string GroupsText(int count, Random& random) {
  const char32_t mark = AnyOf(U"/////..--:: ,§", random);
  std::u32string text;
  while (count > 0) {
    const int group =
        std::min(count, random.Chance(0.6F) ? 2 : 1 + static_cast<int>(random.Below(4)));
    if (!text.empty()) text += mark;
    text += DigitsText(group, random);
    count -= group + static_cast<int>(random.Below(2));
  }
  return text;
}

}  // namespace

std::u32string DigitsText(int count, Random& random) {
  std::u32string text;
  for (int i = 0; i < count; ++i) {
    text += i > 0 && random.Chance(0.05F) ? text.back() : AnyOf(U"0123456789", random);
  }
  if (count > 1 && random.Chance(0.18F)) {
    std::fill(text.begin() + 1 + static_cast<int>(random.Below(count - 1)), text.end(), U'0');
  }
  return text;
}

std::u32string NumberText(int count, Random& random) {
  if (count >= 3 && count <= 5 && random.Chance(0.08F))
    return YearText(random) + (random.Chance(0.2F) ? U"." : U"");
  const float kind = random.Between(0, 1);
  std::u32string text = kind < 0.38F   ? DigitsText(count, random)
                        : kind < 0.83F ? AmountText(std::max(1, count - 1), random)
                                       : GroupsText(count, random);
  const float around = random.Between(0, 1);
  if (around < 0.05F) return U'-' + text;
  if (around < 0.09F) return U'(' + text + U')';
  if (around < 0.15F) return code::kCurrency + text;
  if (around < 0.165F) return text + code::kCurrency;
  if (around < 0.185F) return code::kSign + text;
  if (around < 0.2F) return text + code::kSign;
  if (around < 0.22F) return DigitsText(std::max(1, count - 2), random) + code::kFraction;
  if (around < 0.225F) return AnyOf(U".,", random) + text;
  return text;
}

std::u32string BoxesText(int count, Random& random) {
  std::u32string text = DigitsText(count, random);
  const auto unused = static_cast<int>(random.Below(count));
  const float kind = random.Between(0, 1);
  if (kind < 0.35F) {
    std::fill_n(text.begin(), unused, code::kCross);
  } else if (kind < 0.47F) {
    std::fill_n(text.begin(), unused, code::kWideGap);
  } else if (kind < 0.57F) {
    std::fill_n(text.rbegin(), unused, AnyOf(U"   ×", random));
  } else if (kind < 0.66F) {
    text[unused] = AnyOf(U"..,-- /", random);
  } else if (kind < 0.7F) {
    std::ranges::fill(text, AnyOf(U"  ×", random));
  }
  return text;
}

std::u32string LettersText(int count, Random& random) {
  const bool among_digits = count > 1 && random.Chance(0.45F);
  std::u32string text = DigitsText(count, random);
  for (char32_t& code : text) {
    // Among digits, a reader takes an S for a 5 and a P for a 9, and so should the network.
    if (!among_digits) code = random.Chance(0.3F) ? code::kLetterLikeDigit : code::kLetter;
    if (among_digits && random.Chance(0.3F)) code = code::kLetterUnlikeDigit;
  }
  return text;
}

}  // namespace inkling::datasets

// One imagined person, printer or display, who writes a whole line in one manner.
#pragma once

#include <string_view>

#include "datasets/lines/hands.h"

namespace inkling::datasets {

// A text has digits and ".,-/:()" as themselves, and these.
namespace code {
inline constexpr char32_t kWideGap = U' ';
inline constexpr char32_t kNarrowGap = U'_';  // As between thousands.
inline constexpr char32_t kRaise = U'^';  // What follows is small and high: a point with no ink.
inline constexpr char32_t kCross = U'×';
inline constexpr char32_t kCurrency = U'¤';
inline constexpr char32_t kSign = U'§';
inline constexpr char32_t kFraction = U'½';
inline constexpr char32_t kLetter = U'?';
inline constexpr char32_t kLetterUnlikeDigit = U'¡';  // In any hand.
inline constexpr char32_t kLetterLikeDigit = U'¿';
}  // namespace code

// The `line::Symbol` of any of them but a gap.
uint8_t SymbolOf(char32_t code);

struct WrittenSymbol {
  uint8_t symbol;
  Path ink;
};

struct Writing {
  std::vector<WrittenSymbol> symbols;
  Path extras;  // Of the same pen, but no symbol: joins, rings and strokes that cancel.
  Path print;   // The form's boxes,
  Path guide;   // and what is faintly printed in them.

  Bounds SymbolBounds() const;

  template <typename Change>
  void ChangeAll(Change change) {
    for (WrittenSymbol& each : symbols) change(each.ink);
    for (Path* path : {&extras, &print, &guide}) change(*path);
  }
};

enum class Manner : uint8_t {
  kHand,
  kCareful,  // A hand that keeps to boxes.
  kSquare,   // The same, over a guide of seven segments.
  kCursive,  // Slanted and joined, often with a nib.
  kPrint,
  kDisplay,
};

class Writer {
 public:
  // Both must outlive it.
  Writer(const Hands& hands, Manner manner, Random& random);

  // From x = 0 on.
  Writing Write(std::u32string_view text);
  // One symbol other than a fraction, upright and from x = 0 on.
  Path Shape(char32_t code);
  // Gives a path this writer's pen.
  Path WithPen(Path path);

  float slant() const { return slant_; }
  // Roughly the width that a digit takes.
  float pitch() const { return 0.62F * width_ + gap_; }

 private:
  bool by_hand() const { return manner_ < Manner::kPrint; }
  bool flowing() const { return manner_ == Manner::kHand || manner_ == Manner::kCursive; }
  bool Chains(uint8_t before, uint8_t after) const {
    return chains_zeros_ && before == 0 && after == 0;
  }
  void ChoosePen();
  void ChooseHand();
  const Font* AnyFont();
  Path FontShape(const Font* font, std::u32string_view choices);
  Path AnyDigit(size_t digit);
  Path Digit(size_t digit);
  Path FaithfulDigit(uint8_t digit);
  Path WithPenFaults(Path digit);
  void AddFraction(float x, Writing& writing);
  Path Unusual(char32_t code);
  Path Join(const WrittenSymbol& from, const WrittenSymbol& to);
  void PerhapsJoin(const WrittenSymbol& next, Writing& writing);
  void AddHooks(Path& path);
  void Vary(Path& path, uint8_t symbol);
  float GapBetween(uint8_t before, uint8_t after);
  float TuckedPlace(const WrittenSymbol& next, const Writing& writing);

  const Hands& hands_;
  Manner manner_;
  Random& random_;
  uint64_t habits_;  // Decides the form in which it writes each digit.
  const Font* font_;

  float radius_ = 0;
  bool own_radii_ = false;  // It keeps the thick and thin of the traced ink.
  bool faithful_ = false;   // Each digit is another traced one, with its own pen and lean.
  float nib_ = 0;           // How much thinner a stroke is along the nib's edge,
  Point nib_edge_;          // which points this way.
  float fading_ = 0;
  float skipping_ = 0;   // The share of points at which a gap starts,
  float retracing_ = 0;  // and of digits that are partly gone over again.
  float slant_ = 0;
  float width_ = 0;
  float gap_ = 0;
  float looseness_ = 0;
  float unevenness_ = 0;  // Of its digits' sizes and slants.
  float joining_ = 0;
  bool chains_zeros_ = false;  // A run of them is one line of loops.
  float hooks_ = 0;            // How often the pen leaves a tick where it lands or lifts.
  float zero_size_ = 1;
  float zero_lift_ = 0;
  float descent_ = 0;  // Of the 3, 4, 5, 7 and 9 below the line.
};

}  // namespace inkling::datasets

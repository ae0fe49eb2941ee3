#include "datasets/lines/shapes.h"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "datasets/styles.h"

namespace inkling::datasets {
namespace {

using FormList = std::vector<const char*>;

// datasets/styles.h explains the notation.
// clang-format off
const std::array<FormList, 10>& QuickDigits() {
  static const std::array<FormList, 10> forms = {{
      {"30 14 18 49 77 73 51", "61 30 14 28 59 86 72 40 21", "50 23 17 39 67 73 50 33 35",
       "20 15 28 59 86 71 50", "41 13 17 49 77 73 40 22 53 91", "60 31 15 18 39 66 62 50 42",
       "40 13 17 49 77 73 40|80 09", "40 13 17 49 77 73 40|62 27", "42 14 17 49 87 83 50 21",
       "50 13 17 49 87 83 50 22 16 38", "31 04 18 59 96 82 40 11", "60 22 16 39 67 74",
       "22 50 73 67 39 17 15", "50 14 18 49 77 73 51 33 45", "60 23 17 39 67 72 50|50 52 71 90",
       "12 40 73 67 39 07 14", "42 14 07 39 77 73 40 21", "40 13 17 49 77 74 53"},
      {"09 35 50|50 55 69", "08 24 40|40 54 79", "19 50|50 55 59", "03 22 40|40 35 39 58",
       "22 41 50|50 45 49|29 79", "13 32 40|40 35 28 39 57", "04 33 60|60 54 49",
       "12 30|30 39|09 69", "30 34 39", "21 30|30 35 39", "06 25 50|50 56 59|29 89",
       "15 40|40 49|19 58 98", "40 33 37 49", "70 44 19", "50 33 26 39", "40 53 46 19", "11 30 40|40 34 29",
       "03 13 40|40 35 39", "12 41|41 35 29 38", "05 23 50|50 36 29 47",
       "33 31 50 51 45 29", "24 32 50 52 44 29", "14 42 60 50 42 36 19", "23 41 50 41 35 29 38",
       "22 40|40 46 39 18", "13 40|40 35 19|09 59", "12 30|30 38|09 28 69", "20 43 46 29",
       "07 34 60|60 45 39", "14 30|30 45 59", "60 33 26 29 48", "03 30|30 26 19 08",
       "09 35 62 60 43 37 49", "08 36 61 50 34 39|19 58", "26 42 60|60 54 37 19", "34 41 60 53 36 09",
       "15 32 50 53 36 29", "18 34 50|50 46 29", "24 30|30 45 39", "09 44 60|60 45 39 58",
       "22 30 42 46 29", "17 33 51 43 39", "04 33 40|40 46 49", "24 42 40 33 37 39",
       "08 35 50|50 45 49|29 48 78", "27 44 60|60 35 19|19 38 58", "15 33 40|40 45 49 67",
       "06 34 60|60 36 29|09 48"},
      {"33 12 30 61 54 28 09 07 27 59 88", "22 30 51 44 18|18 37 59 87", "10 41 70|70 45 19|19 48 89",
       "13 21 50 62 46 29 08 16 37 69 98", "34 13 21 50 72 56 19|19 38 69 88",
       "11 40 52 36 28 59 98", "21 50 61 35 17 29 78", "12 30 61 65 38 19 17 46 68 89",
       "43 22 40 61 54 27 19|19 48 78", "20 51 53 17|17 47 97", "02 20 41 35 08|08 28 49 77 95",
       "44 23 21 40 62 56 39 18 27 58 79", "11 30 52 47 29 18 36 57 98",
       "54 24 12 40 72 56 29 08 27 59 88", "63 34 22 50 71 55 28 09 18 49 78",
       "43 23 21 50 63 47 19|19 38 69", "35 13 21 50 73 57 29 07 37 69 88",
       "52 33 11 40 62 55 28 18 48 89", "23 12 30 52 46 29 17 38 69",
       "34 13 31 60 72 55 28 08 17 48 79", "45 24 22 50 71 64 38 19 18 38 69",
       "46 25 22 50 72 66 39 18 37 69", "35 24 32 50 62 46 28 39 68", "34 23 40 61 54 27 19 08 27 58 87",
       "44 14 12 40 72 56 19|19 38 69 98", "33 31 50 53 27 09|09 37 59 78", "21 40 52 36 18 19 47 59",
       "24 12 30 52 37 19|19 48 77", "12 40 62 47 28 27 48 79",
       "47 15 12 40 72 66 29|29 58 99", "36 14 21 50 73 57 19|19 48 89", "46 16 03 30 71 75 38 09 28 79",
       "55 25 12 40 72 55 19 07 38 69", "44 24 21 50 71 55 27 18 47 69", "35 23 40 61 55 19|19 39 78",
       "56 26 13 30 61 64 37 19|19 49 88", "34 23 31 60 62 45 18 08 37 58",
       "45 15 03 20 60 73 57 29|29 58 99", "36 05 12 50 72 66 39 08 28 69 98",
       "55 35 13 30 61 55 39|39 58 89", "34 14 11 40 61 46 28 39 79", "46 25 21 50 62 47 39|39 59 88",
       "56 16 03 30 72 67 39 18 47 79", "44 23 31 60 63 37 09|09 39 68"},
      {"10 80|80 44|44 75 77 49 08", "21 50 61 34|34 55 57 29 07", "12 30 51 33|33 64 67 39 19 07",
       "20 60|60 33|33 54 56 38 09", "11 40 61 43 34 54 66 48 19", "22 41 60 62 35|35 56 48 19 18",
       "10 41 60|60 24|24 63 86 59 17", "30 61 53 34 55 67 49 28 37", "21 60 72 44|44 75 68 29 08",
       "13 21 50 72 45|45 76 78 49 28",
       "22 11 40 62 34|34 65 67 39 17 26", "31 60 71 44|44 55 47 29 08", "00 40 70|70 33|33 55 57 29",
       "12 50 62 24 23 54 67 39 08", "20 51 43|43 55 48 19"},
      {"20 14 25 54 70|70 55 49", "10 13 34 62 70|70 64 59", "50 33 16|16 45 74|74 67 69",
       "40 24 06|06 35 65|63 56 49", "30 14|14 44 72|71 55 39", "60 34 06|06 56 96|62 55 49",
       "20 23 15|15 44 63|60 64 69", "40 15|15 55|55 49", "50 26|26 76|64 58 59",
       "10 04 26 55 61|61 65 79", "70 32 05|05 45 95|70 65 59", "59 54 60|60 33 06|06 46 95",
       "30 23 05|05 34 54|52 56 59", "20 15|15 85|51 59", "40 23 15 36 65 73|73 66 59",
       "40 24 09|17 45 65 69", "20 14 35 63|71 55 29", "30 15|15 44 64|64 67 79",
       "10 16|16 96|53 59", "20 16|16 45 75|75 79", "30 14 06|06 35 55|55 58 69", "10 17|16 66|66 69",
       "50 23 07|07 35 55|55 49", "30 15 26 55 63|63 56 59", "40 14|14 44 63|63 46 29",
       "50 14 05 35 75|54 49", "60 23 15 45 62 60|60 55 49", "20 13 24 53|51 56 59",
       "30 06|06 36 85|44 49", "40 25 17|17 46 55|55 57 69",
       "40 24 08|08 37 56|64 57 59", "30 14 07|07 27 46|54 47 49", "20 17|17 57|64 59",
       "50 24 07 28 56 64|64 57 69", "30 13 06|06 46|53 56 49", "40 23 05|05 25 44|44 37 29",
       "20 04 15 44 51|51 45 39", "30 15 08|08 36 55|55 58 79"},
      {"90 50 31 33 55 57 39 08", "80 41 32 44 56 38 09", "30 23|23 54 66 48 19|30 60 90",
       "31 24|24 44 56 48 29 07|41 70 90", "20 14|14 43 65 58 29 18|20 51 90", "70 30|30 34 56 48 19",
       "32 34 56 58 29 17|32 61 90", "21 13|13 53 76 59 18|50 90", "90 31|31 24|24 55 58 29 07 26",
       "40 32 44 46 28 09|41 91", "70 20|20 15|15 34 64 77 49 19", "22 25|25 55 67 49 28|11 50 90",
       "90 50 33 45 47 28 08", "50 33 35 47 38 09|50 91", "80 40 22 43 75 68 19", "40 24|24 54 56 38 08|40 70",
       "06 17 29|29 34 31|31 90", "05 27 38|38 41|41 70 90", "16 28 39 44 41|41 90",
       "07 29 37 32|32 61 90", "09 28 36 22|22 50 90", "09 28 35 32|32 60 91", "08 29 47 44 32|32 90",
       "18 39 46 33 41 90", "90 40 13 45 77 49 08", "80 31 14|14 54 76 48 09", "70 21 24 55 67 39 07",
       "41 24|24 54 57 29|50 90", "30 14 35 57 39 17|40 61 91", "20 23|23 45 47 19|21 70",
       "31 33 55 48 19 07|31 60 90", "60 32 24|24 65 78 49 27 36"},
      {"70 32 16 29 58 66 45 27 19", "50 23 17 39 77 75 45 38", "60 33 17 28 57 55 36 39",
       "40 14 18 49 87 74 46 49", "80 41 15 18 39 68 66 36 07", "30 14 17 39 67 55 27",
       "61 50 23 17 39 68 65 35 17", "50 25 28 49 67 56 37 48 87", "40 15 19|19 37 56 67 49",
       "50 24 18 39 57 46 48", "70 33 07 19 47 55 36 28", "40 14 18 39 57 45 27 48 77",
       "60 22 06 29 68 75 45 28 39", "50 21 05 18 59 86 74 44 26 49", "71 40 13 17 49 78 75 44 16",
       "60 22 05 28 69 86 53 25 28", "80 31 04 18 49 77 64 25"},
      {"02 21 50|50 45 39|15 45 84", "11 20 41 70|70 44 29|14 74", "13 11|11 40 70|70 55 59|26 85",
       "10 60|60 55 49|05 45 94", "01 31 60|60 54 59|59 36 25|25 84", "12 20|20 41 70|70 45 29",
       "03 11 40 61|61 55 49", "20 70|70 64 49|49 35|35 94", "10 31 60|60 34 19|04 34 73",
       "11 50|50 56 59|26 96", "03 10|10 80|80 55 49|25 85", "21 40 61 80|80 45 39|26 66",
       "21 50|50 45 49|05 45 94", "12 31 50|50 44 39|15 84", "22 40|40 45 49|14 54 93",
       "10 51|51 45 29|29 25|25 74", "12 30 51 45 29|05 44 95", "31 50|50 55 59|05 95",
       "30 50|50 59|15 94", "20 41 44 39|05 94", "31 50 55 49|06 35 94", "22 40|40 44 39|14 84",
       "11 40|40 46 29 17 45 84", "02 30 51 46 39 27 45 94", "11 50 62 56 39", "12 40 62 55 29|35 75",
       "00 40 80|80 65 59", "20 60|60 49|06 46 95", "10 50|50 46 49|49 26 05|05 45 94",
       "14 21|21 70|70 45 39|25 75", "03 22 50|50 45 49|25 55 84",
       "30 40 45 39|04 44 93", "31 40|40 45 49|05 94", "30 41 45 39|14 44 94", "20 31 35 39|04 93",
       "21 40 53 47 29|05 45 95", "20 12 33 61 60|60 44 39|15 75", "31 50|50 44 29|14 54 93",
       "11 30|30 35 39|05 45 95", "01 30 41 45 39|15 94", "20 50|50 45 39|06 45 95",
       "22 10 31 60|60 45 39|05 84", "10 41|41 46 49|49 26|26 95", "00 30 51|51 55 49|24 54 94"},
      {"80 41 22 34 56 48 29 17 44 90", "60 30 22 45 57 39 17 35 72 90", "20 23 55 68 39 17 44 70",
       "61 40 21 34 67 59 28 36 63 61", "40 21 23 44 63 61 40|44 26 28 49 68 66 44",
       "72 50 21 33 66 69 29 17 45 83", "34 12 30 61 53 26 18 49 77 55 34", "50 31 44 57 39 28 45 71 60",
       "70 31 23 55 77 59 19 16 53 81", "10 13 45 67 49 27 45 72 70",
       "10 33 56 49 37 53 80", "20 34 57 39 27 54 90", "22 40 62 44 17 39 67 45 33",
       "70 41 33 55 48 19 07 35 72 91", "40 12 34 77 59 17 34 72 50", "50 32 45 57 29 17 54 80 60",
       "61 30 13 56 69 39 26 53 61", "30 22 44 58 39 28 44 62 50 30",
       "50 21 23 54 77 59 28 35 63 50", "71 40 12 24 55 68 39 27 44 71", "40 21 33 52 40|43 15 18 49 77 65 43",
       "70 30 12 35 57 49 28 45 90", "61 30 12 45 58 39 27 44 61 81", "50 22 34 47 29 17 44 71 50",
       "34 22 40 62 44 34|34 65 77 49 17 15 34", "44 12 30 71 63 24|24 74 87 59 18 06 24",
       "23 31 60 72 44|44 86 68 29 06 24 23", "21 50 72 44|44 76 58 29 17 25 21",
       "54 22 30 62 54 15 07 39 88 85 54"},
      {"61 30 12 24 53 61|61 55 49", "34 12 30 61 63 34|34 37 39", "44 13 11 40 72 54 34|44 46 29",
       "70 31 13 34 62 70|70 55 38 19 07", "52 30 12 24 52|52 56 69", "63 34 12 30 61 64 47 19",
       "60 20 02 24 62|61 66 59 28 36 75", "50 21 13 33 51|51 44 29", "72 50 21 24 54 72|72 76 79",
       "43 22 30 61 53 35 27 29", "80 40 12 23 62|62 45 39", "71 30 03 25 63 71|71 66 49 18",
       "54 23 21 50 72 64 46 39", "60 31 23 44 62|62 57 39 18 47 85",
       "72 60 31 23 45 57 39 18", "53 61 40 22 34 46 38 19", "44 63 61 40 22 34 47 39",
       "62 50 21 23 53 61|33 45 47 29", "43 72 60 21 13 35 37 29", "54 72 50 22 24 46 49",
       "61 30 12 33 62|52 55 48 29 18", "39 34 32 50 72 54 34", "29 24 22 40 71 63 34",
       "44 64 72 50 32 35 39", "34 63 61 40 22 25 38 59", "45 73 61 30 13 26 49", "54 73 60 31 24 37 29",
       "24 53 61 40 22 35 38 19", "62 40 13 25 53 61|61 65 78 89", "71 30 03 15 54 71|71 75 79",
       "61 40 22 34 53 61|44 56 48 29", "60 31 22 43 61 60|60 44 27 09", "51 30 12 23 51|51 46 39 28 36 64",
       "62 50 22 24 53 62|62 55 49 68",
       "34 63 71 50 22 35 39", "44 73 60 31 24 36 49", "35 64 71 40 22 25 39 58", "53 71 40 12 34 56 39 28",
       "43 72 50 21 34 47 29 18", "62 60 31 13 43 62|33 55 47 29", "44 62 50 21 23 45 48 29",
       "34 63 71 50 22 25 28 49 68", "44 73 60 31 24 27 39", "60 31 13 34 62 60|53 45 37 19",
       "71 40 12 24 53 71|71 54 47 29 08", "61 30 12 24 43 61|61 44 46 29", "33 62 50 21 13 26 28 19"},
  }};
  return forms;
}

const std::array<FormList, 10>& SquareDigits() {
  static const std::array<FormList, 10> forms = {{
      {"10 70|70 79|79 19|19 10", "10 19|19 79|79 70|70 20"},
      {"50 59", "50 59", "50 59", "50 59", "30 50|50 59", "32 50|50 59|29 89"},
      {"10 70|70 74|74 14|14 19|19 79", "10 70|70 75|75 15|15 19|19 89"},
      {"10 70|70 79|79 19|14 74", "10 70|70 74|24 74|74 79|79 19", "10 70|70 79|79 19|35 75"},
      {"10 14|14 74|70 79", "10 15|15 75|71 79"},
      {"70 10|10 14|14 74|74 79|79 19", "80 10|10 15|15 75|75 79|79 19"},
      {"70 10|10 19|19 79|79 74|74 14", "10 19|19 79|79 75|75 15", "60 10|10 19|19 79|79 75|75 15"},
      {"10 70|70 79", "13 10|10 70|70 79", "14 10|10 70|70 79", "10 70|70 79|45 95"},
      {"10 70|70 79|79 19|19 10|14 74", "10 70|70 79|79 19|19 10|15 75"},
      {"74 14|14 10|10 70|70 79|79 19", "74 14|14 10|10 70|70 79", "75 15|15 10|10 70|70 79|79 19"},
  }};
  return forms;
}

const FormList& Currencies() {
  static const FormList forms = {
      "72 41 13 45 77 48 17|40 49", "72 41 13 45 77 48 17|30 39|50 59", "72 41 22 45 67 48 17|60 29",
      "81 50 23 26 59 88|04 64|06 66", "81 50 23 26 59 88|05 75", "71 50 32 36 19|19 48 89|15 65",
      "72 50 32 37 19 08 28 59 88|14 64", "10 44|80 44|44 49|15 75|17 77",
      "10 80|12 82|20 51 53 15|15 69"};
  return forms;
}

const FormList& LettersLikeDigits() {
  static const FormList forms = {
      "10 19|10 51 62 34|34 76 68 19", "19 10|00 60 72 34|34 86 78 09", "20 29|11 50 72 44|44 77 59 18",
      "10 19|10 61 84 77 19", "20 29|00 51 84 68 09", "81 40 13 17 49 87 85|55 95",
      "71 40 13 17 48 75|45 85|85 89", "70 31 05 28 66|35 75|75 79", "40 13 17 49 77 73 40|56 99",
      "40 12 16 48 76 72 40|45 67 99", "81 50 21 23 55 77 59 18", "72 60 21 13 44 76 68 39 07",
      "10 80|80 19|19 89", "00 90|90 09|09 99", "10 80|80 19|19 89|25 75", "60 67 49 17|20 90",
      "70 77 49 16", "10 16 39 69 86 80", "10 17 49 77 70|70 79"};
  return forms;
}
// clang-format on

// A quick hand rounds a form's corners. In a 4 or a 7 it may also keep the pen down between
// strokes.
std::string Hurried(std::string_view form, bool may_drag, float haste, Random& habit) {
  std::string hurried;
  for (size_t i = 0; i < form.size(); ++i) {
    const bool corner = form[i] == '|' && form.substr(i - 2, 2) == form.substr(i + 1, 2);
    if (corner && habit.Chance(haste)) {
      i += 2;
    } else {
      hurried += form[i] == '|' && !corner && may_drag && habit.Chance(haste / 2) ? ' ' : form[i];
    }
  }
  return hurried;
}

Path WriteAny(const FormList& forms, Random& random) {
  return PathOf(WriteForm(forms[random.Below(forms.size())], random));
}

// A quick point is a short tick or a tiny ring.
Path Dot(float y, bool quick, Random& random) {
  const Point at(0, y);
  if (!quick)
    return Polyline({at, at + Point{random.PlusMinus(0.07F), random.PlusMinus(0.04F)}}, 0);
  if (random.Chance(0.12F)) {
    return Arc(at, {random.Between(0.03F, 0.07F), random.Between(0.025F, 0.06F)}, 0, 1, 0);
  }
  const Point half = std::polar(random.Between(0.035F, 0.09F), random.PlusMinus(1.6F));
  const Point level(half.real(), 0.8F * half.imag());
  return Polyline({at - level, at + level}, 0);
}

// The pen lands a little early or late, and lifts so too.
void VaryEnds(Glyph& glyph, Random& random) {
  for (Stroke* const stroke : {&glyph.front(), &glyph.back()}) {
    if (stroke->size() < 9 || !random.Chance(0.4F)) continue;
    const bool first = stroke == &glyph.front() && (glyph.size() > 1 || random.Chance(0.5F));
    if (first) std::ranges::reverse(*stroke);
    if (random.Chance(0.5F)) {
      stroke->resize(stroke->size() - 1 - random.Below(2));
    } else {
      const Point step = stroke->back() - stroke->rbegin()[1];
      stroke->push_back(stroke->back() + std::polar(random.Between(0.05F, 0.2F),
                                                    std::arg(step) + random.PlusMinus(0.5F)));
    }
    if (first) std::ranges::reverse(*stroke);
  }
}

Path Bracket(float side, Random& random) {
  const float bow = side * random.Between(0.16F, 0.38F);
  const float top = random.Between(-0.25F, 0.02F);
  const float bottom = random.Between(1.02F, 1.3F);
  const auto at = [&](float x, float share) { return Point(x, std::lerp(top, bottom, share)); };
  if (random.Chance(0.1F)) return Polyline({at(bow, 0), at(0, 0), at(0, 1), at(bow, 1)}, 0);
  return Curve(
      {at(bow, 0), at(0.28F * bow, 0.22F), at(0, 0.5F), at(0.28F * bow, 0.78F), at(bow, 1)}, 0);
}

// A form that is drawn at another height, and keeps its proportions.
Path Placed(const char* form, float top, float side, Random& random) {
  Path path = PathOf(WriteForm(form, random));
  const Bounds bounds = BoundsOf(path);
  Enlarge(path, side / std::max(bounds.width(), bounds.height()));
  Shift(path, {0, top});
  return path;
}

}  // namespace

Path DrawnDigit(size_t digit, uint64_t choice, Random& random) {
  const FormList& quick = QuickDigits().at(digit);
  const std::span<const char* const> usual = DigitForms(digit);
  const size_t index = choice % (quick.size() + usual.size());
  Random habit{choice};
  const float haste = habit.Chance(0.4F) ? 0.6F : 0;
  const std::string form =
      Hurried(index < quick.size() ? quick[index] : usual[index - quick.size()],
              digit == 4 || digit == 7, haste, habit);
  Glyph glyph = WriteForm(form, random, random.Between(0.8F, 1.25F));
  VaryEnds(glyph, random);
  Path path = PathOf(glyph);
  Slant(path, -0.1F);  // Forms lean that much on average, and each line has a slant of its own.
  return path;
}

Path SquareDigit(size_t digit, Random& random) {
  const FormList& forms = SquareDigits().at(digit);
  return PathOf(WriteForm(forms[random.Below(forms.size())], random, /*looseness=*/0.4F));
}

Path SegmentDigit(size_t digit, float gap, uint64_t choice, bool lit) {
  // The bars are lettered clockwise from the top, and g is the middle one.
  static constexpr std::array<std::array<std::string_view, 2>, 10> kBars = {{
      {"abcdef", "abcdef"},
      {"bc", "bc"},
      {"abdeg", "abdeg"},
      {"abcdg", "abcdg"},
      {"bcfg", "bcfg"},
      {"acdfg", "acdfg"},
      {"acdefg", "cdefg"},
      {"abc", "abcf"},
      {"abcdefg", "abcdefg"},
      {"abcdfg", "abcfg"},
  }};
  static constexpr std::array<Point, 7> kCorners = {
      {{0, 0}, {0.5, 0}, {0.5, 0.5}, {0.5, 1}, {0, 1}, {0, 0.5}, {0, 0}}};
  Path path;
  for (int bar = 0; bar < 7; ++bar) {
    const bool on = kBars.at(digit)[choice % 4 == 0 ? 1 : 0].find(static_cast<char>('a' + bar)) !=
                    std::string_view::npos;
    if (on != lit) continue;
    const Point from = kCorners[bar == 6 ? 5 : bar];
    const Point to = kCorners[bar == 6 ? 2 : bar + 1];
    const Point inset = (to - from) * 2.0F * gap;
    Append(path, Polyline({from + inset, to - inset}, 0));
  }
  return path;
}

Path DrawnCross(Random& random) {
  static const FormList forms = {"00 89|80 09", "10 79|80 09", "00 99|71 18", "10 34 89|80 55 09",
                                 "01 88|70 19"};
  return WriteAny(forms, random);
}

Path DrawnCurrency(Random& random) { return WriteAny(Currencies(), random); }

Path DrawnLetter(bool like_a_digit, Random& random) {
  return like_a_digit ? WriteAny(LettersLikeDigits(), random) : PathOf(StyledLetter(random));
}

Path DrawnMark(char32_t mark, Random& random) {
  switch (mark) {
    case U'.':
      if (random.Chance(0.1F)) return Dot(random.Between(0.5F, 0.8F), /*quick=*/false, random);
      return Dot(random.Between(0.8F, 1.12F), random.Chance(0.4F), random);
    case U',': {
      const Point top(0, random.Between(0.8F, 1.0F));
      const Point tail = std::polar(random.Between(0.27F, 0.55F), random.Between(1.5F, 2.3F));
      return Curve({top, top + tail * Point(0.5F, -random.Between(0, 0.25F)), top + tail}, 0);
    }
    case U'-': {
      const Point start(0, random.Between(0.4F, 0.72F));
      const Point along = std::polar(random.Between(0.3F, 0.8F), random.Between(-0.22F, 0.1F));
      return Curve({start, start + along * Point(0.5F, random.PlusMinus(0.07F)), start + along}, 0);
    }
    case U'/': {
      const Point top(0, random.Between(-0.4F, -0.08F));
      const float height = random.Between(1.12F, 1.45F) - top.imag();
      const Point along(-height * random.Between(0.2F, 0.6F), height);
      return Curve({top, top + along * Point(0.5F, random.PlusMinus(0.03F)), top + along}, 0);
    }
    case U':': {
      Path path = Dot(random.Between(0.2F, 0.45F), /*quick=*/false, random);
      Append(path, Dot(random.Between(0.72F, 0.98F), /*quick=*/false, random));
      return path;
    }
    default:
      return Bracket(mark == U'(' ? 1 : -1, random);
  }
}

Path DrawnSign(Random& random) {
  static const FormList small = {"03 93|06 96",       "04 93|07 86",      "03 93|06 96",
                                 "40 49|04 94",       "04 93|08 97",      "06 35 93|08 47 95",
                                 "40 49|12 87|17 82", "05 23 46 63 86 94"};
  static const FormList large = {"30 29|70 69|03 93|06 96", "80 19|21 12 23 32 21|77 68 79 88 77",
                                 "80 19|11 22|77 88", "70 29|14 94|06 86", "50 19|90 59|05 95"};
  if (random.Chance(0.1F)) return Placed("51 43", random.Between(-0.2F, 0), 0.3F, random);
  if (random.Chance(0.35F)) return WriteAny(large, random);
  const float top = random.Between(0.2F, 0.55F);
  const float side = random.Between(0.45F, 0.8F);
  return Placed(small[random.Below(small.size())], top, side, random);
}

}  // namespace inkling::datasets

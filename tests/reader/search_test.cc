#include "reader/lines/choice.h"

#include <map>

#include "api/label.h"
#include "base/random.h"
#include "reader/lines/field_reading.h"
#include "reader/lines/strip_rows.h"
#include "tests/support/matchers.h"

namespace inkling::reader {
namespace {

using testing::ElementsAre;
using testing::FloatNear;

// Each symbol is sure and followed by a blank. A ? is a step of those probabilities.
std::vector<SearchStep> StepsFor(std::string_view text, const std::map<char, float>& doubt = {}) {
  std::vector<SearchStep> steps;
  for (const char symbol : text) {
    SearchStep& step =
        steps.emplace_back(symbol == '?' ? SearchStep{.blank = 1} : SearchStep::Of(symbol, 1));
    for (const auto& [each, probability] : symbol == '?' ? doubt : std::map<char, float>()) {
      (each == 'A' ? step.unexplained : step.symbols[kLiteralSymbols.find(each)]) = probability;
      step.blank -= probability;
    }
    steps.push_back({.blank = 1});
  }
  return steps;
}

Choice ChoiceFor(const std::vector<SearchStep>& steps, const Field& field = {},
                 int alternatives = 0) {
  return ChooseSpelling(steps, Must(Format::Of(field)), alternatives);
}

MATCHER_P3(Chose, literal, confidence, reason, "") {
  *result_listener << arg.spelling.literal << " at " << arg.confidence << ", "
                   << NameOf(arg.reason);
  return arg.spelling.literal == literal && std::abs(arg.confidence - confidence) < 0.005 &&
         arg.reason == reason;
}

TEST(SearchTest, ASpellingsProbabilityIsTheSumOfItsPaths) {
  Random random{1};
  std::vector<SearchStep> steps(5);
  for (SearchStep& step : steps) {
    step.symbols[1] = random.Between(0, 0.5F);
    step.symbols[2] = random.Between(0, 0.4F);
    step.blank = 1 - step.symbols[1] - step.symbols[2];
  }
  std::map<std::string, double> all;
  for (int path = 0; path < 243; ++path) {
    std::string literal;
    double product = 1;
    for (int rest = path, last = 0; const SearchStep& step : steps) {
      const int symbol = std::exchange(rest, rest / 3) % 3;
      product *= symbol == 0 ? step.blank : step.symbols[symbol];
      if (symbol != std::exchange(last, symbol) && symbol != 0)
        literal += static_cast<char>('0' + symbol);
    }
    all[literal] += product;
  }
  const std::vector<Spelling> spellings = LikeliestSpellings(steps, 32);
  ASSERT_GT(spellings.size(), 10);
  EXPECT_EQ(spellings[0].literal,
            std::ranges::max_element(all, {}, [](const auto& each) { return each.second; })->first);
  for (const Spelling& each : spellings)
    EXPECT_NEAR(each.probability, all[each.literal], 1e-4) << each.literal;
}

TEST(SearchTest, ALongLineKeepsItsSymbolsAndTheirSteps) {
  std::vector<SearchStep> steps;
  for (int i = 0; i < 5000; ++i) {
    steps.push_back(SearchStep::Of('7', 0.9F));
    steps.push_back(SearchStep::Of('.', 0.9F));
  }
  const Spelling best = LikeliestSpellings(steps, 1).front();
  EXPECT_EQ(best.literal.size(), steps.size());
  EXPECT_EQ(best.steps.back(), steps.size() - 1);
}

TEST(ChoiceTest, TheConfidenceCoversMarksAndUnexplainedInk) {
  EXPECT_THAT(ChoiceFor(StepsFor("80?60", {{'.', 0.19F}})), Chose("8060", 0.81, Reason::kNone));
  EXPECT_THAT(ChoiceFor(StepsFor("80?60", {{'A', 0.7F}})), Chose("8060", 0.3, Reason::kNone));
}

TEST(ChoiceTest, GivesTheNextBest) {
  const Choice choice = ChoiceFor(StepsFor("1?", {{'7', 0.6F}, {'1', 0.3F}, {'9', 0.1F}}), {}, 1);
  EXPECT_THAT(choice.alternatives, ElementsAre(testing::FieldsAre("11", FloatNear(0.3F, 1e-5F))));
}

TEST(ChoiceTest, GapsStandOnlyBetweenSymbols) {
  EXPECT_THAT(ChoiceFor(StepsFor("\n 1  2 \n\n3 ")), Chose("1 2\n3", 1, Reason::kNone));
}

TEST(ChoiceTest, ALengthIsMetButMakesNothingSure) {
  EXPECT_THAT(ChoiceFor(StepsFor("1?3", {{'2', 0.4F}}), {.length = 3}),
              Chose("123", 0.87, Reason::kNone));
  const Choice invented = ChoiceFor(StepsFor("13"), {.length = 3});
  EXPECT_EQ(invented.spelling.literal.size(), 3);
  EXPECT_LT(invented.confidence, 1e-6);
  EXPECT_THAT(ChoiceFor(StepsFor("1"), {.length = 9}), Chose("1", 1, Reason::kLength));
}

TEST(ChoiceTest, APatternSettlesDoubt) {
  const Field date{.pattern = R"(\d\d/\d\d)"};
  EXPECT_THAT(ChoiceFor(StepsFor("16?01", {{'1', 0.6F}, {'/', 0.4F}}), date),
              Chose("16/01", 0.87, Reason::kNone));
  EXPECT_THAT(ChoiceFor(StepsFor("16101"), date), Chose("16101", 1, Reason::kPattern));
}

TEST(ChoiceTest, AWrongCheckDigitThatIsClearStays) {
  const Field card{.check = CheckDigit::kLuhn};
  EXPECT_THAT(ChoiceFor(StepsFor("7992739871?", {{'8', 0.55F}, {'3', 0.45F}}), card),
              Chose("79927398713", 0.89, Reason::kNone));
  const Choice clear = ChoiceFor(StepsFor("7992739871?", {{'8', 0.99F}, {'3', 0.01F}}), card);
  EXPECT_EQ(clear.spelling.literal, "79927398718");
  EXPECT_EQ(clear.reason, Reason::kCheck);
}

TEST(FormatTest, CheckDigitsHoldForPublishedExamples) {
  for (auto [check, number] :
       {std::pair<CheckDigit, std::string>{CheckDigit::kLuhn, "4111 1111 1111 1111"},
        {CheckDigit::kEan, "978-0-306-40615-7"},
        {CheckDigit::kEan, "036000291452"},
        {CheckDigit::kMod97, "3214282912345698765432161182"}}) {
    EXPECT_TRUE(Holds(check, number)) << number;
    ++number[1];
    EXPECT_FALSE(Holds(check, number)) << number;
  }
  EXPECT_FALSE(Holds(CheckDigit::kLuhn, "0"));
}

TEST(FormatTest, RefusesPatternsThatAreBrokenOrHuge) {
  EXPECT_THAT(CheckPattern("(1"), FailsWith("missing )"));
  EXPECT_THAT(CheckPattern(std::string(513, '1')), FailsWith("limit of 512"));
  EXPECT_THAT(CheckPattern(R"(\pL{1000})"), FailsWith("too large"));
}

TEST(LabelTest, IsComparedAsItIsMeant) {
  EXPECT_EQ(CompareFor("1250", Compare::kAsLabelled), Compare::kDigits);
  EXPECT_EQ(CompareFor("12.50", Compare::kAsLabelled), Compare::kLiteral);
  EXPECT_EQ(Comparable("(0 12.50)\n-", Compare::kDigits), "01250");
  EXPECT_EQ(Comparable("0010\n000", Compare::kValue), "10\n0");
}

// The engines here give, for each step, its first column.
TEST(StripRowsTest, EveryStepComesOnceAndFarFromTheEdgeOfItsWindow) {
  namespace line = engine::line;
  StripRows rows;
  const std::vector widths = {1, 64, 65, 512, 513, 30, 2000};
  for (const int width : widths) {
    image::Plane strip(width, line::kHeight);
    for (int x = 0; x < width; ++x) strip[0][x] = 65 + x / line::kStepWidth % 190;
    rows.Add(strip);
  }
  StripRows::Outputs outputs;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const auto width = static_cast<size_t>(line::kWidths[i]);
    for (size_t row = 0; row < rows.rows(i).size(); row += width * line::kHeight) {
      for (size_t x = 0; x < width; x += line::kStepWidth) {
        outputs[i].insert(outputs[i].end(), line::kOutputs - 2, rows.rows(i)[row + x]);
        outputs[i].insert(outputs[i].end(), {static_cast<float>(x), static_cast<float>(width - x)});
      }
    }
  }
  const auto strips = rows.OutputsOfStrips(outputs);
  for (size_t i = 0; i < widths.size(); ++i) {
    ASSERT_EQ(strips[i].size(), (widths[i] + 3) / 4 * line::kOutputs);
    for (int step = 0; 4 * step < widths[i]; ++step) {
      const auto own = std::span(strips[i]).subspan(step * line::kOutputs, line::kOutputs);
      EXPECT_EQ(own[0], 65 + step % 190);
      EXPECT_GE(own[line::kOutputs - 2], std::min(4 * step, line::kReach));
      EXPECT_GE(own[line::kOutputs - 1], std::min(widths[i] - 4 * step, line::kReach));
    }
  }
}

TEST(FieldReadingTest, NoAlternativeIsSurerThanTheDigitGuessedForOtherInk) {
  namespace line = engine::line;
  std::vector<float> step(line::kOutputs, -20);
  step[line::kOther] = 0;
  step[8] = -3.0F;
  step[9] = -3.1F;
  const View view{{{image::Plane(line::kStepWidth, line::kHeight)}}};
  const Reading reading = Must(ReadField({&view, 1}, {&step, 1}, {}, {.alternatives = 1}));
  EXPECT_EQ(reading.literal, "8");
  ASSERT_EQ(reading.alternatives.size(), 1);
  EXPECT_EQ(reading.alternatives[0].literal, "9");
  EXPECT_LE(reading.alternatives[0].confidence, reading.confidence);
}

}  // namespace
}  // namespace inkling::reader

#include <numeric>

#include "engine/data/drawing.h"
#include "engine/train/trainer.h"
#include "tests/support/matchers.h"

namespace inkling {
namespace {

Recipe Short(int epochs) {
  Recipe recipe = Recipes().front();
  recipe.epochs = epochs;
  recipe.batch = 32;
  return recipe;
}

TEST(TrainingTest, LearnsDrawnDigits) {
  const Model model = Must(Train(Short(3), DrawDigits(1200, 1), {.threads = 2}));
  EXPECT_LT(std::stod(model.training.at("validation_error")), 0.1);
  EXPECT_EQ(model.training.at("validation_images"), "100");
  EXPECT_EQ(model.training.at("training_images"), "1100");
}

TEST(TrainingTest, TheSeedDecidesTheWeightsAndTheThreadsDoNot) {
  const LabelledTiles data = DrawDigits(100, 1);
  const auto weights = [&](uint64_t seed, int threads) {
    return Must(Train(Short(1), data, {.seed = seed, .threads = threads})).tensors;
  };
  EXPECT_TRUE(weights(1, 1) == weights(1, 3));
  EXPECT_FALSE(weights(1, 1) == weights(2, 1));
}

TEST(TrainingTest, RefusesSetsThatTeachNothing) {
  EXPECT_THAT(Train(Short(1), DrawDigits(5, 1), {}), FailsWith("at least 24 images"));
  LabelledTiles sevens = DrawDigits(50, 1);
  std::ranges::fill(sevens.labels, 7);
  EXPECT_THAT(Train(Short(1), sevens, {}), FailsWith("every image is labelled 7"));
}

TEST(TrainingTest, ADivergedRunGivesNoModel) {
  Recipe recipe = Short(2);
  recipe.peak_rate = 1e20F;
  EXPECT_THAT(Train(recipe, DrawDigits(100, 1), {}), FailsWith("diverged"));
}

TEST(DistortionTest, NoneLeavesTheTileAsItIs) {
  const std::vector<uint8_t> tile = DrawDigits(1, 1).tiles;
  std::vector<uint8_t> out(kTileBytes);
  Random random{1};
  Distort(TileAt(tile, 0), {}, random, TileAt(out, 0));
  EXPECT_EQ(out, tile);
}

TEST(DistortionTest, TheRecipesChangesTheTileAndKeepsItsInk) {
  const std::vector<uint8_t> tile = DrawDigits(1, 1).tiles;
  const auto ink = [](const auto& pixels) {
    return std::reduce(pixels.begin(), pixels.end(), 0.0);
  };
  std::vector<uint8_t> out(kTileBytes);
  Random random{1};
  for (int i = 0; i < 200; ++i) {
    Distort(TileAt(tile, 0), Recipes().front().distortion, random, TileAt(out, 0));
    ASSERT_NE(out, tile);
    ASSERT_THAT(ink(out) / ink(tile), testing::AllOf(testing::Gt(0.35), testing::Lt(2.5)));
  }
}

}  // namespace
}  // namespace inkling

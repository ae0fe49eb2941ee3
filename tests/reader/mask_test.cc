#include "image/mask.h"

#include <gmock/gmock.h>

#include "base/random.h"

namespace inkling::image {
namespace {

// The parameter is a width, around those at which a row needs another word.
class MaskTest : public testing::TestWithParam<int> {
 protected:
  MaskTest() {
    Random random{1};
    for (uint8_t& value : plane_.values) value = random.Below(256);
    std::fill_n(plane_[1], plane_.width, 255);
  }

  bool Inked(int x, int y, int least) const { return plane_.Has(x, y) && plane_[y][x] >= least; }

  Plane plane_{GetParam(), 5};
};

TEST_P(MaskTest, ItsRunsAreThoseOfThePlane) {
  for (const int least : {-1, 0, 100, 255, 256}) {
    const Mask mask(plane_, least);
    for (int y = 0; y < plane_.height; ++y) {
      std::vector<int> expected;
      for (int x = 0; x <= plane_.width; ++x) {
        if (Inked(x, y, least) != Inked(x - 1, y, least)) expected.push_back(x);
      }
      std::vector<int> found;
      mask.ForEachRun(y, [&](int first, int end) { found.insert(found.end(), {first, end}); });
      EXPECT_EQ(found, expected) << "from " << least << " in row " << y;
    }
  }
}

TEST_P(MaskTest, ItListsOnesAndChangesDownToTheRowBelowTheLast) {
  const Mask mask(plane_, 100);
  for (int y = 0; y <= plane_.height; ++y) {
    std::vector<bool> ones(plane_.width);
    std::vector<bool> changes(plane_.width);
    mask.ForEachOne(y, [&](int x) { ones.at(x) = true; });
    mask.ForEachChangeDown(y, [&](int x) { changes.at(x) = true; });
    for (int x = 0; x < plane_.width; ++x) {
      ASSERT_EQ(ones[x], Inked(x, y, 100));
      ASSERT_EQ(mask.At(x, y), ones[x]);
      ASSERT_EQ(changes[x], ones[x] != Inked(x, y - 1, 100));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Widths, MaskTest, testing::Values(1, 7, 63, 64, 65, 128, 200));

}  // namespace
}  // namespace inkling::image

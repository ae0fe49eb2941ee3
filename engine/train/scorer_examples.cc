#include "engine/train/scorer_examples.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "engine/base/arithmetic.h"
#include "engine/model/model.h"
#include "engine/picture/cuts.h"
#include "engine/picture/ink.h"
#include "engine/train/composer.h"

namespace inkling {
namespace {

constexpr size_t kExamplesPerTask = 512;
constexpr float kShareOfMiscutsKept = 0.25F;  // They are most of the candidates.
constexpr float kGoodMatch = 0.86F;
constexpr float kBadMatch = 0.74F;

// How much of the ink each symbol owns. Entry 0 is ink that none owns.
std::vector<float> SharesOf(const Blob& ink, const TextLine& line, const Composition& composition) {
  std::vector<float> shares(composition.classes.size() + 1);
  for (const Pixel pixel : ink.pixels) {
    const Box at = line.Outer({pixel.x, pixel.y, 1, 1});
    shares[composition.owners[at.y][at.x]] += pixel.value;
  }
  return shares;
}

// Nothing for a candidate that is neither clearly right nor clearly wrong.
std::optional<uint8_t> LabelOf(const std::vector<float>& own, const std::vector<float>& all,
                               const std::vector<uint8_t>& classes) {
  const float total = std::reduce(own.begin(), own.end());
  if (own[0] > 0.8F * total) return kStray;
  const auto best = static_cast<size_t>(std::max_element(own.begin() + 1, own.end()) - own.begin());
  for (size_t other = 1; other < own.size(); ++other) {
    if (other != best && own[other] > 0.6F * all[other]) return kMiscut;  // It has swallowed a dot.
  }
  const float match = std::min(own[best] / all[best], own[best] / (total - 0.7F * own[0]));
  if (match >= kGoodMatch) return classes[best - 1];
  return match < kBadMatch ? std::optional<uint8_t>(kMiscut) : std::nullopt;
}

void AddExamples(const Composition& composition, Random& random, LabelledTiles& examples) {
  const absl::StatusOr<std::vector<TextLine>> lines = LinesOf(InkOf(composition.grey));
  if (!lines.ok() || lines->size() != 1) return;
  const TextLine& line = lines->front();
  const CutLine cut(line, std::vector<bool>(line.blobs.size()));
  const std::vector<float> all = SharesOf(cut.InkOf({0, cut.pieces()}), line, composition);

  std::array<uint8_t, kTileBytes> tile{};
  for (const Candidate candidate : cut.Candidates()) {
    const std::optional<uint8_t> label =
        LabelOf(SharesOf(cut.InkOf(candidate), line, composition), all, composition.classes);
    // Whole blobs are scored first and on their own, so none of those is left out.
    if (!label ||
        (label == kMiscut && cut.BlobOf(candidate) < 0 && !random.Chance(kShareOfMiscutsKept)))
      continue;
    cut.Show(candidate, tile);
    examples.Add(tile, *label);
  }
}

}  // namespace

LabelledTiles ScorerExamples(const LabelledTiles& digits, size_t count, uint64_t seed,
                             ThreadPool& pool) {
  const size_t tasks = DivideRoundingUp(count, kExamplesPerTask);
  LabelledTiles all{std::vector<uint8_t>(tasks * kExamplesPerTask * kTileBytes),
                    std::vector<uint8_t>(tasks * kExamplesPerTask)};
  pool.ParallelFor(tasks, [&](size_t task) {
    Random random{seed, task};
    LabelledTiles part;
    while (part.size() < kExamplesPerTask)
      AddExamples(Compose(digits, {random.Next()}), random, part);
    std::copy_n(part.tiles.begin(), kExamplesPerTask * kTileBytes,
                &all.tiles[task * kExamplesPerTask * kTileBytes]);
    std::copy_n(part.labels.begin(), kExamplesPerTask, &all.labels[task * kExamplesPerTask]);
  });
  return all;
}

}  // namespace inkling

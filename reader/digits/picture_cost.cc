#include "reader/digits/picture_cost.h"

#include <algorithm>

#include "image/decoding/pages.h"
#include "reader/digits/cuts.h"
#include "reader/ink/cutouts.h"

namespace inkling::reader {
namespace {

// The memory is for the worst ink, such as a dot on every other pixel. The time is for usual ink.
constexpr size_t kLibraryBytes = size_t{1} << 20;
constexpr size_t kBytesOfABatchOfTiles = size_t{1} << 20;
constexpr size_t kInkBytesOfAPixel = 56;
constexpr size_t kCuttingBytesOfAPixel = 320;  // Small writing is enlarged four times each way.
constexpr size_t kMostCuttingBytes = size_t{32} << 20;
constexpr size_t kLeastPixelsOfAPiece = 8;
constexpr size_t kBytesOfAPiece = 2048;     // Its candidates and their scores.
constexpr size_t kPathBytesOfADigit = 256;  // At each piece, for each digit of a given length.
constexpr size_t kBytesOfASymbol = 1024;
constexpr size_t kNanosecondsOfAField = 150'000;
constexpr size_t kNanosecondsOfAPixel = 15;

size_t MostPiecesIn(size_t pixels) {
  return std::min(kMaxPieces, pixels / kLeastPixelsOfAPiece + 1);
}

size_t BytesToRead(size_t pixels, int length) {
  return std::max(pixels * kInkBytesOfAPixel,
                  std::min(kMostCuttingBytes, pixels * kCuttingBytesOfAPixel)) +
         MostPiecesIn(pixels) * (kBytesOfAPiece + (length > 1 ? length * kPathBytesOfADigit : 0));
}

}  // namespace

absl::Status CountSymbols(const Reading& reading, size_t& count) {
  count += reading.digits.size() + reading.marks.size();
  if (count <= kMaxSymbolsOfAPicture) return absl::OkStatus();
  return InvalidArgument("its digits and marks are over the limit of {}", kMaxSymbolsOfAPicture);
}

PictureCost CostOfReading(std::span<const image::PageHeader> pages, std::span<const Field> fields) {
  return CostOfFields(pages, fields, [](image::Size size, const Field& field) {
    return FieldCost{kBytesOfABatchOfTiles + BytesToRead(size.pixels(), field.length),
                     MostPiecesIn(size.pixels())};
  });
}

// One page of one pass is in memory at a time, and one of its fields is read at a time.
PictureCost CostOfFields(std::span<const image::PageHeader> pages, std::span<const Field> fields,
                         absl::FunctionRef<FieldCost(image::Size, const Field&)> cost_of) {
  size_t page_bytes = 0;
  size_t symbols = 0;
  size_t nanoseconds = 0;
  for (const DecodingPass& pass : PassesOf(pages, fields)) {
    for (const image::PageHeader& page : pages) {
      const image::PageLayout layout = image::LayOut(page, pass.regions);
      const image::Cost decoder = page.cost(layout.shrink);
      const image::Cost cutouts = image::Pages::CostOf(layout);
      size_t field_bytes = 0;
      for (size_t i = 0; i < pass.fields.size(); ++i) {
        const image::Size size = layout.crops[i].square;
        if (size.pixels() == 0) continue;
        const FieldCost cost = cost_of(size, fields[pass.fields[i]]);
        field_bytes = std::max(field_bytes, cost.bytes);
        symbols += cost.symbols;
        nanoseconds += kNanosecondsOfAField + size.pixels() * kNanosecondsOfAPixel;
      }
      page_bytes = std::max(page_bytes, decoder.bytes + cutouts.bytes + field_bytes);
      nanoseconds += decoder.nanoseconds + cutouts.nanoseconds;
    }
  }
  return {kLibraryBytes + page_bytes + 2 * pages.size() * fields.size() * sizeof(Reading) +
              std::min(symbols, kMaxSymbolsOfAPicture + kMaxPieces) * kBytesOfASymbol,
          Duration(nanoseconds)};
}

}  // namespace inkling::reader

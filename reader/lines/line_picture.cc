#include "reader/lines/line_picture.h"

#include <algorithm>

#include "image/decoding/decoders.h"
#include "image/grey.h"
#include "reader/digits/picture_cost.h"

namespace inkling::reader {
namespace {

constexpr size_t kMaxPictureColumns = size_t{1} << 19;

// The memory is for the worst ink, and the time for usual ink.
constexpr size_t kFindingBytesOfAPixel = 56;
constexpr size_t kBytesOfAColumn = kWaitingBytesOfAPixel * engine::line::kHeight;
constexpr size_t kPaddingColumns = engine::line::kWidths[0];

}  // namespace

absl::StatusOr<PictureCost> EstimateLinePicture(std::string_view bytes,
                                                const std::vector<Field>& fields) {
  if (image::IsDecodedByAChild(bytes)) return kCostOfAChild;
  INKLING_ASSIGN_OR_RETURN(const auto pages, CheckedHeaders(bytes, fields));
  size_t all_columns = 0;
  PictureCost cost =
      CostOfFields(pages, WantedOf(fields), [&](image::Size size, const Field& /*field*/) {
        all_columns += MostColumnsOf(size.width, size.height) + kPaddingColumns;
        return FieldCost{.bytes = size.pixels() * kFindingBytesOfAPixel, .symbols = 0};
      });
  cost.bytes += std::min(all_columns, kMaxPictureColumns) * kBytesOfAColumn;
  return cost;
}

absl::StatusOr<LinePicture> LinePicture::Prepare(std::string_view bytes,
                                                 const std::vector<Field>& fields,
                                                 const image::StopCheck& stop) {
  INKLING_ASSIGN_OR_RETURN(const auto pages, CheckedHeaders(bytes, fields, stop));
  const std::vector<Field> wanted = WantedOf(fields);
  LinePicture picture;
  for (const Field& field : wanted) {
    INKLING_ASSIGN_OR_RETURN(picture.formats_.emplace_back(), Format::Of(field));
  }
  INKLING_RETURN_IF_ERROR(
      ForEachCutout(bytes, pages, wanted, stop, [&](size_t page, size_t field, const auto& cutout) {
        return picture.Add({page, field, cutout.status()}, cutout, stop);
      }));
  return picture;
}

absl::Status LinePicture::Add(Part part, const absl::StatusOr<image::Cutout>& cutout,
                              const image::StopCheck& stop) {
  if (cutout.ok()) {
    absl::StatusOr<std::vector<View>> views = ViewsOf(image::GreyOf(cutout->pixels), stop);
    INKLING_RETURN_IF_ERROR(stop.Check());
    part = {part.page,      part.field,
            views.status(), {cutout->pixels.width, cutout->pixels.height},
            cutout->region, std::move(views).value_or(std::vector<View>())};
  }
  for (const View& view : part.views) {
    for (const Strip& strip : view.lines) rows_.Add(strip.pixels);
  }
  parts_.push_back(std::move(part));
  if (rows_.bytes() <= kMaxPictureColumns * engine::line::kHeight) return absl::OkStatus();
  return InvalidArgument(
      "its lines, scaled to {} pixels high, are over the limit of {} pixels in length",
      engine::line::kHeight, kMaxPictureColumns);
}

absl::StatusOr<PictureResult> LinePicture::Finish(const StripRows::Outputs& outputs,
                                                  const LineSettings& settings) const {
  const std::vector<std::vector<float>> of_strips = rows_.OutputsOfStrips(outputs);
  std::span rest(of_strips);
  std::vector<Reading> readings(parts_.size());
  size_t symbols = 0;
  for (const Part& part : parts_) {
    Reading reading{.status = part.status};
    if (part.status.ok()) {
      INKLING_ASSIGN_OR_RETURN(reading,
                               ReadField(part.views, rest, formats_[part.field], settings));
      PlaceBoxes(part.size, part.region, reading);
    }
    for (const View& view : part.views) rest = rest.subspan(view.lines.size());
    if (const absl::Status within = CountSymbols(reading, symbols); !within.ok()) {
      return absl::StatusOr<PictureResult>(absl::in_place, within);
    }
    reading.page = part.page;
    reading.field = part.field;
    readings.at(part.page * formats_.size() + part.field) = std::move(reading);
  }
  return absl::StatusOr<PictureResult>(absl::in_place, std::move(readings));
}

}  // namespace inkling::reader

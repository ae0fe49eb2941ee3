// A picture on its way through a line reader. It is prepared, its rows are computed, and it is
// finished, so no thread need wait for the network. docs/line-readers.md explains the steps.
#pragma once

#include "reader/digits/picture_reader.h"
#include "reader/ink/cutouts.h"
#include "reader/lines/field_reading.h"
#include "reader/lines/strip_rows.h"

namespace inkling::reader {

// A picture that waits for the network holds so many bytes for each of its rows': its strips, the
// rows, and two copies of their outputs.
inline constexpr size_t kWaitingBytesOfAPixel = 5;

// What preparing and waiting would take, from the file's headers alone. Finishing takes up to 400
// bytes for each column of the longest field, and the readings.
absl::StatusOr<PictureCost> EstimateLinePicture(std::string_view bytes,
                                                const std::vector<Field>& fields);

class LinePicture {
 public:
  // No fields means the whole page. Unless the check has stopped it, an error is the picture's
  // fault.
  static absl::StatusOr<LinePicture> Prepare(std::string_view bytes,
                                             const std::vector<Field>& fields,
                                             const image::StopCheck& stop = {});

  const StripRows& rows() const { return rows_; }

  // Each field of each page, page by page. The outer error is the model's.
  absl::StatusOr<PictureResult> Finish(const StripRows::Outputs& outputs,
                                       const LineSettings& settings) const;

 private:
  struct Part {
    size_t page;
    size_t field;
    absl::Status status;
    image::Size size{};
    Box region{};
    std::vector<View> views{};
  };

  absl::Status Add(Part part, const absl::StatusOr<image::Cutout>& cutout,
                   const image::StopCheck& stop);

  std::vector<Format> formats_;
  std::vector<Part> parts_;
  StripRows rows_;
};

}  // namespace inkling::reader

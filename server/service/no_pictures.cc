// Stands in where the build has no engine/picture library.
#include "engine/picture/reader.h"

namespace inkling {

absl::StatusOr<PictureResult> ReadPicture(std::string_view, const std::vector<Field>&,
                                          const ReadingModel&) {
  return Unimplemented("this build reads no pictures");
}

}  // namespace inkling

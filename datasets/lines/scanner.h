#pragma once

#include "datasets/lines/canvas.h"

namespace inkling::datasets {

// What a scanner, a fax or a phone makes of a sheet: uneven light, blur, noise and coarse pixels.
// They are kept to what leaves the writing legible, which has this height and darkness. A
// `poor` picture is far blurrier, and often coarse.
image::Plane Scan(Canvas sheet, float digit_height, float darkness, bool poor, Random& random);

}  // namespace inkling::datasets

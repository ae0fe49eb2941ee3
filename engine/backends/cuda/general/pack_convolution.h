// Turns a convolution into the tables and the weights that convolve.cuh reads.
#pragma once

#include <optional>

#include "base/status.h"
#include "engine/backends/cuda/general/program.h"
#include "engine/graph/compiled_graph.h"

namespace inkling::engine::general {

// The input as it lies in memory, which need not be as the step sees it. A position may hold
// several of the step's, and a dense layer's channels may be spread over a map. Either way, the
// window's numbers come in the order of the step's terms.
struct StoredMap {
  Shape shape;
  Window window;
};

struct ConvolutionForm {
  StoredMap in;
  int step_channels = 0;  // The input's, as the step sees it.
  Shape out;              // After pooling, if it pools.
  Corners corners = Corners::kNone;
  bool may_split = false;
};

// A small dense layer is split: several warps each sum some of the terms into outputs of their own.
// With more than one part, the output is those parts side by side, each padded to whole units.
struct PackedConvolution {
  Operation operation;
  int parts = 1;
};

// Fails with UNIMPLEMENTED if the weights are too large or too small for float16.
absl::Status CheckFitsHalves(const step::Convolution& conv);

// Sets all that belongs to a convolution but its epilogue.
absl::StatusOr<PackedConvolution> PackConvolution(const step::Convolution& conv,
                                                  const ConvolutionForm& form, Blob& constants);

// Nothing, if the function needs an instruction of its own. Only a float16 result may be inexact.
std::optional<Epilogue> EpilogueOf(const Function& function, bool wide);

// Whether it never falls, so that it gives the same before a maximum as after it.
bool Rises(const Epilogue& epilogue);

}  // namespace inkling::engine::general

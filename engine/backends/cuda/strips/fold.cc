#include "engine/backends/cuda/strips/fold.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "engine/backends/cuda/general/pack_convolution.h"

namespace inkling::engine::strips {
namespace {

constexpr int kLeastColumns = 8;  // Fewer would be lost among the zeros between the strips.
constexpr int kMaxOutputs = kWarpgroups * kMaxTaskOutputs;

// The quotient is rounded down.
std::pair<int, int> QuotientAndRemainder(int value, int divisor) {
  const int remainder = (value % divisor + divisor) % divisor;
  return {(value - remainder) / divisor, remainder};
}

bool IsPlainConvolutionOf(const Step& step, const Operand& input, int columns) {
  const auto* const conv = std::get_if<step::Convolution>(&step.kind);
  return conv != nullptr && conv->groups == 1 &&
         (conv->activation.is_identity() || conv->activation.kind == FunctionKind::kRelu) &&
         std::ranges::count(step.inputs, input) == std::ssize(step.inputs) &&
         step.output.shape.width % columns == 0 &&
         step.output.shape.width * conv->window.x.stride == input.shape.width &&
         step.output.shape.width / columns * step.output.shape.channels <= kMaxOutputs;
}

// Whether all that a column of the first layer reads is among the 8 pixels that it gets of a row.
bool FitsPixels(const Step& step, int columns) {
  const Window& window = std::get<step::Convolution>(step.kind).window;
  const int positions = step.output.shape.width / columns;
  return step.inputs.size() == 1 && step.inputs[0].shape.channels == 1 &&
         window.y.stride % 2 == 0 &&
         (positions - 1) * window.x.stride + window.x.span() <= kPieceChannels;
}

// `place` says where the folded input has a channel of a position. It counts that position as a
// `Term` does, but in the rows and columns of the step's own input.
template <typename Place>
FoldedLayer FoldStep(const Step& step, int columns, Place place) {
  const auto& conv = std::get<step::Convolution>(step.kind);
  const Shape& in = step.inputs[0].shape;
  const Shape& out = step.output.shape;
  const int positions = out.width / columns;
  FoldedLayer layer{.in_rows = in.height,
                    .out_rows = out.height,
                    .row_stride = conv.window.y.stride,
                    .relu = !conv.activation.is_identity(),
                    .residual = step.inputs.size() > 1};
  for (int position = 0; position < positions; ++position) {
    layer.bias.insert(layer.bias.end(), conv.bias.begin(), conv.bias.end());
    for (int source = 0; std::cmp_less(source, conv.terms()); ++source) {
      const int tap = source / in.channels;
      Term term = place(conv.window.y.At(0, tap / conv.window.x.taps),
                        conv.window.x.At(position, tap % conv.window.x.taps), source % in.channels);
      const int channel = term.channel % kTermChannels;
      term.channel -= channel;
      std::vector<float>& weights = layer.weights[term];
      weights.resize(size_t{kTermChannels} * positions * out.channels);
      for (int output = 0; output < out.channels; ++output) {
        weights[(position * out.channels + output) * kTermChannels + channel] =
            conv.weight(source, output);
      }
    }
  }
  return layer;
}

FoldedLayer FoldFirst(const Step& step, int columns, int before) {
  FoldedLayer layer = FoldStep(step, columns, [&](int y, int x, int /*channel*/) {
    const auto [row, odd] = QuotientAndRemainder(y, 2);
    return Term{row, 0, odd * kPieceChannels + before + x};
  });
  layer.in_rows = DivideRoundingUp(layer.in_rows, 2);
  layer.row_stride /= 2;
  return layer;
}

FoldedLayer FoldLater(const Step& step, int columns) {
  const Shape& in = step.inputs[0].shape;
  return FoldStep(step, columns, [&](int y, int x, int channel) {
    const auto [column, position] = QuotientAndRemainder(x, in.width / columns);
    return Term{y, column, position * in.channels + channel};
  });
}

bool IsChainOfConvolutions(const CompiledGraph& graph) {
  if (graph.inputs.size() != 1 || graph.steps.empty() || graph.steps[0].inputs.empty())
    return false;
  const CompiledInput& input = graph.inputs[0];
  const Operand& last = graph.steps.back().output;
  if (!input.bytes || !input.activation.is_identity() || graph.outputs != std::vector{last.value} ||
      last.shape.height != 1 || last.shape.width < kLeastColumns) {
    return false;
  }
  Operand latest{input.value, graph.steps[0].inputs[0].shape};
  for (const Step& step : graph.steps) {
    if (!IsPlainConvolutionOf(step, latest, last.shape.width)) return false;
    latest = step.output;
  }
  return FitsPixels(graph.steps[0], last.shape.width);
}

}  // namespace

absl::StatusOr<FoldedNetwork> Fold(const CompiledGraph& graph) {
  if (!IsChainOfConvolutions(graph)) return Unimplemented("it is not a line reader's network");
  const Step& first = graph.steps[0];
  const Shape& strip = first.inputs[0].shape;
  const int columns = graph.steps.back().output.shape.width;
  const int before = std::get<step::Convolution>(first.kind).window.x.before;
  FoldedNetwork network{.pixels = {strip.height, strip.width, strip.width / columns, before,
                                   graph.inputs[0].scale, graph.inputs[0].offset},
                        .columns = columns};
  for (const Step& step : graph.steps) {
    INKLING_RETURN_IF_ERROR(general::CheckFitsHalves(std::get<step::Convolution>(step.kind)));
    network.layers.push_back(&step == &first ? FoldFirst(step, columns, before)
                                             : FoldLater(step, columns));
  }
  return network;
}

}  // namespace inkling::engine::strips

#include "engine/backends/cuda/general/pack_convolution.h"

#include <cuda_fp16.h>

#include <cmath>
#include <limits>

namespace inkling::engine::general {
namespace {

constexpr float kLargestHalf = 65504;
constexpr float kSmallestLayer = 0x1p-12F;  // Below that, float16 keeps too few of its digits.
constexpr size_t kMaxConstantBytes = size_t{1} << 30;

constexpr int kMaxSplitUnits = 2;
constexpr int kMaxSplitWarps = 16;
constexpr int kLeastPartChunks = 4;

constexpr int kChunkWeights = kChunkPieces * kPieceChannels * kUnitOutputs;

uint32_t OutsideBit(const WindowAxis& axis, int tap, int first_bit) {
  return axis.padded() ? 1U << (first_bit + tap) : 0;
}

// The bits of the taps that miss the input, for one output.
uint32_t OutsideBits(const WindowAxis& axis, int output, int side, int first_bit) {
  uint32_t bits = 0;
  for (int tap = 0; axis.padded() && tap < axis.taps; ++tap) {
    const int at = axis.At(output, tap);
    if (at < 0 || at >= side) bits |= OutsideBit(axis, tap, first_bit);
  }
  return bits;
}

class Packer {
 public:
  Packer(const step::Convolution& conv, const ConvolutionForm& form)
      : conv_(conv), form_(form), window_(form.in.window), in_(form.in.shape) {}

  absl::StatusOr<PackedConvolution> Pack(Blob& constants) {
    ChooseUnits();
    const int units = static_cast<int>(units_.size());
    int chunks = 1;
    for (const Unit& unit : units_) {
      chunks = std::max(chunks, DivideRoundingUp(static_cast<int>(unit.size()), kChunkPieces));
    }
    // A tile may reach past the last unit.
    const size_t weights = (static_cast<size_t>(chunks) * units + kMaxTileUnits) * kChunkWeights;
    if (constants.bytes().size() + weights * sizeof(__half) > kMaxConstantBytes) {
      return Unimplemented("its weights take more than {} bytes on a GPU", kMaxConstantBytes);
    }

    Operation op{.instruction = {.opcode = Opcode::kConvolve}, .windows = Windows()};
    op.instruction.convolve = {.weights = constants.Append(Weights(chunks, weights)),
                               .bias = constants.Append(Bias()),
                               .chunks = chunks,
                               .units = units,
                               .corners = form_.corners};
    for (const Unit& unit : std::span(units_).first(conv_.groups == 1 && parts_ == 1 ? 1 : units)) {
      for (const int piece : unit.pieces) op.terms.push_back(TermOf(piece));
      op.terms.resize(op.terms.size() + chunks * kChunkPieces - unit.size());
    }
    return PackedConvolution{std::move(op), parts_};
  }

 private:
  struct Unit {
    int first_output = 0;
    bool has_bias = true;
    std::vector<int> pieces;  // Those of the window that it reads, counted from tap to tap.

    size_t size() const { return pieces.size(); }
  };

  int outputs() const { return static_cast<int>(conv_.bias.size()); }
  int tap_pieces() const { return DivideRoundingUp(in_.channels, kPieceChannels); }
  int group_channels() const { return form_.step_channels / conv_.groups; }
  int GroupOf(int output) const { return output / (outputs() / conv_.groups); }

  // Which of the window's numbers, as the step counts them. -1 for padding.
  int NumberOf(int piece, int i) const {
    const int channel = piece % tap_pieces() * kPieceChannels + i;
    return channel < in_.channels ? piece / tap_pieces() * in_.channels + channel : -1;
  }

  float WeightOf(int number, int output) const {
    if (number < 0 || output >= outputs()) return 0;
    const int channel = number % form_.step_channels;
    if (channel / group_channels() != GroupOf(output)) return 0;
    const int tap = number / form_.step_channels;
    return conv_.weight(tap * group_channels() + channel % group_channels(), output);
  }

  // A unit reads only the pieces that hold channels of its outputs' groups.
  Unit UnitFrom(int first_output) const {
    const int first = GroupOf(first_output);
    const int last = GroupOf(std::min(first_output + kUnitOutputs, outputs()) - 1);
    Unit unit{.first_output = first_output};
    for (int piece = 0; piece < static_cast<int>(window_.taps()) * tap_pieces(); ++piece) {
      for (int i = 0; i < kPieceChannels && NumberOf(piece, i) >= 0; ++i) {
        const int group = NumberOf(piece, i) % form_.step_channels / group_channels();
        if (group < first || group > last) continue;
        unit.pieces.push_back(piece);
        break;
      }
    }
    return unit;
  }

  void ChooseUnits() {
    for (int first = 0; first < outputs(); first += kUnitOutputs) units_.push_back(UnitFrom(first));
    const int units = static_cast<int>(units_.size());
    if (!form_.may_split || conv_.groups > 1 || units > kMaxSplitUnits) return;

    const int pieces = static_cast<int>(units_.front().size());
    const int most = std::min(kMaxSplitWarps / units, pieces / kChunkPieces / kLeastPartChunks);
    if (most < 2) return;
    const int share = RoundUp(DivideRoundingUp(pieces, most), kChunkPieces);
    parts_ = DivideRoundingUp(pieces, share);
    const std::vector<Unit> whole = std::exchange(units_, {});
    for (int first = 0; first < pieces; first += share) {
      for (const Unit& unit : whole) {
        const std::span part =
            std::span(unit.pieces).subspan(first, std::min(share, pieces - first));
        units_.push_back({unit.first_output, first == 0, {part.begin(), part.end()}});
      }
    }
  }

  // A lane's 16 bytes are its part of the product's left side: a pair of terms for its two outputs,
  // and then the next pair.
  std::vector<__half> Weights(int chunks, size_t count) const {
    std::vector<__half> weights(count, __float2half(0));
    auto next = weights.begin();
    for (int chunk = 0; chunk < chunks; ++chunk) {
      for (const Unit& unit : units_) {
        for (int i = 0; i < kChunkWeights; ++i, ++next) {
          const int side = i / (kChunkWeights / 2);
          const int lane = i / 8 % kLanes;
          const size_t piece = chunk * kChunkPieces + lane % kChunkPieces;
          if (piece >= unit.size()) continue;
          const int output = unit.first_output + lane / kChunkPieces * 2 + i / 2 % 2;
          const int channel = side * 4 + i / 4 % 2 * 2 + i % 2;
          *next = __float2half(WeightOf(NumberOf(unit.pieces[piece], channel), output));
        }
      }
    }
    return weights;
  }

  std::vector<float> Bias() const {
    std::vector<float> bias;
    for (const Unit& unit : units_) {
      for (int output = unit.first_output; output < unit.first_output + kUnitOutputs; ++output) {
        bias.push_back(unit.has_bias && output < outputs() ? conv_.bias[output] : 0);
      }
    }
    bias.resize(bias.size() + size_t{kMaxTileUnits} * kUnitOutputs);
    return bias;
  }

  Term TermOf(int piece) const {
    const int y = piece / tap_pieces() / window_.x.taps;
    const int x = piece / tap_pieces() % window_.x.taps;
    return {
        y * window_.y.dilation * in_.width + x * window_.x.dilation, piece % tap_pieces(),
        Tap::kTerm | OutsideBit(window_.y, y, 0) | OutsideBit(window_.x, x, Tap::kMaxPaddedSide)};
  }

  std::vector<Tap> Windows() const {
    const int side = form_.corners == Corners::kSets ? 2 : 1;
    std::vector<Tap> windows;
    for (int position = 0; position < static_cast<int>(form_.out.positions()); ++position) {
      for (int corner = 0; corner < side * side; ++corner) {
        const int y = position / form_.out.width * side + corner / side;
        const int x = position % form_.out.width * side + corner % side;
        windows.push_back({window_.y.At(y, 0) * in_.width + window_.x.At(x, 0),
                           Tap::kPosition | OutsideBits(window_.y, y, in_.height, 0) |
                               OutsideBits(window_.x, x, in_.width, Tap::kMaxPaddedSide)});
      }
    }
    return windows;
  }

  const step::Convolution& conv_;
  const ConvolutionForm& form_;
  const Window& window_;
  const Shape& in_;
  std::vector<Unit> units_;
  int parts_ = 1;
};

}  // namespace

absl::Status CheckFitsHalves(const step::Convolution& conv) {
  float largest = 0;
  for (const float weight : conv.weights) largest = std::max(largest, std::abs(weight));
  if (largest > kLargestHalf || (largest > 0 && largest < kSmallestLayer)) {
    return Unimplemented("a layer's largest weight is {}, which does not suit float16", largest);
  }
  return absl::OkStatus();
}

absl::StatusOr<PackedConvolution> PackConvolution(const step::Convolution& conv,
                                                  const ConvolutionForm& form, Blob& constants) {
  INKLING_RETURN_IF_ERROR(CheckFitsHalves(conv));
  return Packer(conv, form).Pack(constants);
}

std::optional<Epilogue> EpilogueOf(const Function& function, bool wide) {
  using enum Epilogue::Curve;
  constexpr uint32_t kNoFloor = 0xfc00fc00;
  const auto [kind, alpha, beta] = function;
  const auto tanh = [&](float slope, float gain, float shift) -> std::optional<Epilogue> {
    if (wide) return std::nullopt;
    return Epilogue{kTanh,   function.kind == FunctionKind::kSilu, slope, gain, shift, 0, 0,
                    kNoFloor};
  };
  switch (kind) {
    case FunctionKind::kIdentity:
      return Epilogue{.floor = kNoFloor};
    case FunctionKind::kRelu:
      return Epilogue{.floor = 0};
    case FunctionKind::kLeakyRelu:
      return Epilogue{.curve = kLeaky, .slope = alpha, .floor = kNoFloor};
    case FunctionKind::kClip:
      return Epilogue{.curve = kRamp, .slope = 1, .low = alpha, .high = beta, .floor = kNoFloor};
    case FunctionKind::kHardSigmoid:
    case FunctionKind::kHardSwish:
      return Epilogue{kRamp, kind == FunctionKind::kHardSwish, alpha, 0, beta, 0, 1, kNoFloor};
    case FunctionKind::kSigmoid:
    case FunctionKind::kSilu:
      return tanh(0.5F, 0.5F, 0.5F);
    case FunctionKind::kTanh:
      return tanh(1, 1, 0);
    case FunctionKind::kScaledTanh:
      return tanh(beta, alpha, 0);
    default:
      return std::nullopt;
  }
}

bool Rises(const Epilogue& epilogue) {
  return !epilogue.gates && epilogue.slope >= 0 && epilogue.gain >= 0;
}

}  // namespace inkling::engine::general

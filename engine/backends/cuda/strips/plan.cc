#include "engine/backends/cuda/strips/plan.h"

#include <cuda_fp16.h>

#include <algorithm>
#include <optional>
#include <span>

#include "engine/backends/cuda/strips/fold.h"

namespace inkling::engine::strips {
namespace {

constexpr int kMapUnits = kMapBytes / kPieceBytes;

// A map in shared memory. All sizes are in pieces of one column.
struct Map {
  int start = 0;
  int rows = 0;
  int row_units = 0;

  int size() const { return rows * row_units; }
  int RowStart(int row) const { return start + row * row_units; }
};

// How a layer's outputs are cut into equal slices, each of which is one task's.
struct Slicing {
  // A layer that has only one task's columns would otherwise leave all but one warpgroup idle.
  Slicing(int outputs, bool side_by_side) {
    const int wanted = side_by_side ? kWarpgroups : DivideRoundingUp(outputs, kMaxTaskOutputs);
    task_outputs = RoundUp(DivideRoundingUp(outputs, wanted), kTermChannels);
    all_outputs = RoundUp(outputs, task_outputs);
    round_outputs = side_by_side ? all_outputs : task_outputs;
  }

  int task_outputs;
  int round_outputs;
  int all_outputs;
};

// Outputs past the layer's last get zeros.
std::vector<__half> PackWeights(const FoldedLayer& layer, int first_output, int outputs) {
  std::vector<__half> packed;
  for (const auto& [term, weights] : layer.weights) {
    for (int i = 0; i < outputs * kTermChannels; ++i) {
      const int output = first_output + i / 128 * 8 + i / 8 % 8;
      const int channel = i / 64 % 2 * kPieceChannels + i % 8;
      packed.push_back(
          __float2half(output < layer.outputs() ? weights[output * kTermChannels + channel] : 0));
    }
  }
  return packed;
}

class StagePlanner {
 public:
  StagePlanner(const Stage& start, int tile_columns, general::Blob constants)
      : stage_(start), constants_(std::move(constants)) {
    stage_.tile_columns = tile_columns;
  }

  // False, if the layers do not fit.
  bool Add(std::span<const FoldedLayer> layers) {
    const int pieces = stage_.first ? 2 : stage_.passed_pieces;
    in_ = {0, layers[0].in_rows, pieces * stage_.tile_columns};
    if (in_.size() > kMapUnits || !SetOverlap(layers)) return false;
    for (const FoldedLayer& layer : layers) {
      if (!AddLayer(layer, /*wide=*/!stage_.first && &layer == &layers.back())) return false;
    }
    stage_.result = in_.start;
    return true;
  }

  const Stage& stage() const { return stage_; }
  general::Blob& constants() { return constants_; }

 private:
  // Where a task's 64 columns are.
  struct Place {
    int row;
    int column;
  };

  bool SetOverlap(std::span<const FoldedLayer> layers) {
    int gap = 0;
    stage_.good_columns = stage_.tile_columns;
    for (const FoldedLayer& layer : layers) {
      int left = 0;
      int right = 0;
      for (const auto& [term, weights] : layer.weights) {
        left = std::max(left, -term.column);
        right = std::max(right, term.column);
      }
      gap = std::max({gap, left, right});
      stage_.spoilt_left += left;
      stage_.good_columns -= left + right;
    }
    stage_.pitch = general::Divisor::Of(stage_.strip_columns + gap);
    return gap <= kMarginBytes / kPieceBytes && 2 * stage_.good_columns >= stage_.tile_columns;
  }

  bool AddLayer(const FoldedLayer& layer, bool wide) {
    std::vector<Place> places;
    for (int row = 0; row < layer.out_rows; ++row) {
      for (int column = 0; column < stage_.tile_columns; column += kTaskColumns) {
        places.push_back({row, column});
      }
    }
    const Slicing slicing(layer.outputs(), places.size() == 1);
    out_ = {0, layer.out_rows, UnitsOf(slicing.all_outputs) * (wide ? 2 : 1)};
    if (in_.RowStart(in_.rows) + out_.size() <= kMapUnits) out_.start = kMapUnits - out_.size();
    const Round common{
        .first_term = static_cast<int16_t>(terms_),
        .terms = static_cast<int16_t>(layer.weights.size()),
        .slot_terms = static_cast<int16_t>(kSlotBytes / (slicing.round_outputs * 2 * kPieceBytes)),
        .outputs = static_cast<int16_t>(slicing.round_outputs),
        .task_outputs = static_cast<int16_t>(slicing.task_outputs),
        .relu = layer.relu,
        .wide = wide};
    if (out_.size() > kMapUnits || !AddTerms(layer)) return false;

    const std::vector<Round> slices = PackSlices(layer, common, slicing.all_outputs);
    for (size_t first = 0; first < places.size(); first += kWarpgroups) {
      const size_t end = std::min(places.size(), first + kWarpgroups);
      for (size_t slice = 0; slice < slices.size(); ++slice) {
        const size_t next = slice + 1 < slices.size() ? first : end;
        if (!AddRound(layer, slices[slice], static_cast<int>(slice) * slicing.round_outputs,
                      std::span(places).subspan(first, end - first),
                      std::span(places).subspan(next))) {
          return false;
        }
      }
    }
    in_ = out_;
    return true;
  }

  // Those that so many float16 channels of one row take.
  int UnitsOf(int channels) const { return channels / kPieceChannels * stage_.tile_columns; }

  bool AddTerms(const FoldedLayer& layer) {
    for (const auto& [term, weights] : layer.weights) {
      if (terms_ == kMaxTerms || std::abs(term.row) > in_.rows) return false;
      stage_.terms[terms_++] =
          static_cast<int16_t>(term.row * in_.row_units + UnitsOf(term.channel) + term.column);
    }
    return true;
  }

  std::vector<Round> PackSlices(const FoldedLayer& layer, const Round& common, int outputs) {
    std::vector<float> bias = layer.bias;
    bias.resize(outputs);
    const int biases = constants_.Append(bias);
    std::vector<Round> slices;
    for (int first = 0; first < outputs; first += common.outputs) {
      Round& round = slices.emplace_back(common);
      round.weights = constants_.Append(PackWeights(layer, first, common.outputs));
      round.bias = biases + first * int{sizeof(float)};
    }
    return slices;
  }

  // A map that has no room beside its input grows over it from the start, so each round may replace
  // only those rows that the `later` ones no longer read.
  bool AddRound(const FoldedLayer& layer, Round round, int first_output,
                std::span<const Place> places, std::span<const Place> later) {
    const int written = out_.RowStart(places.back().row + 1);
    round.overwrites = out_.start == 0 && written > in_.start;
    round.ends_layer = later.empty();
    if (round.overwrites && !later.empty()) {
      const int top = std::min(0, layer.weights.begin()->first.row);
      if (written > in_.RowStart(later[0].row * layer.row_stride + top)) return false;
    }
    if (stage_.round_count == kMaxRounds || places.back().row * layer.row_stride > in_.rows) {
      return false;
    }
    Task* task = round.tasks;
    for (const Place& place : places) {
      for (int slice = 0; slice < round.outputs; slice += round.task_outputs) {
        *task = TaskAt(layer, place, UnitsOf(first_output + slice), round.wide);
        task++->slice = static_cast<int16_t>(slice);
      }
    }
    stage_.rounds[stage_.round_count++] = round;
    return true;
  }

  Task TaskAt(const FoldedLayer& layer, Place place, int slice_units, bool wide) const {
    const int row = place.row * layer.row_stride;
    const auto terms_above = [&](int limit) {
      return static_cast<int16_t>(std::ranges::count_if(
          layer.weights, [&](const auto& entry) { return row + entry.first.row < limit; }));
    };
    const int within = slice_units + place.column;
    return {.in = static_cast<int16_t>(in_.RowStart(row) + place.column),
            .out = static_cast<int16_t>(out_.RowStart(place.row) + within * (wide ? 2 : 1)),
            .residual = layer.residual ? static_cast<int16_t>(in_.RowStart(place.row) + within)
                                       : Task::kNone,
            .column = static_cast<int16_t>(place.column),
            .first_term = terms_above(0),
            .end_term = terms_above(in_.rows)};
  }

  Stage stage_;
  general::Blob constants_;
  int terms_ = 0;
  Map in_;
  Map out_;
};

// The widest tile that fits has the least overlap.
bool PlanStage(std::span<const FoldedLayer> layers, Stage& stage, general::Blob& constants) {
  for (const int tasks : {4, 2, 1}) {
    StagePlanner planner(stage, tasks * kTaskColumns, constants);
    if (!planner.Add(layers)) continue;
    stage = planner.stage();
    constants = std::move(planner.constants());
    return true;
  }
  return false;
}

}  // namespace

int64_t Plan::WorkspaceBytes(int strips) const {
  return int64_t{strips} * stages[0].strip_columns * stages[0].passed_pieces * kPieceBytes;
}

double Plan::Cycles(int strips, int processors) const {
  constexpr double kOutputCycles = 0.8;  // Of one product. The tensor cores' best is 0.5.
  double cycles = 0;
  for (const Stage& stage : stages) {
    const int turns = DivideRoundingUp(stage.Tiles(strips), processors);
    for (const Round& round : std::span(stage.rounds, stage.round_count)) {
      for (const Task& task : round.tasks) {
        cycles += kOutputCycles * turns * (task.end_term - task.first_term) * round.task_outputs;
      }
    }
  }
  return cycles;
}

absl::StatusOr<Plan> MakePlan(const CompiledGraph& graph) {
  INKLING_ASSIGN_OR_RETURN(const FoldedNetwork network, Fold(graph));
  const std::span layers(network.layers);
  const size_t cut = std::ranges::find(layers, 1, &FoldedLayer::out_rows) - layers.begin() + 1;
  Plan plan;
  for (Stage& stage : plan.stages) {
    stage.first = &stage == plan.stages.data();
    stage.pixels = network.pixels;
    stage.passed_pieces = RoundUp(layers[cut - 1].outputs(), kTermChannels) / kPieceChannels;
    stage.answer_channels = general::Divisor::Of(layers.back().outputs());
    stage.strip_columns = network.columns;
  }
  if (cut == layers.size() || !PlanStage(layers.first(cut), plan.stages[0], plan.constants) ||
      !PlanStage(layers.subspan(cut), plan.stages[1], plan.constants)) {
    return Unimplemented("its layers do not fit the strip kernel's two stages");
  }
  return plan;
}

}  // namespace inkling::engine::strips

#include "train/lines/line_trainer.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/arithmetic.h"
#include "engine/format/model_file.h"
#include "train/lines/batches.h"
#include "train/lines/line_network.h"

namespace inkling::train {
namespace {

constexpr std::string_view kTitle = "line reader";
constexpr size_t kMaxRounds = 10;  // Each ends with a validation.
constexpr size_t kMinCalibrationFields = 40;
constexpr size_t kFingerprintLines = 256;

// From scratch. A short run learns more from many small steps than from a few large ones.
constexpr int kEpochs = 1000;
constexpr size_t kWantedSteps = 16'000;
constexpr size_t kLeastBatchLines = 32;
constexpr size_t kMostBatchLines = 256;
constexpr float kRate = 0.004F;  // For the largest batch. It grows as the root of the batch.
constexpr float kWeightDecay = 0.05F;

// Tuning. An epoch shows each real line once, and a run's length is kept within these steps.
constexpr size_t kRealPlaces = 32;
constexpr size_t kRehearsalPlaces = 32;
constexpr size_t kTuningEpochs = 80;
constexpr size_t kLeastTuningSteps = 200;
constexpr size_t kMostTuningSteps = 1200;
constexpr float kTuningRate = 0.0005F;
constexpr size_t kHeldOutShare = 5;
constexpr size_t kMaxHeldOutFields = 1000;

std::string FingerprintOf(const LineTraining& training) {
  std::vector<uint8_t> bytes;
  const auto add = [&](const auto& values) {
    const std::string sum = engine::ChecksumOf(
        std::span(reinterpret_cast<const uint8_t*>(values.data()), std::span(values).size_bytes()));
    bytes.insert(bytes.end(), sum.begin(), sum.end());
  };
  for (const LabelledField& field : training.fields) {
    add(field.label + static_cast<char>(field.compare));
    add(field.views[0].lines[0].pixels.values);
  }
  // Lines that are composed with a fixed seed stand for the hands.
  for (uint64_t i = 0; i < kFingerprintLines; ++i) {
    Random random{i};
    add(ComposeLine(training.hands, 96, 128, random).strip.values);
  }
  return engine::ChecksumOf(bytes);
}

class LineRun {
 public:
  LineRun(const LineTraining& training, TrainingDevice& device, const TrainingHooks& hooks)
      : training_(training), device_(device), hooks_(hooks) {}

  absl::StatusOr<LineResult> Run(std::optional<Checkpoint> resume) {
    INKLING_RETURN_IF_ERROR(training_.from ? PlanTuning() : PlanFromScratch());
    LineResult result{.epochs = epochs_};
    if (training_.from) {
      INKLING_ASSIGN_OR_RETURN(const auto before,
                               LineValidation::Run(model_, validation_, device_));
      INKLING_ASSIGN_OR_RETURN(result.before, before.Score(*model_.lines));
    }
    INKLING_RETURN_IF_ERROR(Start(std::move(resume)));
    const Time start = Clock::now();
    INKLING_RETURN_IF_ERROR(Learn());
    result.stage = {
        std::string(kTitle), false, checkpoint_.history[0], {learning_, Clock::now() - start}};

    model_.tensors = checkpoint_.members[0].weights;
    INKLING_ASSIGN_OR_RETURN(const auto after, LineValidation::Run(model_, validation_, device_));
    if (validation_.size() >= kMinCalibrationFields)
      model_.lines->temperature = after.BestTemperature();
    INKLING_ASSIGN_OR_RETURN(result.score, after.Score(*model_.lines));
    model_.training = {{"recipe", std::string(kLineRecipe)},
                       {"epochs", std::to_string(epochs_)},
                       {"rate", fmt::format("{:g}", rate_)},
                       {"seed", std::to_string(training_.seed)},
                       {"device", device_.name()},
                       {"training_images",
                        std::to_string(training_.from ? training_.fields.size() - validation_.size()
                                                      : steps() * batches_->widths().size())},
                       {"validation_images", std::to_string(validation_.size())},
                       {"validation_error", fmt::format("{:.4f}", result.score.error_rate())}};
    if (training_.from) model_.training["from"] = training_.from->checksum;
    if (training_.init) model_.training["init"] = training_.init->checksum;
    result.model = std::move(model_);
    return result;
  }

 private:
  size_t steps() const { return epochs_ * steps_in_an_epoch_; }

  absl::Status CheckOwnModel(const engine::Model& model) const {
    if (model.lines && model.graphs.begin()->second == GraphOf(net_) &&
        HasShapesOf(FreshState(model.tensors), InitialTensors(net_, {0})))
      return absl::OkStatus();
    return InvalidArgument("the recipe {} can tune only a model that it has trained", kLineRecipe);
  }

  absl::Status PlanFromScratch() {
    if (training_.epochs == 0) return InvalidArgument("--epochs 0 needs --from");
    model_ = engine::ModelOfGraph(GraphOf(net_), InitialTensors(net_, {training_.seed}));
    model_.lines.emplace();
    if (training_.init) {
      INKLING_RETURN_IF_ERROR(CheckOwnModel(*training_.init));
      model_.tensors = training_.init->tensors;
    }
    validation_.resize(training_.validation_fields);
    device_.pool().ParallelFor(validation_.size(), [&](size_t i) {
      Random random{i};
      const auto [least, most] = ComposedWidths((i + 0.5) / validation_.size());
      validation_[i] = ComposeField(training_.held_out, least, most, random);
    });
    epochs_ = training_.epochs.value_or(kEpochs);
    const size_t lines = training_.batch_lines.value_or(
        std::clamp(std::bit_floor(epochs_ * training_.epoch_lines / kWantedSteps), kLeastBatchLines,
                   kMostBatchLines));
    batches_.emplace(training_.hands, lines, std::vector<LabelledLine>(), 0, training_.seed);
    steps_in_an_epoch_ = DivideRoundingUp(training_.epoch_lines, lines);
    rate_ = training_.rate.value_or(kRate * std::sqrt(static_cast<float>(lines) / kMostBatchLines));
    return absl::OkStatus();
  }

  absl::Status PlanTuning() {
    model_ = *training_.from;
    INKLING_RETURN_IF_ERROR(CheckOwnModel(model_));
    const std::vector<LabelledField>& fields = training_.fields;
    if (fields.size() < kMinTuningFields) {
      return InvalidArgument("tuning needs at least {} labelled fields, and the set has {}",
                             kMinTuningFields, fields.size());
    }
    std::vector<const LabelledField*> order;
    order.reserve(fields.size());
    for (const LabelledField& field : fields) order.push_back(&field);
    if (training_.last_held_out) {
      std::ranges::reverse(order);
    } else {
      Random{fields.size()}.Shuffle(std::span(order));
    }
    const size_t held_out = training_.last_held_out.value_or(
        std::min(kMaxHeldOutFields, fields.size() / kHeldOutShare));
    std::vector<LabelledLine> lines;
    for (size_t i = 0; i < order.size(); ++i) {
      if (i < held_out) {
        validation_.push_back(*order[i]);
      } else {
        std::ranges::move(LinesOf(*order[i]), std::back_inserter(lines));
      }
    }
    if (lines.empty())
      return InvalidArgument("no picture of the set shows as many lines as its label has");
    steps_in_an_epoch_ = DivideRoundingUp(lines.size(), kRealPlaces);
    batches_.emplace(training_.hands, kRehearsalPlaces, std::move(lines), kRealPlaces,
                     training_.seed);
    const size_t usual =
        std::clamp(kTuningEpochs * steps_in_an_epoch_, kLeastTuningSteps, kMostTuningSteps);
    epochs_ =
        training_.epochs.value_or(static_cast<int>(DivideRoundingUp(usual, steps_in_an_epoch_)));
    rate_ = training_.rate.value_or(kTuningRate);
    return absl::OkStatus();
  }

  absl::Status Start(std::optional<Checkpoint> resume) {
    checkpoint_ = {.settings = {{"recipe", std::string(kLineRecipe)},
                                {"seed", std::to_string(training_.seed)},
                                {"epochs", std::to_string(epochs_)},
                                {"rate", fmt::format("{:g}", rate_)},
                                {"from", training_.from ? training_.from->checksum : "none"},
                                {"data", FingerprintOf(training_)}},
                   .history = {{}},
                   .members = {FreshState(model_.tensors)}};
    if (training_.init) checkpoint_.settings["from"] = "the weights of " + training_.init->checksum;
    if (!resume) return absl::OkStatus();
    INKLING_RETURN_IF_ERROR(CheckSameSettings(*resume, checkpoint_));
    if (resume->history.size() != 1 || resume->history[0].size() > rounds() ||
        resume->members.size() != 1 || !HasShapesOf(resume->members[0], model_.tensors) ||
        RoundStart(resume->history[0].size()) + resume->step > steps()) {
      return DataLoss("the checkpoint does not fit the recipe");
    }
    checkpoint_ = *std::move(resume);
    return absl::OkStatus();
  }

  size_t rounds() const { return std::min<size_t>(kMaxRounds, epochs_); }
  size_t RoundStart(size_t round) const {
    return round == 0 ? 0 : epochs_ * round / rounds() * steps_in_an_epoch_;
  }

  absl::Status Learn() {
    const bool tunes = training_.from.has_value();
    INKLING_ASSIGN_OR_RETURN(
        const ConvProgram program,
        ConvProgram::Make(net_, batches_->widths(),
                          {tunes, device_.conv_parts(), tunes ? 0 : kWeightDecay}));
    INKLING_ASSIGN_OR_RETURN(const auto learner,
                             device_.MakeConvLearner(program, checkpoint_.members[0]));
    LineBatch batch = program.EmptyBatch();
    const auto lines = static_cast<uint32_t>(batch.labels.size());
    std::vector<EpochRecord>& history = checkpoint_.history[0];
    TrainingProgress progress{.title = kTitle, .epochs = epochs_};
    if (!history.empty()) progress.validation = history.back().validation;
    while (history.size() < rounds()) {
      const size_t first = RoundStart(history.size()) + checkpoint_.step;
      const size_t round_end = RoundStart(history.size() + 1);
      const size_t end = std::min(round_end, first + device_.conv_steps_at_a_time());
      const Time start = Clock::now();
      for (size_t step = first; step < end; ++step) {
        batches_->Fill(step, program, device_.pool(), batch);
        learner->Learn(batch, RisingAndFallingStep(step, steps(), rate_, lines));
      }
      INKLING_ASSIGN_OR_RETURN(const double loss, learner->TakeLoss());
      learning_ += Clock::now() - start;
      if (!std::isfinite(static_cast<float>(checkpoint_.loss + loss))) return Diverged();
      checkpoint_.loss += loss;
      checkpoint_.step += end - first;
      progress.epoch = static_cast<int>(DivideRoundingUp(end, steps_in_an_epoch_));
      progress.epoch_ended = end == round_end;
      progress.fraction = static_cast<double>(end) / static_cast<double>(steps());
      progress.images += (end - first) * lines;
      progress.loss = checkpoint_.loss / static_cast<double>(checkpoint_.step * lines);
      INKLING_RETURN_IF_ERROR(Report(*learner, progress));
    }
    return absl::OkStatus();
  }

  absl::Status Report(ConvLearner& learner, TrainingProgress& progress) {
    const bool saves = hooks_.wants_checkpoint && hooks_.wants_checkpoint();
    if (saves || progress.epoch_ended) {
      INKLING_ASSIGN_OR_RETURN(checkpoint_.members[0], learner.State());
      model_.tensors = checkpoint_.members[0].weights;
      if (!engine::CheckModel(model_).ok()) return Diverged();
    }
    if (progress.epoch_ended) {
      INKLING_ASSIGN_OR_RETURN(const auto validation,
                               LineValidation::Run(model_, validation_, device_));
      const absl::StatusOr<eval::Score> score = validation.Score(*model_.lines);
      if (!score.ok()) return Diverged();
      progress.validation = score->error_rate();
      checkpoint_.history[0].push_back({progress.loss, score->error_rate()});
      checkpoint_.step = 0;
      checkpoint_.loss = 0;
    }
    if (hooks_.on_progress) hooks_.on_progress(progress);
    return saves ? hooks_.on_checkpoint(checkpoint_) : absl::OkStatus();
  }

  static absl::Status Diverged() {
    return Aborted(
        "training of the {} diverged: its numbers are no longer finite; try a lower --rate",
        kTitle);
  }

  const LineTraining& training_;
  TrainingDevice& device_;
  const TrainingHooks& hooks_;
  const ConvNet net_ = LineNetwork();
  engine::Model model_;
  std::vector<LabelledField> validation_;
  std::optional<LineBatches> batches_;
  size_t steps_in_an_epoch_ = 0;
  int epochs_ = 0;
  float rate_ = 0;
  Checkpoint checkpoint_;
  Duration learning_{};
};

}  // namespace

absl::StatusOr<LineResult> TrainLineReader(const LineTraining& training, TrainingDevice& device,
                                           const TrainingHooks& hooks,
                                           std::optional<Checkpoint> resume) {
  return LineRun(training, device, hooks).Run(std::move(resume));
}

}  // namespace inkling::train

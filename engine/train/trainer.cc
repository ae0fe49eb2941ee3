#include "engine/train/trainer.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/core/answers.h"
#include "engine/cpu/cpu_engine.h"
#include "engine/cpu/cpu_gradient.h"
#include "engine/train/adamw.h"

namespace inkling {
namespace {

constexpr size_t kMaxValidationTiles = 5000;
constexpr size_t kTilesPerValidationTile = 12;
constexpr size_t kTilesPerTask = 16;

// Keys that keep the run's random sequences apart.
enum Purpose : uint8_t { kSplit, kOrder, kDistortion };

absl::Status CheckData(const LabelledTiles& data) {
  if (data.size() < kMinTrainingTiles) {
    return InvalidArgument("training needs at least {} images, and the set has {}",
                           kMinTrainingTiles, data.size());
  }
  if (std::ranges::min(data.labels) == std::ranges::max(data.labels)) {
    return InvalidArgument("every image is labelled {}, and training needs two digits or more",
                           data.labels.front());
  }
  return absl::OkStatus();
}

class Run {
 public:
  Run(const Recipe& recipe, const LabelledTiles& data, const TrainingOptions& options,
      const Kernels& kernels)
      : recipe_(recipe),
        data_(data),
        options_(options),
        kernels_(kernels),
        pool_(std::make_shared<ThreadPool>(options.threads)),
        gradient_(recipe.network, recipe.batch, kernels, *pool_),
        optimiser_(recipe.weight_decay),
        tensors_(InitialTensors(recipe.network, options.seed)) {
    HoldOutValidation();
  }

  absl::Status TrainEpoch() {
    const auto epoch = static_cast<uint64_t>(++progress_.epoch);
    std::vector<size_t> order = training_;
    Random{kOrder, options_.seed, epoch}.Shuffle(std::span(order));

    double loss_sum = 0;
    for (size_t done = 0; done < order.size();) {
      const size_t count = std::min(recipe_.batch, order.size() - done);
      const double loss = Step(std::span(order).subspan(done, count));
      if (!std::isfinite(loss)) {
        return Aborted("training diverged in epoch {}: the loss is not a number", epoch);
      }
      done += count;
      loss_sum += loss * static_cast<double>(count);
      progress_.loss = loss_sum / static_cast<double>(done);
      progress_.epoch_ended = done == order.size();
      if (progress_.epoch_ended) {
        INKLING_ASSIGN_OR_RETURN(progress_.validation_error, ValidationError());
      }
      if (options_.on_progress) options_.on_progress(progress_);
    }
    return absl::OkStatus();
  }

  Model Result() const {
    Model model = ModelOf(recipe_.network, tensors_);
    model.training = {
        {"recipe", recipe_.name},
        {"epochs", std::to_string(recipe_.epochs)},
        {"seed", std::to_string(options_.seed)},
        {"device", fmt::format("cpu ({})", kernels_.name)},
        {"training_images", std::to_string(training_.size())},
        {"validation_images", std::to_string(validation_.size())},
        {"validation_error", fmt::format("{:.4f}", progress_.validation_error.value_or(NAN))},
    };
    return model;
  }

 private:
  void HoldOutValidation() {
    training_.resize(data_.size());
    std::iota(training_.begin(), training_.end(), 0);
    Random{kSplit}.Shuffle(std::span(training_));
    const size_t count = std::min(kMaxValidationTiles, data_.size() / kTilesPerValidationTile);
    while (validation_.size() < count) {
      const TileView tile = TileAt(data_.tiles, training_.back());
      validation_.tiles.insert(validation_.tiles.end(), tile.begin(), tile.end());
      validation_.labels.push_back(data_.labels[training_.back()]);
      training_.pop_back();
    }
  }

  // Learns from one mini-batch, and returns its loss.
  double Step(std::span<const size_t> samples) {
    const auto total = static_cast<double>(training_.size()) * recipe_.epochs;
    const double middle = progress_.fraction + 0.5 * static_cast<double>(samples.size()) / total;
    const Distortion distortion = recipe_.DistortionAt(middle);

    batch_.tiles.resize(samples.size() * kTileBytes);
    batch_.labels.resize(samples.size());
    pool_->ParallelFor(DivideRoundingUp(samples.size(), kTilesPerTask), [&](size_t task) {
      const size_t end = std::min(samples.size(), (task + 1) * kTilesPerTask);
      for (size_t i = task * kTilesPerTask; i < end; ++i) {
        Random random{kDistortion, options_.seed, progress_.images + i};
        Distort(TileAt(data_.tiles, samples[i]), distortion, random, TileAt(batch_.tiles, i));
        batch_.labels[i] = data_.labels[samples[i]];
      }
    });

    const double loss = gradient_.Compute(tensors_, batch_.tiles, batch_.labels, gradients_);
    optimiser_.Step(gradients_, recipe_.RateAt(middle), tensors_);
    progress_.images += samples.size();
    progress_.fraction = static_cast<double>(progress_.images) / total;
    return loss;
  }

  absl::StatusOr<double> ValidationError() const {
    const auto engine = MakeCpuEngine(recipe_.network, tensors_, kernels_, pool_);
    INKLING_ASSIGN_OR_RETURN(std::vector<float> probabilities, engine->Compute(validation_.tiles));
    INKLING_ASSIGN_OR_RETURN(
        const Answers answers,
        WithContext("training diverged", AnswersFrom(std::move(probabilities))));
    size_t wrong = 0;
    for (size_t i = 0; i < validation_.size(); ++i) {
      if (answers.digits[i] != validation_.labels[i]) ++wrong;
    }
    return static_cast<double>(wrong) / static_cast<double>(validation_.size());
  }

  const Recipe& recipe_;
  const LabelledTiles& data_;
  const TrainingOptions& options_;
  const Kernels& kernels_;
  std::shared_ptr<ThreadPool> pool_;
  CpuGradient gradient_;
  AdamW optimiser_;
  TensorMap tensors_;
  TensorMap gradients_;
  std::vector<size_t> training_;  // Indices into the data.
  LabelledTiles validation_;
  LabelledTiles batch_;
  TrainingProgress progress_;
};

}  // namespace

absl::StatusOr<Model> Train(const Recipe& recipe, const LabelledTiles& data,
                            const TrainingOptions& options) {
  INKLING_RETURN_IF_ERROR(CheckData(data));
  INKLING_ASSIGN_OR_RETURN(const Kernels* kernels, ChooseKernels());
  Run run(recipe, data, options, *kernels);
  for (int epoch = 0; epoch < recipe.epochs; ++epoch) INKLING_RETURN_IF_ERROR(run.TrainEpoch());
  return run.Result();
}

}  // namespace inkling

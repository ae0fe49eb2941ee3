// inkling-train: trains a network and writes its weight file.
#include <algorithm>
#include <limits>

#include "engine/base/cpu_limit.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "engine/model/model_file.h"
#include "engine/train/trainer.h"
#include "program/command_line.h"
#include "program/progress_bar.h"

namespace inkling {
namespace {

constexpr const char* kExamples = R"(Examples:
  inkling-train --recipe fast --data mnist/ --out models/digits.safetensors
  inkling-train --recipe fast --data my-images.idx --epochs 10 --out mine.safetensors)";

struct Flags {
  std::string recipe = "fast";
  std::string out;
  std::string data;
  std::string device = "auto";
  std::optional<int> epochs;
  std::optional<uint64_t> model_version;
  TrainingOptions training{.threads = UsableCpus()};
};

void Declare(CommandLine& line, Flags& flags) {
  std::vector<std::string> recipes;
  for (const Recipe& recipe : Recipes()) recipes.push_back(recipe.name);
  constexpr uint64_t kLargest = std::numeric_limits<int64_t>::max();

  line.Choice("--recipe", flags.recipe, recipes, "The network, and how to train it");
  line.Text("--out", flags.out, "FILE", "The weight file, replaced only once training succeeds")
      .Required();
  line.Text("--data", flags.data, "PATH",
            "A folder with MNIST's files, or an IDX images file with its labels beside it")
      .Required();
  line.Choice("--device", flags.device, {"auto", "cpu"}, "Where to train");
  line.Number("--epochs", flags.epochs, 1, 100'000, "Passes over the data (default: the recipe's)");
  line.Number("--seed", flags.training.seed, 0, kLargest, "The same seed gives the same weights");
  line.Number("--threads", flags.training.threads, 1, kMaxThreads, "CPU threads");
  line.Number("--model-version", flags.model_version, 1, kLargest,
              "The version to record (default: one more than that of the file it replaces)");
}

uint64_t NextVersion(const std::string& path) {
  const absl::StatusOr<Model> old = LoadModel(path);
  return old.ok() ? old->version + 1 : 1;
}

absl::StatusOr<Model> TrainWithProgress(const Recipe& recipe, const LabelledTiles& data,
                                        TrainingOptions options) {
  ProgressBar bar;
  options.on_progress = [&](const TrainingProgress& progress) {
    if (!bar.WantsUpdate(progress.epoch_ended)) return;
    std::string text =
        fmt::format("epoch {}/{}  loss {:.4f}", progress.epoch, recipe.epochs, progress.loss);
    if (progress.validation_error) {
      text += fmt::format("  validation error {:.2f}%", 100 * *progress.validation_error);
    }
    bar.Update(progress.fraction, progress.images, text);
  };
  return Train(recipe, data, options);
}

absl::Status Run(const Flags& flags) {
  Recipe recipe = *std::ranges::find(Recipes(), flags.recipe, &Recipe::name);
  recipe.epochs = flags.epochs.value_or(recipe.epochs);
  INKLING_RETURN_IF_ERROR(WithContext(Printable(flags.out), CheckWritable(flags.out)));
  INKLING_ASSIGN_OR_RETURN(const auto images, FindImages(flags.data, Split::kTrain));
  INKLING_ASSIGN_OR_RETURN(const LabelledTiles data, LoadLabelledTiles(images));

  INKLING_ASSIGN_OR_RETURN(Model model, TrainWithProgress(recipe, data, flags.training));
  model.training["data"] = Printable(images.filename().native());
  model.version = flags.model_version ? *flags.model_version : NextVersion(flags.out);
  INKLING_ASSIGN_OR_RETURN(const std::string checksum, SaveModel(model, flags.out));
  fmt::print("Wrote {}: version {}, checksum {}, validation error {:.2f}%\n", Printable(flags.out),
             model.version, checksum, 100 * std::stod(model.training["validation_error"]));
  return absl::OkStatus();
}

}  // namespace
}  // namespace inkling

int main(int argc, char** argv) {
  inkling::Flags flags;
  inkling::CommandLine line("inkling-train", "Trains a network that reads handwritten digits.",
                            inkling::kExamples);
  inkling::Declare(line, flags);
  return line.Run(argc, argv, [&] { return inkling::Run(flags); });
}

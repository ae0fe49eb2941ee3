#include <fmt/format.h>

#include <array>

#include "clients/cli/commands.h"
#include "clients/cli/recognizer.h"
#include "clients/cli/records.h"
#include "engine/base/text.h"
#include "engine/base/tile.h"
#include "engine/data/labelled_set.h"

namespace inkling {
namespace {

struct Flags {
  std::string path;
  std::string format;
  RecognizerFlags recognizer;
};

struct Score {
  ModelId model;
  size_t count = 0;
  size_t correct = 0;
  std::array<std::array<size_t, kDigitCount>, kDigitCount> confusion{};  // [label][answer]

  double error_rate() const {
    return static_cast<double>(count - correct) / static_cast<double>(count);
  }
};

absl::StatusOr<Score> Measure(LabelledReader& reader, const Recognizer& recognize) {
  Score score;
  while (score.count < reader.count()) {
    INKLING_ASSIGN_OR_RETURN(const LabelledTiles part, reader.Read(kTilesAtATime));
    INKLING_ASSIGN_OR_RETURN(const Recognition recognition, recognize(part.tiles));
    if (score.count > 0 && recognition.model != score.model) {
      return Aborted("the server swapped its model after {} images; run again", score.count);
    }
    score.model = recognition.model;
    score.count += part.size();
    for (size_t i = 0; i < part.size(); ++i) {
      ++score.confusion[part.labels[i]][recognition.answers.digits[i]];
      if (part.labels[i] == recognition.answers.digits[i]) ++score.correct;
    }
  }
  return score;
}

void PrintTable(const Score& score) {
  fmt::print("{} of {} right, {} wrong: {:.2f}% error\nmodel {}, version {}, checksum {}\n\n",
             score.correct, score.count, score.count - score.correct, 100 * score.error_rate(),
             Printable(score.model.name), score.model.version, Printable(score.model.checksum));
  const size_t width = std::to_string(score.count).size() + 1;
  fmt::print("label \\ read");
  for (size_t digit = 0; digit < kDigitCount; ++digit) fmt::print("{:>{}}", digit, width);
  for (size_t label = 0; label < kDigitCount; ++label) {
    fmt::print("\n{:>12}", label);
    for (const size_t count : score.confusion[label]) {
      fmt::print("{:>{}}", count == 0 ? "." : std::to_string(count), width);
    }
  }
  fmt::print("\n");
}

absl::Status Eval(const Flags& flags) {
  INKLING_ASSIGN_OR_RETURN(const auto images, FindImages(flags.path, Split::kTest));
  INKLING_ASSIGN_OR_RETURN(LabelledReader reader, LabelledReader::Open(images));
  INKLING_ASSIGN_OR_RETURN(const Recognizer recognize, OpenRecognizer(flags.recognizer));
  INKLING_ASSIGN_OR_RETURN(const Score score, Measure(reader, recognize));
  if (flags.format == kTable) {
    fmt::print("{}: ", Printable(images.native()));
    PrintTable(score);
    return absl::OkStatus();
  }
  Record record = {{"source", images.native()},
                   {"count", score.count},
                   {"correct", score.correct},
                   {"error_rate", score.error_rate()},
                   {"confusion", score.confusion}};
  AddModel(score.model, record);
  RecordWriter(
      flags.format,
      {{"source"}, {"count"}, {"correct"}, {"error_rate"}, {"model"}, {"version"}, {"checksum"}})
      .Write(record);
  return absl::OkStatus();
}

}  // namespace

Command AddEval(CommandLine& program) {
  CommandLine line = program.Command("eval", "Measure the error on labelled images", R"(Examples:
  inkling eval samples/
  inkling eval mnist/t10k-images-idx3-ubyte.gz --model mine.safetensors --format json)");
  const auto flags = std::make_shared<Flags>();
  line.Text("path", flags->path, "PATH",
            "An IDX images file with its labels beside it, or their folder; of MNIST's two "
            "splits that means the test set")
      .Required();
  DeclareFormat(line, flags->format);
  flags->recognizer.Declare(line);
  return {line, [flags] { return Eval(*flags); }};
}

}  // namespace inkling

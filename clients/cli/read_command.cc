#include <algorithm>
#include <filesystem>

#include "clients/cli/commands.h"
#include "clients/cli/recognizer.h"
#include "clients/cli/records.h"
#include "engine/base/text.h"
#include "engine/data/labelled_set.h"

namespace inkling {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxSourceWidth = 60;

struct Flags {
  std::vector<std::string> paths;
  std::string format;
  RecognizerFlags recognizer;
};

struct Source {
  std::string path;
  absl::Status status;
};

// A folder's files, sorted, without the hidden ones and those that only describe the others.
void AddFolder(const fs::path& folder, std::vector<Source>& sources) {
  std::vector<fs::path> files;
  std::error_code error;
  for (fs::recursive_directory_iterator it(folder, error), end; !error && it != end;
       it.increment(error)) {
    const fs::path& path = it->path();
    if (std::error_code ignored; path.filename().native().starts_with('.')) {
      it.disable_recursion_pending();
    } else if (it->is_regular_file(ignored) && !IsLabelsName(path) && path.extension() != ".txt" &&
               path.extension() != ".md") {
      files.push_back(path);
    }
  }
  std::ranges::sort(files);
  for (const fs::path& file : files) sources.push_back({file});
  if (error) {
    sources.push_back({folder, SystemError("cannot list all of it", error.value())});
  } else if (files.empty()) {
    sources.push_back({folder, NotFound("the folder holds no images")});
  }
}

std::vector<Source> SourcesOf(const std::vector<std::string>& paths) {
  std::vector<Source> sources;
  for (const std::string& path : paths) {
    if (std::error_code ignored; path != "-" && fs::is_directory(path, ignored)) {
      AddFolder(path, sources);
    } else {
      sources.push_back({path});
    }
  }
  return sources;
}

std::vector<Column> ColumnsFor(const std::vector<Source>& sources) {
  size_t width = 6;
  for (const Source& source : sources) width = std::max(width, source.path.size());
  return {{"source", std::min(width, kMaxSourceWidth)},
          {"index", 5, true},
          {"text", 4, true},
          {"confidence", 10, true, 4},
          {"model", 6},
          {"version", 7, true},
          {"checksum"},
          {"error"}};
}

void WriteReadings(const std::string& source, size_t first, const Recognition& recognition,
                   RecordWriter& writer) {
  Record record = {{"source", source}, {"index", 0}, {"text", ""}, {"confidence", 0}};
  AddModel(recognition.model, record);
  for (size_t i = 0; i < recognition.answers.digits.size(); ++i) {
    record["index"] = first + i;
    record["text"] = std::to_string(recognition.answers.digits[i]);
    record["confidence"] = Rounded(recognition.answers.confidences[i], 6);
    writer.Write(record);
  }
}

// The outer status is the recognizer's, which ends the run. The inner one is the file's own.
absl::StatusOr<std::optional<absl::Status>> ReadOne(const std::string& path,
                                                    const Recognizer& recognize,
                                                    RecordWriter& writer) {
  absl::StatusOr<IdxReader> reader = IdxReader::Open(path, IdxContent::kTiles);
  if (!reader.ok()) return std::optional(reader.status());
  for (size_t done = 0; done < reader->count();) {
    const absl::StatusOr<std::vector<uint8_t>> tiles = reader->Read(kTilesAtATime);
    if (!tiles.ok()) return std::optional(tiles.status());
    INKLING_ASSIGN_OR_RETURN(const Recognition recognition, recognize(*tiles));
    WriteReadings(path, done, recognition, writer);
    done += recognition.answers.digits.size();
  }
  return std::nullopt;
}

absl::Status Read(const Flags& flags) {
  INKLING_ASSIGN_OR_RETURN(const Recognizer recognize, OpenRecognizer(flags.recognizer));
  std::vector<Source> sources = SourcesOf(flags.paths);
  RecordWriter writer(flags.format, ColumnsFor(sources));
  size_t failed = 0;
  for (auto& [path, status] : sources) {
    if (status.ok()) {
      INKLING_ASSIGN_OR_RETURN(const auto fault, ReadOne(path, recognize, writer));
      if (!fault) continue;
      status = *fault;
    }
    ++failed;
    if (flags.format != kTable) writer.Write({{"source", path}, {"error", MessageOf(status)}});
    fmt::print(stderr, "inkling: {}: {}\n", Printable(path), Printable(MessageOf(status)));
  }
  if (failed == 0) return absl::OkStatus();
  return InvalidArgument("{} of {} inputs could not be read", failed, sources.size());
}

}  // namespace

Command AddRead(CommandLine& program) {
  CommandLine line = program.Command("read", "Print the digit in each image", R"(Examples:
  inkling read samples/digits-images.idx
  inkling read t10k-images-idx3-ubyte.gz --server 127.0.0.1:8001 --format csv
  cat tiles.idx | inkling read - --format json)");
  const auto flags = std::make_shared<Flags>();
  line.Texts("path", flags->paths, "PATH",
             "IDX files of 28x28 images, plain or gzipped; folders; or -")
      .Required();
  DeclareFormat(line, flags->format);
  flags->recognizer.Declare(line);
  return {line, [flags] { return Read(*flags); }};
}

}  // namespace inkling

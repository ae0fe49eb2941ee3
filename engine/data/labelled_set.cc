#include "engine/data/labelled_set.h"

#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>

#include <algorithm>

#include "engine/base/text.h"

namespace inkling {
namespace {

namespace fs = std::filesystem;

constexpr size_t kTilesPerRead = 4096;

std::string WithoutGz(const fs::path& path) {
  return path.extension() == ".gz" ? path.stem() : path.filename();
}

absl::StatusOr<fs::path> FindLabels(const fs::path& images) {
  const std::string name = WithoutGz(images);
  const std::string labels = absl::StrReplaceAll(name, {{"images", "labels"}, {"idx3", "idx1"}});
  if (labels == name) {
    return InvalidArgument(
        "cannot tell which file has its labels: name the two like \"my-images.idx\" and "
        "\"my-labels.idx\"");
  }
  for (const char* suffix : {"", ".gz"}) {
    fs::path candidate = images.parent_path() / (labels + suffix);
    if (std::error_code ignored; fs::exists(candidate, ignored)) return candidate;
  }
  return NotFound("its labels file, {}, is not beside it", Quoted(labels));
}

absl::StatusOr<fs::path> FindImagesInFolder(const fs::path& folder, Split split) {
  std::vector<fs::path> found;
  std::error_code error;
  for (fs::directory_iterator it(folder, error), end; !error && it != end; it.increment(error)) {
    const std::string name = it->path().filename();
    const bool images = absl::StrContains(name, "images") || absl::StrContains(name, "idx3");
    if (std::error_code ignored; images && name[0] != '.' && it->is_regular_file(ignored)) {
      found.push_back(it->path());
    }
  }
  if (error) return SystemError("cannot list", error.value());

  // A file and its gzipped twin count once.
  std::ranges::sort(found);
  found.erase(std::ranges::unique(found, {}, WithoutGz).begin(), found.end());
  if (found.empty()) return NotFound("the folder holds no IDX images file");

  const auto is_of = [](Split wanted, const fs::path& path) {
    const std::string name = path.filename();
    return wanted == Split::kTrain ? name.starts_with("train")
                                   : name.starts_with("t10k") || name.starts_with("test");
  };
  if (found.size() == 1) {
    if (split == Split::kTest || !is_of(Split::kTest, found.front())) return found.front();
    return NotFound("the folder holds only a test set, {}", Quoted(found[0].filename().native()));
  }
  std::erase_if(found, [&](const fs::path& path) { return !is_of(split, path); });
  if (found.size() == 1) return found.front();
  return InvalidArgument("the folder holds several IDX images files; name the one to use");
}

}  // namespace

absl::StatusOr<fs::path> FindImages(const fs::path& path, Split split) {
  if (std::error_code ignored; !fs::is_directory(path, ignored)) return path;
  return WithContext(Printable(path.native()), FindImagesInFolder(path, split));
}

bool IsLabelsName(const fs::path& path) {
  const std::string name = path.filename();
  return absl::StrContains(name, "labels") || absl::StrContains(name, "idx1");
}

absl::StatusOr<LabelledReader> LabelledReader::Open(const fs::path& images) {
  const auto open = [](const fs::path& path, IdxContent content) -> absl::StatusOr<File> {
    std::string name = Printable(path.native());
    INKLING_ASSIGN_OR_RETURN(IdxReader reader, WithContext(name, IdxReader::Open(path, content)));
    return File{std::move(name), std::move(reader)};
  };
  INKLING_ASSIGN_OR_RETURN(File tiles, open(images, IdxContent::kTiles));
  INKLING_ASSIGN_OR_RETURN(const fs::path path, WithContext(tiles.name, FindLabels(images)));
  INKLING_ASSIGN_OR_RETURN(File labels, open(path, IdxContent::kLabels));
  if (labels.reader.count() != tiles.reader.count()) {
    return InvalidArgument("{}: it has {} labels for the {} images of {}", labels.name,
                           labels.reader.count(), tiles.reader.count(), tiles.name);
  }
  return LabelledReader(std::move(tiles), std::move(labels));
}

absl::StatusOr<LabelledTiles> LabelledReader::Read(size_t limit) {
  LabelledTiles part;
  INKLING_ASSIGN_OR_RETURN(part.tiles, WithContext(images_.name, images_.reader.Read(limit)));
  INKLING_ASSIGN_OR_RETURN(part.labels, WithContext(labels_.name, labels_.reader.Read(limit)));
  return part;
}

absl::StatusOr<LabelledTiles> LoadLabelledTiles(const fs::path& images) {
  INKLING_ASSIGN_OR_RETURN(LabelledReader reader, LabelledReader::Open(images));
  if (reader.count() > kMaxLoadedTiles) {
    return InvalidArgument("{}: {} images are over the limit of {}", Printable(images.native()),
                           reader.count(), kMaxLoadedTiles);
  }
  LabelledTiles all;
  while (all.size() < reader.count()) {
    INKLING_ASSIGN_OR_RETURN(const LabelledTiles part, reader.Read(kTilesPerRead));
    all.tiles.insert(all.tiles.end(), part.tiles.begin(), part.tiles.end());
    all.labels.insert(all.labels.end(), part.labels.begin(), part.labels.end());
  }
  return all;
}

}  // namespace inkling

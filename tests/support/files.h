#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace inkling {

// A new folder that goes with its contents.
class TempFolder {
 public:
  TempFolder();
  ~TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

  // Writes in place, and makes the folders above.
  std::filesystem::path Write(const std::string& name, std::string_view bytes) const;

 private:
  std::filesystem::path path_;
};

// A file of the checkout: the one that this was built from, or else the working directory.
std::filesystem::path SourceFile(const std::string& name);

// A set under INKLING_TEST_DATA; nothing if the variable is not set.
std::optional<std::filesystem::path> DataSet(const std::string& name);

}  // namespace inkling

#include "tests/support/files.h"

#include <cstdlib>
#include <fstream>

namespace inkling {

namespace fs = std::filesystem;

TempFolder::TempFolder() {
  std::string pattern = fs::temp_directory_path() / "inkling-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make " + pattern);
  path_ = pattern;
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path TempFolder::Write(const std::string& name, std::string_view bytes) const {
  fs::path path = path_ / name;
  fs::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

fs::path SourceFile(const std::string& name) {
  return (fs::exists(INKLING_SOURCE_DIR) ? fs::path(INKLING_SOURCE_DIR) : fs::current_path()) /
         name;
}

std::optional<fs::path> DataSet(const std::string& name) {
  const char* const root = std::getenv("INKLING_TEST_DATA");
  if (root == nullptr) return std::nullopt;
  return fs::path(root) / name;
}

}  // namespace inkling

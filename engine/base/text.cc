#include "engine/base/text.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

namespace inkling {
namespace {

constexpr size_t kMaxQuotedBytes = 80;

std::string Escaped(std::string_view text, size_t limit) {
  const std::string quoted = fmt::format("{:?}", text.substr(0, limit));
  return quoted.substr(1, quoted.size() - 2) + (text.size() > limit ? "..." : "");
}

}  // namespace

std::string Printable(std::string_view text, size_t limit) {
  // Quotes and backslashes do no harm outside quotes, and leaving them keeps this idempotent.
  return absl::StrReplaceAll(Escaped(text, limit), {{R"(\")", R"(")"}, {R"(\\)", R"(\)"}});
}

std::string Quoted(std::string_view name) { return '"' + Escaped(name, kMaxQuotedBytes) + '"'; }

}  // namespace inkling

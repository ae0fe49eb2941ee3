#include "program/address.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include <algorithm>

#include "engine/base/text.h"

namespace inkling {
namespace {

constexpr int kMaxPort = 65535;

bool IsHost(std::string_view host) {
  const bool bracketed = host.size() > 2 && host.front() == '[' && host.back() == ']';
  if (bracketed) host = host.substr(1, host.size() - 2);
  return std::ranges::all_of(host, [&](char c) {
    return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '_' || (bracketed && c == ':');
  });
}

}  // namespace

std::string Address::ToString() const { return fmt::format("{}:{}", host, port); }

absl::StatusOr<Address> ParseAddress(const std::string& text) {
  const size_t colon = text.rfind(':');
  Address address{.host = text.substr(0, colon)};
  if (colon == std::string::npos || !absl::SimpleAtoi(text.substr(colon + 1), &address.port) ||
      address.port < 0 || address.port > kMaxPort || !IsHost(address.host)) {
    return InvalidArgument("{} is not an address such as 127.0.0.1:8001 or [::1]:8001", Quoted(text));
  }
  if (address.host.empty()) address.host = "127.0.0.1";
  return address;
}

}  // namespace inkling

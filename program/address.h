#pragma once

#include <string>

#include "engine/base/status.h"

namespace inkling {

struct Address {
  std::string host;  // A name, an IPv4 address, or an IPv6 address in brackets.
  int port = 0;

  std::string ToString() const;
};

// Reads "HOST:PORT". Without the host, ":PORT" is on loopback.
absl::StatusOr<Address> ParseAddress(const std::string& text);

}  // namespace inkling

#pragma once

#include <string_view>

namespace inkling {

// All of clients/web as one HTML file. embed_page.cmake defines it.
extern const std::string_view kPageText;

}  // namespace inkling

#pragma once

#include <chrono>
#include <cstddef>
#include <string_view>

namespace inkling {

// Progress on standard error. A terminal gets one line that is redrawn; a log gets a new line at
// each milestone.
class ProgressBar {
 public:
  ProgressBar();
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  // Whether it is time to call `Update`, which spares callers the formatting otherwise.
  bool WantsUpdate(bool milestone) const;

  // Shows `text` with the rate of images and the time left.
  void Update(double fraction, size_t images, std::string_view text);

 private:
  using Clock = std::chrono::steady_clock;

  bool terminal_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point drawn_at_ = start_;
};

}  // namespace inkling

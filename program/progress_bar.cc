#include "program/progress_bar.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <string>

namespace inkling {
namespace {

constexpr std::chrono::milliseconds kRedrawInterval{100};
constexpr size_t kMaxBarCells = 24;

size_t TerminalColumns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

ProgressBar::ProgressBar() : terminal_(isatty(STDERR_FILENO) == 1) {}

ProgressBar::~ProgressBar() {
  if (terminal_ && drawn_at_ != start_) std::fputc('\n', stderr);
}

bool ProgressBar::WantsUpdate(bool milestone) const {
  return milestone || (terminal_ && Clock::now() - drawn_at_ >= kRedrawInterval);
}

void ProgressBar::Update(double fraction, size_t images, std::string_view text) {
  drawn_at_ = Clock::now();
  const double seconds = std::chrono::duration<double>(drawn_at_ - start_).count();
  const auto left = static_cast<int>(fraction > 0 ? seconds * (1 - fraction) / fraction : 0);
  const std::string line =
      fmt::format("{}  {:.0f}k/s  {}:{:02} left", text,
                  static_cast<double>(images) / seconds / 1000, left / 60, left % 60);
  if (!terminal_) {
    fmt::print(stderr, "{}\n", line);
    return;
  }

  // A line that wrapped could not be redrawn, so the bar takes only the room that is left.
  const size_t room = TerminalColumns() - 1;
  const size_t cells = std::min(kMaxBarCells, room - std::min(room, line.size() + 1));
  std::string bar;
  for (size_t i = 0; i < cells; ++i) {
    bar += static_cast<double>(i) + 0.5 < fraction * static_cast<double>(cells) ? "█" : "░";
  }
  fmt::print(stderr, "\r{}{}{}\033[K", bar, cells > 0 ? " " : "", line.substr(0, room));
}

}  // namespace inkling

#pragma once

#include <unistd.h>

#include <chrono>
#include <iostream>
#include <string>

#include "baleen/core/error.hpp"

namespace baleen::cli {

/// Messages on standard error, and on a terminal one line of progress that is redrawn in place.
class Console {
 public:
  explicit Console(bool quiet) : quiet_(quiet) {}
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() { erase_progress(); }

  template <class... Parts>
  void say(const Parts&... parts) {
    erase_progress();
    if (!quiet_) std::cerr << message(parts..., '\n');
  }

  /// Even when quiet.
  template <class... Parts>
  void warn(const Parts&... parts) {
    erase_progress();
    std::cerr << message("Warning: ", parts..., '\n');
  }

  template <class... Parts>
  void show_progress(const Parts&... parts) {
    const auto now = std::chrono::steady_clock::now();
    if (quiet_ || !is_terminal_ || now - drawn_ < std::chrono::milliseconds(100)) return;
    std::cerr << message('\r', parts..., "\x1b[K");
    drawn_ = now;
  }

  void erase_progress() {
    if (drawn_ != decltype(drawn_){}) std::cerr << "\r\x1b[K";
    drawn_ = {};
  }

 private:
  bool quiet_;
  bool is_terminal_ = isatty(STDERR_FILENO) != 0;
  std::chrono::steady_clock::time_point drawn_;
};

}  // namespace baleen::cli

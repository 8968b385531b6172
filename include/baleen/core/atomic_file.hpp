#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <random>
#include <string_view>
#include <system_error>

#include "baleen/core/error.hpp"

namespace baleen {

/// Throws with the reason that the last system call gave.
[[noreturn]] inline void fail_to_write(const std::filesystem::path& path) {
  fail("cannot write ", path, ": ", std::generic_category().message(errno));
}

/// The temporary file that is being written, or null: for a program's signal handler to remove.
inline std::atomic<const char*> unfinished_file;

/// Calls write(temporary path), then moves that file to `path`. After any failure `path` is as it
/// was. A device or a pipe is written directly.
template <class Write>
void write_atomically(const std::filesystem::path& path, const Write& write) {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::file_status existing = fs::status(path, error);
  require(!fs::is_directory(existing), "cannot write ", path, ": it is a folder");
  if (fs::is_other(existing)) return write(path);

  const fs::path target = fs::exists(existing) ? fs::canonical(path) : path;
  const fs::path temporary = target.parent_path() / message(".baleen-", std::random_device()());
  // The new file is never more widely readable than the one that it replaces.
  const auto mode =
      fs::exists(existing) ? static_cast<mode_t>(existing.permissions()) | S_IWUSR : 0666;
  const int file = ::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (file < 0) fail_to_write(path);
  unfinished_file = temporary.c_str();
  const auto close = [&] {
    unfinished_file = nullptr;
    ::close(file);
  };
  try {
    write(temporary);
    if (::fsync(file) != 0) fail_to_write(path);
    fs::rename(temporary, target, error);
    require(!error, "cannot write ", path, ": ", error.message());
  } catch (...) {
    fs::remove(temporary, error);
    close();
    throw;
  }
  close();
}

inline void write_file(const std::filesystem::path& path, std::string_view bytes) {
  write_atomically(path, [&](const std::filesystem::path& temporary) {
    std::ofstream file(temporary, std::ios::binary);
    file << bytes;
    file.close();
    if (!file) fail_to_write(path);
  });
}

}  // namespace baleen

#pragma once

#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>
#include <string>

#include "baleen/core/error.hpp"

namespace baleen::test {

#ifdef BALEEN_SOURCE
/// Models and a journal of format 1.
inline const std::filesystem::path kStored = BALEEN_SOURCE "/tests/stored/1";
#endif

/// A folder that is removed with all that it holds.
class ScratchFolder {
 public:
  ScratchFolder() { std::filesystem::create_directory(path_); }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_ =
      std::filesystem::temp_directory_path() / message("baleen-test-", std::random_device()());
};

inline std::string read_bytes(const std::filesystem::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

inline void write_bytes(const std::filesystem::path& path, const std::string& bytes) {
  std::filesystem::remove(path);  // Truncating makes some file systems flush.
  std::ofstream(path, std::ios::binary) << bytes;
}

}  // namespace baleen::test

#pragma once

#include <arrow/io/type_fwd.h>
#include <arrow/type_fwd.h>

#include <memory>
#include <string>
#include <vector>

namespace baleen::cli {

/// A file, a pipe, or standard input under the name "-".
struct Input {
  std::string path;
  /// The bytes of a pipe that must be read more than once.
  std::shared_ptr<arrow::Buffer> held{};

  std::string name() const { return path == "-" ? "standard input" : path; }
  bool can_reopen() const;
  /// Unpacked, and in UTF-8.
  std::shared_ptr<arrow::io::InputStream> text(const std::string& encoding) const;
  std::shared_ptr<arrow::io::RandomAccessFile> file() const;
};

using InputFiles = std::vector<Input>;

/// With `hold`, pipes are read into memory now, so that each input can be opened again.
InputFiles inputs_at(const std::vector<std::string>& paths, bool hold);

}  // namespace baleen::cli

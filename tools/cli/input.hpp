#pragma once

#include <arrow/io/type_fwd.h>
#include <arrow/type_fwd.h>

#include <memory>
#include <string>
#include <vector>

#include "read_options.hpp"

namespace baleen::cli {

/// A file, a pipe, or standard input under the name "-".
class Input {
 public:
  /// Reads the first megabytes of a pipe, or with `is_parquet` all of it.
  Input(std::string given, bool is_parquet);

  std::string name() const { return path == "-" ? "standard input" : path; }
  /// A long pipe can be read only once.
  bool can_reopen() const { return rest_ == nullptr; }
  /// The same input, or of a long pipe its first lines, which can be read without using it up.
  Input start() const;
  /// The same input, with all of a pipe in memory.
  Input whole() const;

  /// Unpacked, and in UTF-8.
  std::shared_ptr<arrow::io::InputStream> text(const std::string& encoding) const;
  std::shared_ptr<arrow::io::RandomAccessFile> file() const;

  std::string path;

 private:
  /// What has been read of a pipe, and the pipe if there is more.
  std::shared_ptr<arrow::Buffer> held_;
  std::shared_ptr<arrow::io::InputStream> rest_;
};

using InputFiles = std::vector<Input>;

InputFiles inputs_at(const std::vector<std::string>& paths, const FileFormat& format);

}  // namespace baleen::cli

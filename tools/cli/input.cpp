#include "input.hpp"

#include <arrow/buffer.h>
#include <arrow/io/api.h>
#include <arrow/io/transform.h>
#include <arrow/util/compression.h>
#include <iconv.h>

#include <cerrno>
#include <filesystem>
#include <fstream>

#include "arrow_errors.hpp"
#include "file_kinds.hpp"

namespace baleen::cli {
namespace {

using Stream = std::shared_ptr<arrow::io::InputStream>;
using Block = std::shared_ptr<arrow::Buffer>;

bool is_pipe(const std::string& path) {
  std::error_code ignored;
  return path == "-" || std::filesystem::is_other(path, ignored);
}

/// Arrow's own files must be seekable.
Stream open_pipe(const std::string& path) {
  class Pipe : public arrow::io::InputStream {
   public:
    explicit Pipe(const std::string& name) : file_(name, std::ios::binary) {
      require(file_.is_open(), "it cannot be opened");
    }
    arrow::Status Close() override { return arrow::Status::OK(); }
    bool closed() const override { return false; }
    arrow::Result<std::int64_t> Tell() const override { return position_; }

    arrow::Result<std::int64_t> Read(std::int64_t count, void* to) override {
      position_ += file_.read(static_cast<char*>(to), count).gcount();
      if (file_.bad()) return arrow::Status::IOError("it cannot be read to its end");
      return file_.gcount();
    }

    arrow::Result<Block> Read(std::int64_t count) override {
      std::string bytes(count, '\0');
      ARROW_ASSIGN_OR_RAISE(const std::int64_t size, Read(count, bytes.data()));
      bytes.resize(size);
      return arrow::Buffer::FromString(std::move(bytes));
    }

   private:
    std::ifstream file_;
    std::int64_t position_ = 0;
  };
  return std::make_shared<Pipe>(path == "-" ? "/dev/stdin" : path);
}

Stream as_utf8(const Stream& stream, const std::string& encoding) {
  iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  require(reinterpret_cast<std::intptr_t>(opened) != -1, "there is no encoding '", encoding, "'");
  const std::shared_ptr<void> converter(opened, iconv_close);
  // A block may end inside a character, whose start then waits in `bytes`.
  const auto convert = [=, bytes = std::string(),
                        done = std::size_t{0}](const Block& block) mutable -> arrow::Result<Block> {
    bytes += std::string_view(*block);
    std::string text(3 * bytes.size(), '\0');
    char* from = bytes.data();
    char* to = text.data();
    std::size_t unread = bytes.size(), room = text.size();
    iconv(converter.get(), &from, &unread, &to, &room);
    const bool is_wrong = unread > 0 && (errno != EINVAL || block->size() == 0);
    done += bytes.size() - unread;
    if (is_wrong) return arrow::Status::Invalid("byte ", done + 1, " is not ", encoding);
    bytes.erase(0, bytes.size() - unread);
    text.resize(text.size() - room);
    return arrow::Buffer::FromString(std::move(text));
  };
  return std::make_shared<arrow::io::TransformInputStream>(stream, convert);
}

}  // namespace

Input::Input(std::string given, bool is_parquet) : path(std::move(given)) {
  if (!is_pipe(path)) return;
  constexpr std::int64_t kStart = 1 << 22;
  rest_ = open_pipe(path);
  held_ = value_of(rest_->Read(kStart));
  if (is_parquet || held_->size() < kStart) *this = whole();
}

Input Input::start() const {
  Input result = *this;
  if (rest_ != nullptr)
    result.held_ = arrow::SliceBuffer(
        held_, 0, static_cast<std::int64_t>(std::string_view(*held_).rfind('\n') + 1));
  result.rest_ = nullptr;
  return result;
}

Input Input::whole() const {
  Input result = *this;
  if (rest_ == nullptr) return result;
  arrow::BufferVector blocks{held_};
  while (blocks.emplace_back(value_of(rest_->Read(1 << 22)))->size() > 0) continue;
  result.held_ = value_of(arrow::ConcatenateBuffers(blocks));
  result.rest_ = nullptr;
  return result;
}

std::shared_ptr<arrow::io::RandomAccessFile> Input::file() const {
  if (held_ != nullptr) return std::make_shared<arrow::io::BufferReader>(held_);
  return value_of(arrow::io::ReadableFile::Open(path));
}

Stream Input::text(const std::string& encoding) const {
  static const auto gzip = value_of(arrow::util::Codec::Create(arrow::Compression::GZIP));
  const auto after_the_start = [first = held_](const Block& block) mutable -> arrow::Result<Block> {
    if (first == nullptr) return block;
    return arrow::ConcatenateBuffers({std::exchange(first, nullptr), block});
  };
  Stream stream = rest_ == nullptr
                      ? Stream(file())
                      : std::make_shared<arrow::io::TransformInputStream>(rest_, after_the_start);
  if (names_gzip(path))
    stream = value_of(arrow::io::CompressedInputStream::Make(gzip.get(), stream));
  return encoding.empty() ? stream : as_utf8(stream, encoding);
}

InputFiles inputs_at(const std::vector<std::string>& paths, const FileFormat& format) {
  InputFiles inputs;
  for (const std::string& path : paths)
    inputs.emplace_back(path, format.kind == "parquet" || names_parquet(path));
  return inputs;
}

}  // namespace baleen::cli

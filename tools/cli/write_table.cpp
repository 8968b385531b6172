#include "write_table.hpp"

#include <arrow/builder.h>
#include <arrow/csv/api.h>
#include <arrow/io/api.h>
#include <arrow/table.h>
#include <arrow/util/compression.h>
#include <parquet/arrow/writer.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cctype>
#include <memory>

#include "arrow_errors.hpp"
#include "baleen/core/atomic_file.hpp"
#include "baleen/core/thread_pool.hpp"
#include "file_kinds.hpp"
#include "read_options.hpp"

namespace baleen::cli {
namespace {

/// Ids such as -17 and -Mx3_a can do nothing in a spreadsheet, and must still join.
bool is_formula(std::string_view text) {
  if (text.find_first_of("=@\t\r") == 0) return true;
  return text.find_first_of("+-") == 0 && std::ranges::any_of(text.substr(1), [](unsigned char c) {
           return std::isalnum(c) == 0 && c != '_' && c != '-' && c != '.';
         });
}

/// Some rows of a table, for Arrow.
class Slice {
 public:
  Slice(const Table& source, std::size_t first, std::size_t end, const WriteOptions& options,
        bool is_text)
      : first_(first), rows_(end - first), options_(options), is_text_(is_text) {
    arrow::FieldVector fields;
    arrow::ArrayVector arrays;
    for (const Column& column : source.columns()) {
      arrays.push_back(column.is_numeric() ? numbers(column) : texts(column));
      const bool is_unsafe = is_text && is_formula(column.name());
      fields.push_back(
          arrow::field(is_unsafe ? "'" + column.name() : column.name(), arrays.back()->type()));
    }
    table = arrow::Table::Make(arrow::schema(fields), arrays);
  }

  std::shared_ptr<arrow::Buffer> csv(bool with_header) const {
    using arrow::csv::QuotingStyle;
    auto options = arrow::csv::WriteOptions::Defaults();
    options.include_header = with_header;
    options.quoting_style = has_marks_ ? QuotingStyle::Needed : QuotingStyle::None;
    options.quoting_header = std::ranges::any_of(table->ColumnNames(), needs_quotes)
                                 ? QuotingStyle::Needed
                                 : QuotingStyle::None;
    const auto stream = value_of(arrow::io::BufferOutputStream::Create());
    check(arrow::csv::WriteCSV(*table, options, stream.get()));
    return value_of(stream->Finish());
  }

  std::shared_ptr<arrow::Table> table;
  std::size_t guarded = 0;

 private:
  static bool needs_quotes(const std::string& text) {
    return text.find_first_of(",\"\r\n") != std::string::npos;
  }

  template <class Builder>
  static std::shared_ptr<arrow::Array> built(Builder builder, std::span<const double> values,
                                             double unit = 1) {
    check(builder.Reserve(static_cast<std::int64_t>(values.size())));
    for (const double value : values) {
      std::isnan(value) ? builder.UnsafeAppendNull()
                        : builder.UnsafeAppend(static_cast<Builder::value_type>(
                              unit == 1 ? value : std::round(value * unit)));
    }
    return value_of(builder.Finish());
  }

  std::shared_ptr<arrow::Array> numbers(const Column& column) const {
    const std::span<const double> values = column.numbers().subspan(first_, rows_);
    if (std::ranges::contains(options_.times, column.name()))
      return built(
          arrow::TimestampBuilder(arrow::timestamp(arrow::TimeUnit::SECOND, is_text_ ? "" : "UTC"),
                                  arrow::default_memory_pool()),
          values, 86400);
    // Whole numbers read the same as integers, which Arrow writes several times as fast.
    const auto is_whole = [](double value) {
      return std::isnan(value) || (std::abs(value) < 1e6 && value == static_cast<int>(value));
    };
    if (is_text_ && std::ranges::all_of(values, is_whole))
      return built(arrow::Int32Builder(), values);
    return options_.precision == Precision::kSingle ? built(arrow::FloatBuilder(), values)
                                                    : built(arrow::DoubleBuilder(), values);
  }

  std::shared_ptr<arrow::Array> texts(const Column& column) {
    arrow::LargeStringBuilder builder;
    for (const std::int32_t code : column.codes().subspan(first_, rows_)) {
      const std::string& level = column.levels()[code];
      const bool is_unsafe = is_text_ && is_formula(level);
      guarded += is_unsafe ? 1 : 0;
      has_marks_ = has_marks_ || needs_quotes(level);
      check(level.empty() ? builder.AppendNull()
            : is_unsafe   ? builder.Append("'" + level)
                          : builder.Append(level));
    }
    return value_of(builder.Finish());
  }

  std::size_t first_;
  std::size_t rows_;
  const WriteOptions& options_;
  bool is_text_;
  bool has_marks_ = false;
};

class Writer {
 public:
  Writer(const std::string& path, std::shared_ptr<arrow::io::OutputStream> stream,
         const WriteOptions& options)
      : is_parquet_(names_parquet(path)),
        options_(options),
        pool_(options.threads),
        stream_(std::move(stream)) {
    if (names_gzip(path))
      stream_ = value_of(arrow::io::CompressedOutputStream::Make(gzip_.get(), stream_));
  }

  /// Threads turn slices into text, and the slices go out in order.
  void write(const Table& table) {
    const std::size_t slice = (is_parquet_ ? 1 << 22 : 1 << 17) / table.columns().size() + 1;
    const std::size_t round = is_parquet_ ? 1 : 2 * pool_.threads();
    for (std::size_t start = 0; start < table.rows(); start += round * slice) {
      std::vector<std::shared_ptr<arrow::Buffer>> texts(round);
      pool_.run_blocks(std::min(round * slice, table.rows() - start), slice,
                       [&](std::size_t first, std::size_t end, int /*thread*/) {
                         const Slice part(table, start + first, start + end, options_,
                                          !is_parquet_);
                         if (is_parquet_) return write_parquet(*part.table);
                         texts[first / slice] = part.csv(is_new_ && first == 0);
                         guarded_ += part.guarded;
                       });
      is_new_ = false;
      for (const auto& text : texts) {
        if (text != nullptr) check(stream_->Write(text));
      }
    }
  }

  std::size_t close() {
    if (parquet_ != nullptr) check(parquet_->Close());
    check(stream_->Close());
    return guarded_;
  }

 private:
  void write_parquet(const arrow::Table& table) {
    if (parquet_ == nullptr)
      parquet_ = value_of(
          parquet::arrow::FileWriter::Open(*table.schema(), arrow::default_memory_pool(), stream_));
    check(parquet_->WriteTable(table));
  }

  bool is_parquet_;
  const WriteOptions& options_;
  ThreadPool pool_;
  std::unique_ptr<arrow::util::Codec> gzip_ =
      value_of(arrow::util::Codec::Create(arrow::Compression::GZIP));
  std::shared_ptr<arrow::io::OutputStream> stream_;
  std::unique_ptr<parquet::arrow::FileWriter> parquet_;
  bool is_new_ = true;
  std::atomic<std::size_t> guarded_ = 0;
};

}  // namespace

std::size_t write_parts(const std::string& path, const WriteOptions& options,
                        const std::function<void(const TakeTable&)>& produce) {
  std::size_t guarded = 0;
  const auto naming_the_file = [&](const auto& work) {
    try {
      return work();
    } catch (const Error& error) {
      fail("cannot write ", path, ": ", error.what());
    }
  };
  const auto write = [&](const auto& file) {
    Writer writer(
        path, naming_the_file([&] { return value_of(arrow::io::FileOutputStream::Open(file)); }),
        options);
    produce([&](const Table& table) { naming_the_file([&] { writer.write(table); }); });
    guarded = naming_the_file([&] { return writer.close(); });
  };
  path == "-"
      ? write(dup(STDOUT_FILENO))
      : write_atomically(path, [&](const std::filesystem::path& file) { write(file.string()); });
  return guarded;
}

}  // namespace baleen::cli

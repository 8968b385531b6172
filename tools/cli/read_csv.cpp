#include "read_csv.hpp"

#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/csv/api.h>
#include <arrow/io/api.h>
#include <arrow/io/transform.h>
#include <arrow/table.h>
#include <arrow/util/compression.h>
#include <arrow/util/value_parsing.h>
#include <iconv.h>

#include <algorithm>
#include <utility>

#include "arrow_errors.hpp"
#include "csv_dialect.hpp"
#include "file_kinds.hpp"
#include "formatted_numbers.hpp"
#include "quote_check.hpp"

namespace baleen::cli {
namespace {

using Stream = std::shared_ptr<arrow::io::InputStream>;

/// Also the longest header or row.
constexpr int kBlockBytes = 1 << 22;

Stream as_utf8(const Stream& stream, const std::string& encoding) {
  const std::unique_ptr<void, int (*)(iconv_t)> converter(
      [&] {
        iconv_t opened = iconv_open("UTF-8", encoding.c_str());
        require(reinterpret_cast<std::intptr_t>(opened) != -1, "there is no encoding '", encoding,
                "'");
        return opened;
      }(),
      iconv_close);
  std::string bytes;
  for (auto block = value_of(stream->Read(kBlockBytes)); block->size() > 0;
       block = value_of(stream->Read(kBlockBytes))) {
    bytes += block->ToString();
  }
  std::string text(3 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  iconv(converter.get(), &from, &unread, &to, &room);
  require(unread == 0, "byte ", bytes.size() - unread + 1, " is not ", encoding);
  text.resize(text.size() - room);
  return std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(std::move(text)));
}

Stream open_text(const std::string& path, const TextFormat& format) {
  static const auto gzip = value_of(arrow::util::Codec::Create(arrow::Compression::GZIP));
  Stream stream = value_of(arrow::io::ReadableFile::Open(path));
  if (names_gzip(path))
    stream = value_of(arrow::io::CompressedInputStream::Make(gzip.get(), stream));
  return format.encoding.empty() ? stream : as_utf8(stream, format.encoding);
}

/// The column as numbers, if every cell is a formatted number or one of `gaps`; else null.
std::shared_ptr<arrow::ChunkedArray> as_numbers(const arrow::ChunkedArray& column, char decimal,
                                                const std::vector<std::string>& gaps) {
  FormattedNumbers numbers(decimal);
  arrow::DoubleBuilder builder;
  for (const auto& chunk : column.chunks()) {
    const auto& cells = static_cast<const arrow::StringArray&>(*chunk);
    for (std::int64_t i = 0; i < cells.length(); ++i) {
      const std::string_view cell = trimmed(cells.GetView(i));
      const auto number = std::ranges::count(gaps, cell) > 0 ? kMissing : numbers.read(cell);
      if (!number) return nullptr;
      check(builder.Append(*number));
    }
  }
  return std::make_shared<arrow::ChunkedArray>(value_of(builder.Finish()));
}

Stream checking_quotes(const Stream& stream, char separator) {
  using Block = std::shared_ptr<arrow::Buffer>;
  return std::make_shared<arrow::io::TransformInputStream>(
      stream, [quotes = QuoteCheck(separator)](const Block& block) mutable -> arrow::Result<Block> {
        try {
          quotes.read(std::string_view(*block));
        } catch (const Error& error) {
          return arrow::Status::Invalid(error.what());
        }
        return block;
      });
}

ArrowTable parse(const Stream& stream, const CsvDialect& dialect,
                 const arrow::csv::ConvertOptions& converting) {
  check(stream->Advance(static_cast<std::int64_t>(dialect.body)));
  auto reading = arrow::csv::ReadOptions::Defaults();
  reading.block_size = kBlockBytes;
  reading.column_names = dialect.names;
  auto parsing = arrow::csv::ParseOptions::Defaults();
  parsing.delimiter = dialect.separator;
  parsing.newlines_in_values = true;
  parsing.invalid_row_handler = [](const arrow::csv::InvalidRow& row) {
    const bool is_blank = row.text.find_first_not_of(" \t,;|") == std::string_view::npos;
    return is_blank ? arrow::csv::InvalidRowResult::Skip : arrow::csv::InvalidRowResult::Error;
  };
  return value_of(value_of(arrow::csv::TableReader::Make(arrow::io::default_io_context(),
                                                         checking_quotes(stream, dialect.separator),
                                                         reading, parsing, converting))
                      ->Read());
}

arrow::csv::ConvertOptions conversions(const CsvDialect& dialect, const ReadOptions& options) {
  auto converting = arrow::csv::ConvertOptions::Defaults();
  converting.null_values.insert(converting.null_values.end(), {" ", "None", "\\N"});
  converting.decimal_point = dialect.decimal;
  converting.timestamp_parsers = {arrow::TimestampParser::MakeISO8601()};
  for (const std::string& format : dialect.date_formats) {
    converting.timestamp_parsers.push_back(arrow::TimestampParser::MakeStrptime(format));
  }
  for (const std::string& name : dialect.names) {
    if (!name.empty()) converting.include_columns.push_back(name);
  }
  for (const std::string& name : options.as_text) converting.column_types[name] = arrow::utf8();
  return converting;
}

std::vector<std::int64_t> blank_rows(const arrow::Table& table) {
  std::vector<std::int64_t> blank;
  std::int64_t first = 0;
  for (const auto& batch : value_of(arrow::TableBatchReader(table).ToRecordBatches())) {
    for (std::int64_t row = 0; row < batch->num_rows(); ++row) {
      const auto is_empty = [&](const std::shared_ptr<arrow::Array>& cells) {
        return cells->IsNull(row) ||
               (arrow::is_binary_like(cells->type_id()) &&
                trimmed(static_cast<const arrow::BinaryArray&>(*cells).GetView(row)).empty());
      };
      if (std::ranges::all_of(batch->columns(), is_empty)) blank.push_back(first + row);
    }
    first += batch->num_rows();
  }
  return blank;
}

/// Drops rows of separators alone. A row may only seem so because some columns were left out, so
/// the file is then read again in full.
ArrowTable without_blank_rows(const ArrowTable& table, const std::string& path,
                              const TextFormat& format, CsvDialect dialect) {
  if (blank_rows(*table).empty()) return table;
  auto as_bytes = arrow::csv::ConvertOptions::Defaults();
  for (std::size_t i = 0; i < dialect.names.size(); ++i) {
    dialect.names[i] = std::to_string(i);
    as_bytes.column_types[dialect.names[i]] = arrow::binary();
  }
  std::vector<ArrowTable> parts;
  std::int64_t first = 0;
  for (const std::int64_t row : blank_rows(*parse(open_text(path, format), dialect, as_bytes))) {
    if (row > first) parts.push_back(table->Slice(first, row - first));
    first = row + 1;
  }
  parts.push_back(table->Slice(first));
  return value_of(arrow::ConcatenateTables(parts));
}

}  // namespace

ArrowTable read_csv(const std::string& path, const ReadOptions& options) {
  const auto stream = value_of(arrow::io::BufferedInputStream::Create(
      kBlockBytes, arrow::default_memory_pool(), open_text(path, options.format)));
  const std::string_view sample = value_of(stream->Peek(kBlockBytes));
  const CsvDialect dialect = find_dialect(sample, options);
  if (sample.find_first_not_of("\r\n", dialect.body) == std::string_view::npos) return nullptr;
  const arrow::csv::ConvertOptions converting = conversions(dialect, options);
  ArrowTable table = parse(stream, dialect, converting);
  for (int i = 0; i < table->num_columns(); ++i) {
    const std::string name = table->field(i)->name();
    const arrow::Type::type type = table->field(i)->type()->id();
    require(type != arrow::Type::BINARY, "column '", name,
            "' is not UTF-8 text; name the encoding with --encoding");
    if (type != arrow::Type::STRING || converting.column_types.contains(name)) continue;
    if (const auto numbers =
            as_numbers(*table->column(i), dialect.decimal, converting.null_values)) {
      table = value_of(table->SetColumn(i, arrow::field(name, arrow::float64()), numbers));
    }
  }
  return without_blank_rows(table, path, options.format, dialect);
}

}  // namespace baleen::cli

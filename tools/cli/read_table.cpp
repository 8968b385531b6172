#include "read_table.hpp"

#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/c/bridge.h>
#include <arrow/csv/api.h>
#include <arrow/io/api.h>
#include <arrow/memory_pool.h>
#include <arrow/table.h>
#include <arrow/util/compression.h>
#include <arrow/util/value_parsing.h>
#include <iconv.h>
#include <parquet/arrow/reader.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "arrow_errors.hpp"
#include "baleen/data/arrow_import.hpp"
#include "column_names.hpp"
#include "csv_dialect.hpp"
#include "formatted_numbers.hpp"
#include "tidy_table.hpp"

namespace baleen::cli {
namespace {

using ArrowTable = std::shared_ptr<arrow::Table>;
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
  if (name_key(path).ends_with(".gz"))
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

ArrowTable read_csv(const std::string& path, const ReadOptions& options) {
  const auto stream = value_of(arrow::io::BufferedInputStream::Create(
      kBlockBytes, arrow::default_memory_pool(), open_text(path, options.format)));
  const std::string_view sample = value_of(stream->Peek(kBlockBytes));
  const CsvDialect dialect = find_dialect(sample, options);
  require(sample.find_first_not_of("\r\n", dialect.body) != std::string_view::npos,
          "it has a header but no rows");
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

  const auto reader = value_of(arrow::csv::TableReader::Make(arrow::io::default_io_context(),
                                                             stream, reading, parsing, converting));
  ArrowTable table = value_of(reader->Read());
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
  return table;
}

ArrowTable read_parquet(const std::string& path, const ReadOptions& options) {
  const auto reader = value_of(parquet::arrow::OpenFile(
      value_of(arrow::io::ReadableFile::Open(path)), arrow::default_memory_pool()));
  std::shared_ptr<arrow::Schema> schema;
  check(reader->GetSchema(&schema));
  const std::vector<std::string> names = choose_names(schema->field_names(), options);
  arrow::FieldVector fields;
  arrow::ChunkedArrayVector columns;
  for (int i = 0; i < schema->num_fields(); ++i) {
    if (names[i].empty()) continue;
    check(reader->ReadColumn(i, &columns.emplace_back()));
    fields.push_back(arrow::field(names[i], columns.back()->type()));
  }
  return arrow::Table::Make(arrow::schema(fields), columns);
}

ArrowTable read_file(const std::string& path, const ReadOptions& options) {
  try {
    const std::string key = name_key(path);
    return key.ends_with(".parquet") || key.ends_with(".pq") ? read_parquet(path, options)
                                                             : read_csv(path, options);
  } catch (const std::exception& error) {
    fail("cannot read ", path, ": ", error.what());
  }
}

bool is_text(const arrow::Field& field) {
  const auto* dictionary = dynamic_cast<const arrow::DictionaryType*>(field.type().get());
  const arrow::Type::type type =
      (dictionary == nullptr ? field.type() : dictionary->value_type())->id();
  return arrow::is_string(type) || type == arrow::Type::STRING_VIEW;
}

/// Reads every file, with each column as text in all of them if it is text in any.
std::vector<ArrowTable> read_files(const std::vector<std::string>& paths, ReadOptions& options) {
  std::vector<ArrowTable> tables{read_file(paths[0], options)};
  const std::vector<std::string> names = tables[0]->ColumnNames();
  options.needed = names;
  options.keep_others = false;
  for (std::size_t i = 1; i < paths.size(); ++i) tables.push_back(read_file(paths[i], options));

  std::vector<bool> is_stale(paths.size());
  for (const std::string& name : names) {
    const auto has_text = [&](const ArrowTable& table) {
      const auto field = table->schema()->GetFieldByName(name);
      require(field != nullptr, "two columns are named '", name, "'");
      return is_text(*field);
    };
    if (std::ranges::none_of(tables, has_text)) continue;
    options.as_text.push_back(name);
    for (std::size_t i = 0; i < paths.size(); ++i)
      is_stale[i] = is_stale[i] || !has_text(tables[i]);
  }
  for (std::size_t i = 0; i < paths.size(); ++i) {
    if (is_stale[i]) tables[i] = read_file(paths[i], options);
    std::vector<int> order;
    for (const std::string& name : names) order.push_back(tables[i]->schema()->GetFieldIndex(name));
    tables[i] = value_of(tables[i]->SelectColumns(order));
  }
  return tables;
}

/// Copies column by column, and frees each as it goes, so that the data is never held twice.
Table import_tables(std::vector<ArrowTable> tables, const std::vector<std::string>& as_text) {
  const arrow::FieldVector fields = tables[0]->fields();
  std::vector<arrow::ChunkedArrayVector> files;
  std::size_t rows = 0;
  for (ArrowTable& table : tables) {
    rows += table->num_rows();
    files.push_back(std::exchange(table, nullptr)->columns());
  }
  Table result;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const std::string& name = fields[i]->name();
    Column column = std::ranges::count(as_text, name) > 0 ? Column::of_categories(name)
                                                          : Column::of_numbers(name);
    column.reserve(rows);
    for (arrow::ChunkedArrayVector& file : files) {
      for (const auto owner = std::exchange(file[i], nullptr);
           const auto& chunk : owner->chunks()) {
        ArrowArray array{};
        ArrowSchema schema{};
        const ArrowOwner<ArrowArray> array_owner(&array);
        const ArrowOwner<ArrowSchema> schema_owner(&schema);
        check(arrow::ExportArray(*chunk, &array, &schema));
        append_arrow_values(column, schema, array);
      }
    }
    result.add(trim_levels(std::move(column)));
    arrow::default_memory_pool()->ReleaseUnused();
  }
  return result;
}

}  // namespace

Table read_table(const std::vector<std::string>& paths, ReadOptions options) {
  std::vector<ArrowTable> tables = read_files(paths, options);
  return without_blank_rows(import_tables(std::move(tables), options.as_text));
}

}  // namespace baleen::cli

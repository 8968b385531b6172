#include "write_table.hpp"

#include <arrow/builder.h>
#include <arrow/csv/api.h>
#include <arrow/io/api.h>
#include <arrow/table.h>
#include <arrow/util/compression.h>
#include <parquet/arrow/writer.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <memory>

#include "arrow_errors.hpp"
#include "baleen/core/atomic_file.hpp"
#include "file_kinds.hpp"

namespace baleen::cli {
namespace {

/// Ids such as -17 and -Mx3_a can do nothing in a spreadsheet, and must still join.
bool is_formula(std::string_view text) {
  if (text.find_first_of("=@\t\r") == 0) return true;
  return text.find_first_of("+-") == 0 && std::ranges::any_of(text.substr(1), [](unsigned char c) {
           return std::isalnum(c) == 0 && c != '_' && c != '-' && c != '.';
         });
}

struct Converter {
  Precision precision;
  bool guards_formulas;
  std::size_t guarded = 0;

  std::string text(const std::string& value) {
    if (!guards_formulas || !is_formula(value)) return value;
    ++guarded;
    return "'" + value;
  }

  template <class Builder>
  static std::shared_ptr<arrow::Array> numbers(const Column& column) {
    Builder builder;
    for (const double value : column.numbers()) {
      check(std::isnan(value) ? builder.AppendNull()
                              : builder.Append(static_cast<typename Builder::value_type>(value)));
    }
    return value_of(builder.Finish());
  }

  std::shared_ptr<arrow::Array> array(const Column& column) {
    if (column.is_numeric()) {
      return precision == Precision::kSingle ? numbers<arrow::FloatBuilder>(column)
                                             : numbers<arrow::DoubleBuilder>(column);
    }
    arrow::LargeStringBuilder builder;
    for (const std::int32_t code : column.codes()) {
      const std::string& level = column.levels()[code];
      check(level.empty() ? builder.AppendNull() : builder.Append(text(level)));
    }
    return value_of(builder.Finish());
  }

  std::shared_ptr<arrow::Table> table(const Table& source) {
    arrow::FieldVector fields;
    arrow::ArrayVector arrays;
    for (const Column& column : source.columns()) {
      arrays.push_back(array(column));
      fields.push_back(arrow::field(text(column.name()), arrays.back()->type()));
    }
    return arrow::Table::Make(arrow::schema(fields), arrays);
  }
};

}  // namespace

std::size_t write_table(const std::string& path, const Table& table, Precision precision) {
  const bool is_parquet = names_parquet(path);
  Converter converter{precision, !is_parquet};
  const std::shared_ptr<arrow::Table> converted = converter.table(table);

  const auto write = [&](arrow::Result<std::shared_ptr<arrow::io::FileOutputStream>> file) {
    try {
      const auto gzip = value_of(arrow::util::Codec::Create(arrow::Compression::GZIP));
      std::shared_ptr<arrow::io::OutputStream> stream = value_of(std::move(file));
      if (names_gzip(path))
        stream = value_of(arrow::io::CompressedOutputStream::Make(gzip.get(), stream));
      auto options = arrow::csv::WriteOptions::Defaults();
      options.quoting_header =
          std::ranges::any_of(converted->ColumnNames(),
                              [](const std::string& name) {
                                return name.find_first_of(",\"\r\n") != std::string::npos;
                              })
              ? arrow::csv::QuotingStyle::Needed
              : arrow::csv::QuotingStyle::None;
      check(is_parquet
                ? parquet::arrow::WriteTable(*converted, arrow::default_memory_pool(), stream)
                : arrow::csv::WriteCSV(*converted, options, stream.get()));
      check(stream->Close());
    } catch (const Error& error) {
      fail("cannot write ", path, ": ", error.what());
    }
  };
  if (path == "-") {
    write(arrow::io::FileOutputStream::Open(dup(STDOUT_FILENO)));
  } else {
    write_atomically(path, [&](const std::filesystem::path& file) {
      write(arrow::io::FileOutputStream::Open(file));
    });
  }
  return converter.guarded;
}

}  // namespace baleen::cli

#include "read_table.hpp"

#include <arrow/array.h>
#include <arrow/c/bridge.h>
#include <arrow/io/file.h>
#include <arrow/memory_pool.h>
#include <arrow/table.h>
#include <parquet/arrow/reader.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "arrow_errors.hpp"
#include "baleen/data/arrow_import.hpp"
#include "column_names.hpp"
#include "file_kinds.hpp"
#include "read_csv.hpp"
#include "tidy_table.hpp"

namespace baleen::cli {
namespace {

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
    return names_parquet(path) ? read_parquet(path, options) : read_csv(path, options);
  } catch (const std::exception& error) {
    fail("cannot read ", path, ": ", error.what());
  }
}

bool holds_text(const arrow::Table& table, const std::string& name) {
  const auto column = table.GetColumnByName(name);
  require(column != nullptr, "two columns are named '", name, "'");
  const auto* dictionary = dynamic_cast<const arrow::DictionaryType*>(column->type().get());
  const arrow::Type::type type =
      (dictionary == nullptr ? column->type() : dictionary->value_type())->id();
  return (arrow::is_string(type) || type == arrow::Type::STRING_VIEW) &&
         column->null_count() < column->length();
}

/// Reads the files that have rows, with each column as text in all of them if it is text in any.
std::vector<ArrowTable> read_files(const std::vector<std::string>& paths, ReadOptions& options) {
  std::vector<ArrowTable> tables;
  std::vector<std::string> sources;
  for (const std::string& path : paths) {
    const ArrowTable table = read_file(path, options);
    if (table == nullptr) continue;
    if (tables.empty()) options.needed = table->ColumnNames();
    for (const std::string& name : table->ColumnNames()) {
      require(std::ranges::count(options.needed, name) > 0, path, " has the column '", name,
              "', which an earlier file lacks");
    }
    tables.push_back(table);
    sources.push_back(path);
  }
  require(!tables.empty(), paths[0], " has a header but no rows");

  std::vector<bool> is_stale(tables.size());
  for (const std::string& name : options.needed) {
    if (std::ranges::none_of(tables,
                             [&](const ArrowTable& table) { return holds_text(*table, name); }))
      continue;
    options.as_text.push_back(name);
    for (std::size_t i = 0; i < tables.size(); ++i)
      is_stale[i] = is_stale[i] || !holds_text(*tables[i], name);
  }
  for (std::size_t i = 0; i < tables.size(); ++i) {
    if (is_stale[i]) tables[i] = read_file(sources[i], options);
    std::vector<int> order;
    for (const std::string& name : options.needed)
      order.push_back(tables[i]->schema()->GetFieldIndex(name));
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
  Table table = import_tables(std::move(tables), options.as_text);
  refuse_totals_row(table);
  return table;
}

}  // namespace baleen::cli

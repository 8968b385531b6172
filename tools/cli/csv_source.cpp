#include <arrow/array.h>
#include <arrow/csv/api.h>
#include <arrow/io/memory.h>
#include <arrow/table.h>

#include <algorithm>
#include <utility>

#include "baleen/data/names.hpp"
#include "csv_dialect.hpp"
#include "source.hpp"
#include "text_blocks.hpp"

namespace baleen::cli {
namespace {

/// The length of the whole records in `text`, which starts with one, in line `line`. It also
/// refuses a quote that was opened by mistake: Arrow would read all the rows up to the next one as
/// one cell.
std::size_t end_of_records(std::string_view text, bool is_last, char separator, std::size_t line) {
  constexpr std::size_t kNone = std::string_view::npos;
  const auto ends_cell = [&](std::size_t at) {
    return at >= text.size() || text[at] == separator || text[at] == '\n' || text[at] == '\r';
  };
  std::size_t end = 0;
  for (std::size_t at = 0;;) {
    std::size_t open = text.find('"', at);
    while (open != kNone && open > 0 && !ends_cell(open - 1)) open = text.find('"', open + 1);
    const std::string_view outside = text.substr(at, open - at);
    if (const std::size_t last = outside.find_last_of("\r\n"); last != kNone) end = at + last + 1;
    if (open == kNone) return end;
    std::size_t close = text.find('"', open + 1);
    while (close != kNone && text.substr(close + 1).starts_with('"'))
      close = text.find('"', close + 2);
    if (close == kNone && !is_last) return end;
    if (close == kNone ||
        (!ends_cell(close + 1) && text.substr(open, close - open).find('\n') != kNone))
      fail("the quote that opens a cell in line ",
           line + std::ranges::count(text.substr(0, open), '\n'), " is never closed");
    at = close + 1;
  }
}

ArrowTable parse(const TextBlock& block, const CsvDialect& dialect,
                 const arrow::csv::ConvertOptions& converting) {
  auto reading = arrow::csv::ReadOptions::Defaults();
  reading.use_threads = false;
  reading.block_size = static_cast<std::int32_t>(block.bytes->size()) + 1;
  reading.column_names = dialect.names;
  auto parsing = arrow::csv::ParseOptions::Defaults();
  parsing.delimiter = dialect.separator;
  parsing.newlines_in_values = true;
  std::string fault;
  parsing.invalid_row_handler = [&](const arrow::csv::InvalidRow& row) {
    if (row.text.find_first_not_of(" \t,;|") == std::string_view::npos)
      return arrow::csv::InvalidRowResult::Skip;
    fault = message(block.place(std::max<std::int64_t>(row.number, 1) - 1, row.text), " has ",
                    row.actual_columns, " cells, but the header has ", row.expected_columns, ": ",
                    row.text.substr(0, 100));
    return arrow::csv::InvalidRowResult::Error;
  };
  auto table =
      value_of(arrow::csv::TableReader::Make(arrow::io::default_io_context(),
                                             std::make_shared<arrow::io::BufferReader>(block.bytes),
                                             reading, parsing, converting))
          ->Read();
  require(fault.empty(), fault);
  return value_of(std::move(table));
}

arrow::csv::ConvertOptions conversions(const CsvDialect& dialect, const ReadOptions& options) {
  auto converting = arrow::csv::ConvertOptions::Defaults();
  converting.null_values.assign(kGaps.begin(), kGaps.end());
  converting.decimal_point = dialect.decimal;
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
    const arrow::ArrayVector& columns = batch->columns();
    for (std::int64_t row = 0; row < batch->num_rows(); ++row) {
      const auto is_empty = [&](const std::shared_ptr<arrow::Array>& cells) {
        return cells->IsNull(row) ||
               (arrow::is_binary_like(cells->type_id()) &&
                trimmed(static_cast<const arrow::BinaryArray&>(*cells).GetView(row)).empty());
      };
      if (std::ranges::all_of(columns, is_empty)) blank.push_back(first + row);
    }
    first += batch->num_rows();
  }
  return blank;
}

/// Drops rows of separators alone. A row may only seem so because some columns were left out, so
/// the block is then read again in full.
ArrowTable without_blank_rows(const ArrowTable& table, const TextBlock& block, CsvDialect dialect) {
  if (blank_rows(*table).empty()) return table;
  auto as_bytes = arrow::csv::ConvertOptions::Defaults();
  for (std::size_t i = 0; i < dialect.names.size(); ++i) {
    dialect.names[i] = std::to_string(i);
    as_bytes.column_types[dialect.names[i]] = arrow::binary();
  }
  std::vector<ArrowTable> parts;
  std::int64_t first = 0;
  for (const std::int64_t row : blank_rows(*parse(block, dialect, as_bytes))) {
    if (row > first) parts.push_back(table->Slice(first, row - first));
    first = row + 1;
  }
  parts.push_back(table->Slice(first));
  return value_of(arrow::ConcatenateTables(parts));
}

/// A day's file may hold no date that shows the order, where another's does.
std::string date_order_among(const InputFiles& inputs, const ReadOptions& options) {
  for (const Input& input : inputs) {
    if (!input.can_reopen()) continue;
    try {
      std::string order =
          find_dialect(TextBlocks(input.text(options.format.encoding)).sample(), options)
              .date_order;
      if (!order.empty()) return order;
    } catch (const Error&) {
      continue;  // It will be reported in its turn.
    }
  }
  return {};
}

}  // namespace

Source open_csv(const Input& input, const ReadOptions& options, const InputFiles& siblings) {
  TextBlocks blocks(input.text(options.format.encoding));
  CsvDialect dialect = find_dialect(blocks.sample(), options);
  if (!dialect.unclear_date.empty()) {
    dialect.date_order = date_order_among(siblings, options);
    require(!dialect.date_order.empty(), "the date '", dialect.unclear_date,
            "' may have its day or its month first; give --date-order");
  }
  blocks.skip(dialect.body);
  blocks.expect_columns(dialect.names.size());
  return [blocks, dialect, &options]() mutable -> Piece {
    TextBlock block;
    do {
      block = blocks.next([&](std::string_view text, bool is_last) {
        return end_of_records(text, is_last, dialect.separator, blocks.line());
      });
      if (block.bytes->size() == 0) return {};
    } while (std::string_view(*block.bytes).find_first_not_of("\r\n") == std::string_view::npos);
    return {[=, converting = conversions(dialect, options)] {
              return without_blank_rows(parse(block, dialect, converting), block, dialect);
            },
            [=](std::size_t row, std::string_view text) { return block.place(row, text); },
            dialect.decimal, dialect.date_order};
  };
}

}  // namespace baleen::cli

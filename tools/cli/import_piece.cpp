#include "import_piece.hpp"

#include <arrow/array.h>
#include <arrow/c/bridge.h>
#include <arrow/table.h>
#include <algorithm>

#include <optional>

#include "arrow_errors.hpp"
#include "baleen/data/arrow_import.hpp"
#include "csv_dialect.hpp"
#include "tidy_table.hpp"
#include "time_parser.hpp"

namespace baleen::cli {
namespace {

Column import_column(const std::string& name, const arrow::ChunkedArray& cells, bool as_text) {
  const auto* dictionary = dynamic_cast<const arrow::DictionaryType*>(cells.type().get());
  const arrow::Type::type type =
      (dictionary == nullptr ? cells.type() : dictionary->value_type())->id();
  require(type != arrow::Type::BINARY, "column '", name,
          "' is not UTF-8 text; name the encoding with --encoding");
  const bool is_text = as_text || arrow::is_string(type) || type == arrow::Type::STRING_VIEW;
  Column column = is_text ? Column::of_categories(name) : Column::of_numbers(name);
  column.reserve(cells.length());
  for (const auto& chunk : cells.chunks()) {
    ArrowArray array{};
    ArrowSchema schema{};
    const ArrowOwner<ArrowArray> array_owner(&array);
    const ArrowOwner<ArrowSchema> schema_owner(&schema);
    check(arrow::ExportArray(*chunk, &array, &schema));
    append_arrow_values(column, schema, array);
  }
  return trim_levels(std::move(column));
}

/// Reads the distinct cells of a column of text as all numbers, or as all times.
class CellReader {
 public:
  CellReader(const Piece& piece, const ReadOptions& options) : piece_(piece), options_(options) {}

  TimeParser& times() {
    return times_ ? *times_ : times_.emplace(piece_.date_order, options_.time_zone);
  }

  /// As many as can be read, from the first on.
  std::vector<double> values_of(const std::vector<std::string>& cells, bool may_be_times) {
    FormattedNumbers numbers(piece_.decimal);
    std::vector<double> values =
        read(cells, [&](const std::string& cell) { return numbers.read(cell); });
    sign = numbers.currency();
    if (values.size() == cells.size() || !may_be_times) return values;
    std::vector<double> days = read(cells, [&](const std::string& cell) {
      const std::optional<Micros> time = cell.size() <= 40 ? times()(cell) : std::nullopt;
      return time ? std::optional(in_days(*time)) : std::nullopt;
    });
    return days.size() > values.size() ? days : values;
  }

  /// Of the last column.
  std::string_view sign;

 private:
  template <class Read>
  static std::vector<double> read(const std::vector<std::string>& cells, const Read& value_of) {
    std::vector<double> values;
    for (const std::string& cell : cells) {
      const std::optional<double> value =
          std::ranges::contains(kGaps, cell) ? kMissing : value_of(cell);
      if (!value) break;
      values.push_back(*value);
    }
    return values;
  }

  const Piece& piece_;
  const ReadOptions& options_;
  std::optional<TimeParser> times_;
};

bool is_local_time(const arrow::DataType& type) {
  const auto* stamp = dynamic_cast<const arrow::TimestampType*>(&type);
  return stamp != nullptr ? stamp->timezone().empty()
                          : type.id() == arrow::Type::DATE32 || type.id() == arrow::Type::DATE64;
}

}  // namespace

ImportedPiece import_piece(const Piece& piece, const ReadOptions& options) {
  const ArrowTable parsed = piece.parse();
  ImportedPiece result{.rows = static_cast<std::size_t>(parsed->num_rows())};
  CellReader reader(piece, options);
  for (int i = 0; i < parsed->num_columns(); ++i) {
    const std::string& name = parsed->field(i)->name();
    require(!result.table.contains(name), "two columns are named '", name, "'");
    const bool as_text = std::ranges::contains(options.as_text, name);
    const bool is_amount = std::ranges::contains(options.amounts, name);
    require(!is_amount || !arrow::is_temporal(parsed->field(i)->type()->id()), "column '", name,
            "' must hold numbers, not times");
    Column column = import_column(name, *parsed->column(i), as_text);
    if (!as_text && !options.time_zone.empty() && is_local_time(*parsed->field(i)->type())) {
      std::vector<double> days(column.numbers().begin(), column.numbers().end());
      for (double& day : days)
        day = std::isnan(day) ? day : in_days(reader.times().from_local(std::llround(day * kDay)));
      column = Column::of_numbers(name, std::move(days));
    } else if (!as_text && !column.is_numeric()) {
      const std::vector<double> values = reader.values_of(column.levels(), !is_amount);
      if (values.size() == column.levels().size()) {
        if (!reader.sign.empty()) result.signs[name] = reader.sign;
        column = Column::of_numbers(
            name, picked<double>(values, Rows(column.codes().begin(), column.codes().end())));
      } else {
        const std::string& word = column.levels()[values.size()];
        const std::string place = piece.place(
            std::ranges::find(column.codes(), values.size()) - column.codes().begin(), word);
        require(!std::ranges::contains(options.as_numbers, name), "column '", name,
                "' must hold numbers", is_amount ? "" : " or times", ", but ", place, " has '",
                word.substr(0, 100),
                "'; correct it, or give --decimal or --date-order if that is how it is written");
        result.first_words[name] = place;
      }
    }
    result.table.add(std::move(column));
  }
  refuse_totals_row(result.table);
  return result;
}

}  // namespace baleen::cli

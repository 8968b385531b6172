#include "csv_dialect.hpp"

#include <algorithm>
#include <regex>
#include <set>
#include <tuple>

#include "column_names.hpp"

namespace baleen::cli {
namespace {

using Cells = std::vector<std::string>;

constexpr std::string_view kUnclearMark =
    "' may have a decimal mark or a thousands separator; give --decimal";

/// Removes one record from the front of `text`, and returns its cells.
Cells take_record(std::string_view& text, char separator) {
  Cells cells(1);
  for (bool quoted = false; !text.empty();) {
    const char c = text[0];
    text.remove_prefix(1);
    if (c == '"' && (quoted || trimmed(cells.back()).empty())) {
      const bool is_doubled = quoted && text.starts_with('"');
      if (is_doubled) cells.back() += c;
      text.remove_prefix(is_doubled ? 1 : 0);
      quoted = is_doubled || !quoted;
    } else if (!quoted && (c == '\n' || c == '\r')) {
      break;
    } else if (!quoted && c == separator) {
      cells.emplace_back();
    } else {
      cells.back() += c;
    }
  }
  return cells;
}

/// The header is the record that names the most needed columns, so a title may stand above it.
Cells find_header(std::string_view sample, const ReadOptions& options, CsvDialect& dialect) {
  constexpr int kRecordsSearched = 100;
  std::set<std::string> needed;
  for (const std::string& name : options.needed) needed.insert(name_key(name));
  Cells header;
  std::pair<std::ptrdiff_t, std::ptrdiff_t> best{0, 0};
  for (const char separator : {',', ';', '\t', '|'}) {
    std::string_view rest = sample.substr(sample.starts_with("\xEF\xBB\xBF") ? 3 : 0);
    for (int record = 0; record < kRecordsSearched && !rest.empty(); ++record) {
      Cells cells = take_record(rest, separator);
      const std::pair score{
          std::ranges::count_if(cells,
                                [&](const auto& cell) { return needed.contains(name_key(cell)); }),
          std::ranges::count_if(cells, [](const auto& cell) { return !trimmed(cell).empty(); })};
      if (score <= best) continue;
      best = score;
      header = std::move(cells);
      dialect.separator = separator;
      dialect.body = sample.size() - rest.size();
    }
  }
  require(!header.empty(), "it is empty");
  return header;
}

/// For each column that may hold numbers or dates, its first short cells.
std::vector<Cells> sample_columns(std::string_view body, const CsvDialect& dialect,
                                  const ReadOptions& options) {
  constexpr std::size_t kMostCells = 100000;
  std::vector<std::set<std::string>> distinct(dialect.names.size());
  for (std::size_t seen = 0; seen < kMostCells && !body.empty();) {
    const Cells cells = take_record(body, dialect.separator);
    seen += cells.size();
    for (std::size_t i = 0; cells.size() == distinct.size() && i < cells.size(); ++i) {
      if (cells[i].size() <= 40) distinct[i].emplace(trimmed(cells[i]));
    }
  }
  std::vector<Cells> columns;
  for (std::size_t i = 0; i < distinct.size(); ++i) {
    if (dialect.names[i].empty() || std::ranges::contains(options.as_text, dialect.names[i]))
      continue;
    columns.emplace_back(distinct[i].begin(), distinct[i].end());
  }
  return columns;
}

const std::string* first_match(const Cells& cells, const char* pattern) {
  const std::regex expression(pattern);
  const auto cell = std::ranges::find_if(
      cells, [&](const auto& each) { return std::regex_match(each, expression); });
  return cell == cells.end() ? nullptr : &*cell;
}

char find_decimal(const Cells& cells, char separator) {
  // Three digits after the mark may be thousands, so they settle nothing.
  if (first_match(cells, R"([-+]?(?![1-9]\d{0,2}\.\d{3}$)\d*\.\d+([eE].*)?)") != nullptr)
    return '.';
  if (first_match(cells, R"([-+]?(?![1-9]\d{0,2},\d{3}$)\d+,\d+([eE].*)?)") != nullptr) return ',';
  if (first_match(cells, R"(\D*\d+(([, ']\d{3})+\.\d+|(,\d{3}){2,})\D*)") != nullptr) return '.';
  if (first_match(cells, R"(\D*\d+(([. ']\d{3})+,\d+|(\.\d{3}){2}|,\d\d? ?(€|£))\D*)") != nullptr)
    return ',';
  const std::string* unclear =
      first_match(cells, separator == ';' ? R"([-+]?\d+[.,]\d{3})" : R"([-+]?\d+,\d{3})");
  if (unclear != nullptr) fail("'", *unclear, kUnclearMark);
  return '.';
}

/// 850 beside 1.200, and no other kind of fraction, is how some countries write whole numbers.
void refuse_points_that_may_group(const Cells& column) {
  if (std::ranges::none_of(column, [](const auto& cell) { return cell.contains('.'); })) return;
  const std::string* grouped = first_match(column, R"(-?[1-9]\d{0,2}\.\d{3})");
  if (grouped == nullptr || first_match(column, R"(-?[1-9]\d{0,2})") == nullptr) return;
  require(first_match(column, R"((?!-?[1-9]\d{0,2}(\.\d{3})?$|0?$).*)") != nullptr, "'", *grouped,
          kUnclearMark);
}

void find_date_order(const Cells& cells, CsvDialect& dialect) {
  const std::string* day_first =
      first_match(cells, R"((1[3-9]|[23]\d)[-/]\d\d?[-/](\d\d){1,2}(,? .*)?)");
  const std::string* month_first =
      first_match(cells, R"(\d\d?[-/](1[3-9]|[23]\d)[-/](\d\d){1,2}(,? .*)?)");
  const std::string* any = first_match(cells, R"(\d\d?[-/]\d\d?[-/](\d\d){1,2}(,? .*)?)");
  if (day_first != nullptr && month_first != nullptr)
    fail("the date '", *day_first, "' has its day first and '", *month_first,
         "' its month; correct one, and give --date-order");
  if (day_first != nullptr || month_first != nullptr) {
    dialect.date_order = month_first == nullptr ? "dmy" : "mdy";
  } else if (any != nullptr) {
    dialect.unclear_date = *any;
  }
}

}  // namespace

CsvDialect find_dialect(std::string_view sample, const ReadOptions& options) {
  require(!sample.contains('\0'),
          "it is not UTF-8 text; name its encoding with --encoding, or end a Parquet or gzip "
          "file's name in .parquet or .gz; a pipe needs zcat");
  require(!sample.starts_with("{\""),
          "it looks like JSON; end its name in .jsonl, or give --format jsonl");
  CsvDialect dialect;
  dialect.names = choose_names(find_header(sample, options, dialect), options);
  const std::vector<Cells> columns = sample_columns(sample.substr(dialect.body), dialect, options);
  Cells cells;
  for (const Cells& column : columns) {
    std::ranges::copy_if(column, std::back_inserter(cells), [](const auto& cell) {
      return cell.find_first_of(".,/-") != std::string::npos;
    });
  }
  const FileFormat& format = options.format;
  dialect.decimal =
      format.decimal.empty() ? find_decimal(cells, dialect.separator) : format.decimal[0];
  if (format.decimal.empty() && dialect.decimal == '.' && dialect.separator != ',') {
    std::ranges::for_each(columns, refuse_points_that_may_group);
  }
  dialect.date_order = format.date_order;
  if (format.date_order.empty()) find_date_order(cells, dialect);
  return dialect;
}

}  // namespace baleen::cli

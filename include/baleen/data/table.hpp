#pragma once

#include <initializer_list>
#include <iterator>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "baleen/core/checksum.hpp"
#include "baleen/core/rows.hpp"
#include "baleen/data/column.hpp"

namespace baleen {

/// Columns of numbers, by their starts. Derived features read and write these, so that they serve
/// a table and a scorer's fixed buffers alike.
using GivenColumns = std::span<const double* const>;
using NewColumns = std::span<double* const>;

/// Named columns of one length, with a row for each user.
class Table {
 public:
  Table() = default;
  explicit Table(std::vector<Column> columns) {
    for (Column& column : columns) add(std::move(column));
  }

  Table& add(Column column) {
    require(!contains(column.name()), "the table has two columns named '", column.name(), "'");
    require(column.size() <= kMaxRows, "a table holds at most ", kMaxRows, " rows");
    require(columns_.empty() || column.size() == rows(), "column '", column.name(), "' has ",
            column.size(), " rows, but the table has ", rows());
    index_of_[column.name()] = columns_.size();
    columns_.push_back(std::move(column));
    return *this;
  }

  /// Takes the place of the column of its name.
  Table& replace(Column column) {
    require((*this)[column.name()].size() == column.size(), "column '", column.name(), "' has ",
            column.size(), " rows, but the table has ", rows());
    columns_[index_of_.at(column.name())] = std::move(column);
    return *this;
  }

  /// Copies any range of numbers; NaN is missing.
  template <class Numbers = std::initializer_list<double>>
  Table& add_numbers(std::string name, const Numbers& values) {
    return add(Column::of_numbers(std::move(name),
                                  std::vector<double>(std::begin(values), std::end(values))));
  }

  /// Copies any range of texts; the empty text is missing.
  template <class Texts = std::initializer_list<std::string_view>>
  Table& add_categories(std::string name, const Texts& values) {
    Column column = Column::of_categories(std::move(name));
    for (const auto& value : values) column.append(std::string_view(value));
    return add(std::move(column));
  }

  /// Adds columns of numbers, after write(their starts) has filled them.
  template <class Write>
  Table& add_written(const std::vector<std::string>& names, std::size_t count, const Write& write) {
    std::vector<std::vector<double>> values(names.size());
    std::vector<double*> starts;
    for (std::vector<double>& each : values) each.resize(count), starts.push_back(each.data());
    write(NewColumns(starts));
    for (std::size_t i = 0; i < names.size(); ++i)
      add(Column::of_numbers(names[i], std::move(values[i])));
    return *this;
  }

  /// The start of each of these columns of numbers; null for an empty name.
  std::vector<const double*> starts_of(std::span<const std::string> names) const {
    std::vector<const double*> starts;
    for (const std::string& name : names)
      starts.push_back(name.empty() ? nullptr : (*this)[name].numbers().data());
    return starts;
  }

  std::size_t rows() const { return columns_.empty() ? 0 : columns_[0].size(); }
  const std::vector<Column>& columns() const { return columns_; }
  std::vector<Column> release() && { return std::exchange(*this, {}).columns_; }
  bool contains(const std::string& name) const { return index_of_.contains(name); }

  const Column& operator[](const std::string& name) const {
    if (contains(name)) return columns_[index_of_.at(name)];
    constexpr std::size_t kMostListed = 40;
    std::vector<std::string> names;
    for (const Column& column : columns_) {
      if (names.size() > kMostListed) break;
      names.push_back(names.size() < kMostListed ? column.name() : "...");
    }
    fail("the table has no column '", name, "'; it has: ", listed(names));
  }

  /// A table of these rows, in this order.
  Table take(std::span<const Row> chosen) const {
    for (const Row row : chosen) {
      require(row < rows(), "row ", row, " is outside a table of ", rows(), " rows");
    }
    Table result;
    for (const Column& column : columns_) result.add(column.take(chosen));
    return result;
  }

 private:
  std::vector<Column> columns_;
  std::unordered_map<std::string, std::size_t> index_of_;
};

/// Of a table's names and values, but not of what its levels are called.
inline std::uint64_t checksum(const Table& table, std::uint64_t sum) {
  for (const Column& column : table.columns()) {
    sum = checksum(column.name(), sum);
    sum = column.is_numeric() ? checksum(column.numbers(), sum) : checksum(column.codes(), sum);
  }
  return sum;
}

}  // namespace baleen

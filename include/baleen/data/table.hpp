#pragma once

#include <initializer_list>
#include <iterator>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "baleen/core/rows.hpp"
#include "baleen/data/column.hpp"

namespace baleen {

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

  std::size_t rows() const { return columns_.empty() ? 0 : columns_[0].size(); }
  const std::vector<Column>& columns() const { return columns_; }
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

}  // namespace baleen

#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "baleen/core/aligned.hpp"
#include "baleen/core/error.hpp"
#include "baleen/core/rows.hpp"

namespace baleen {

/// What a network reads: named row-major matrices of finite floats or of ids, all equally long.
class Dataset {
 public:
  struct Field {
    std::string name;
    int width = 1;
    Floats numbers{};
    Ids ids{};
    /// The largest id in each column; empty for a field of numbers.
    std::vector<std::int32_t> largest_ids{};

    bool holds_ids() const { return !largest_ids.empty(); }
  };

  Dataset& add_numbers(const std::string& name, std::span<const float> values, int width = 1) {
    return add_numbers(name, Floats(values.begin(), values.end()), width);
  }

  Dataset& add_ids(const std::string& name, std::span<const std::int32_t> ids, int width = 1) {
    return add_ids(name, Ids(ids.begin(), ids.end()), width);
  }

  /// Takes the values without a copy.
  Dataset& add_numbers(const std::string& name, Floats&& values, int width = 1) {
    const std::size_t rows = checked_rows(name, values.size(), width);
    const auto bad = std::ranges::find_if(values, [](float v) { return !std::isfinite(v); });
    require(bad == values.end(), "field '", name, "' is not finite in row ",
            (bad - values.begin()) / width + 1);
    return add({.name = name, .width = width, .numbers = std::move(values)}, rows);
  }

  Dataset& add_ids(const std::string& name, Ids&& ids, int width = 1) {
    const std::size_t rows = checked_rows(name, ids.size(), width);
    std::vector<std::int32_t> largest(width);
    for (std::size_t row = 0; row < rows; ++row) {
      for (int column = 0; column < width; ++column) {
        const std::int32_t id = ids[row * width + column];
        require(id >= 0, "field '", name, "' has the negative id ", id, " in row ", row + 1);
        largest[column] = std::max(largest[column], id);
      }
    }
    return add({.name = name, .width = width, .ids = std::move(ids), .largest_ids = largest}, rows);
  }

  std::size_t rows() const { return rows_; }
  const std::vector<Field>& fields() const { return fields_; }

  bool contains(const std::string& name) const {
    return std::ranges::contains(fields_, name, &Field::name);
  }

  const Field& field(const std::string& name) const {
    const auto found = std::ranges::find(fields_, name, &Field::name);
    if (found != fields_.end()) return *found;
    std::vector<std::string> names(fields_.size());
    std::ranges::transform(fields_, names.begin(), &Field::name);
    fail("the data set has no field '", name, "'; it has: ", listed(names));
  }

  /// To refill a field in place. No id may exceed the largest that its column was given.
  float* numbers_in(const std::string& name) {
    return const_cast<float*>(field(name).numbers.data());
  }
  std::int32_t* ids_in(const std::string& name) {
    return const_cast<std::int32_t*>(field(name).ids.data());
  }

 private:
  std::size_t checked_rows(const std::string& name, std::size_t count, int width) const {
    require(!contains(name), "the data set already has a field '", name, "'");
    require(width > 0 && count % width == 0, "field '", name, "': ", count,
            " values do not make rows of width ", width);
    const std::size_t rows = count / width;
    require(rows <= kMaxRows, "field '", name, "' has more than ", kMaxRows, " rows");
    require(fields_.empty() || rows == rows_, "field '", name, "' has ", rows,
            " rows, but the data set has ", rows_);
    return rows;
  }

  Dataset& add(Field field, std::size_t rows) {
    fields_.push_back(std::move(field));
    rows_ = rows;
    return *this;
  }

  std::vector<Field> fields_;
  std::size_t rows_ = 0;
};

}  // namespace baleen

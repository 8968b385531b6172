#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <span>
#include <string>
#include <vector>

#include "baleen/core/random.hpp"
#include "baleen/data/table.hpp"

namespace baleen::test {

inline double total(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

/// value_of(0), value_of(1) ...
template <class ValueOf>
auto generated(std::size_t rows, const ValueOf& value_of) {
  std::vector<decltype(value_of(0))> values;
  values.reserve(rows);
  for (std::size_t row = 0; row < rows; ++row) values.push_back(value_of(static_cast<int>(row)));
  return values;
}

inline Table replacing(const Table& table, const std::string& name,
                       const std::function<double(double, std::size_t)>& change) {
  std::vector<double> values;
  for (const double value : table[name].numbers()) values.push_back(change(value, values.size()));
  return Table(table).replace(Column::of_numbers(name, values));
}

/// Everyone from BR, DE and US pays about 1, 5 and 20; `prefix` renames the countries.
inline Table countries(const std::string& prefix) {
  Random random(1);
  Column country = Column::of_categories("country"), device = Column::of_categories("device");
  std::vector<double> ltv;
  for (int row = 0; row < 12000; ++row) {
    country.append(prefix + std::array{"BR", "DE", "US"}[row % 3]);
    device.append(prefix + std::to_string(random.below(5000) * random.below(2)));
    ltv.push_back(std::array{1, 5, 20}[row % 3] * (0.9 + 0.2 * random.uniform()));
  }
  return Table({country, device, Column::of_numbers("ltv", ltv)});
}

/// Synthetic: the numbers a and b matter, gappy matters and has gaps, noise does not, and the
/// category group has `levels` levels that matter. `mean` is the expected `y`, which is mostly 0.
inline Table mixed_table(std::size_t rows, std::uint64_t seed, int levels = 6) {
  Random random(seed);
  std::vector<double> a, b, gappy, noise, mean, y;
  Column group = Column::of_categories("group");
  for (std::size_t row = 0; row < rows; ++row) {
    a.push_back(random.normal());
    b.push_back(static_cast<double>(random.below(8)));
    gappy.push_back(random.uniform() < 0.2 ? kMissing : random.uniform());
    noise.push_back(random.normal());
    const std::size_t level = random.below(levels);
    group.append(message('g', level));
    const double score = a.back() + 0.2 * b.back() +
                         (std::isnan(gappy.back()) ? 1.5 : gappy.back()) + (level % 3 == 1 ? 1 : 0);
    const double pay = 1 / (1 + std::exp(4 - 1.5 * score)), amount = std::exp(0.4 * score);
    mean.push_back(pay * amount);
    y.push_back(random.uniform() < pay ? amount * std::exp(0.5 * random.normal() - 0.125) : 0);
  }
  Table table({group});
  table.add_numbers("a", a)
      .add_numbers("b", b)
      .add_numbers("gappy", gappy)
      .add_numbers("noise", noise);
  return table.add_numbers("mean", mean).add_numbers("y", y);
}

}  // namespace baleen::test

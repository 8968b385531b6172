#pragma once

// From a table to the fields that a model's networks read.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "baleen/classic/neighbours.hpp"
#include "baleen/data/steps.hpp"

namespace baleen {

/// A column that networks read as it is, in units of `unit`.
struct PlainColumn {
  std::string name;
  double unit = 1;
};

/// Whatever no network reads is empty.
struct NetworkFields {
  static constexpr int kNeighbours = 10;

  Encoder encoder{};
  StepEncoder days{};
  StepEncoder purchases{};
  std::vector<PlainColumn> parts{};
  /// The encoded numbers of the training users that "neighbours" names.
  classic::Points neighbours{};

  Dataset dataset(const Table& table, const Inputs& inputs, ThreadPool& pool) const {
    Dataset data = encoder.dataset(inputs, pool);
    add_others(table, pool, data);
    return data;
  }

  /// Adds to the encoder's fields. In training, `kept` are the rows of the neighbours, so that
  /// nobody is their own.
  void add_others(const Table& table, ThreadPool& pool, Dataset& data,
                  std::span<const Row> kept = {}) const {
    for (const auto& [name, steps] : {std::pair{"days", &days}, {"purchases", &purchases}}) {
      if (steps->steps() > 0)
        data.add_numbers(name, steps->encode(table, encoder.clip, pool), steps->width());
    }
    for (const PlainColumn& part : parts)
      data.add_numbers(part.name, in_units(table[part.name].numbers(), part.unit));
    if (neighbours.values.empty()) return;
    classic::Points own{neighbours.numbers, 0, data.field("numbers").numbers};
    make_directions(own, own.size());
    const Rows nearest = classic::nearest_among(
        neighbour_tiles(), own, kNeighbours, pool,
        [&](Row row, Row user) { return !kept.empty() && kept[user] == row; });
    Ids ids(nearest.size());
    std::ranges::transform(nearest, ids.begin(), neighbour_id);
    data.add_ids("neighbours", std::move(ids), kNeighbours);
  }

  static Floats in_units(std::span<const double> values, double unit) {
    Floats scaled(values.size());
    write_in_units(values, unit, scaled.data());
    return scaled;
  }

  static void write_in_units(std::span<const double> values, double unit, float* to) {
    std::ranges::transform(values, to, [&](double value) { return value / unit; });
  }

  classic::PointTiles neighbour_tiles() const {
    classic::Points points = neighbours;
    make_directions(points, points.size());
    return {points, 0};
  }

  static std::int32_t neighbour_id(Row user) {
    return user == kNoRow ? 0 : static_cast<std::int32_t>(user);
  }

  /// Of the first `count` points. At length 1, the nearest point is the one with the largest
  /// cosine.
  static void make_directions(classic::Points& points, std::size_t count) {
    for (float* point = points.values.data(); count-- > 0; point += points.numbers) {
      const float length =
          std::sqrt(std::inner_product(point, point + points.numbers, point, 1e-12F));
      std::transform(point, point + points.numbers, point,
                     [&](float value) { return value / length; });
    }
  }
};

}  // namespace baleen

#pragma once

// Rows as points, between which the kernels measure distances. A category is one coordinate, its
// id, so memory does not grow with the number of levels.

#include <algorithm>
#include <span>
#include <vector>

#include "baleen/cpu/learners/kernels.hpp"
#include "baleen/data/encoder.hpp"

namespace baleen::classic {

/// Row after row: the encoded numbers, then the ids.
struct Points {
  int numbers = 0;
  int nominals = 0;
  Floats values{};

  static Points of(const Encoder& encoder, const Inputs& inputs, std::span<const Row> rows,
                   ThreadPool& pool) {
    Points points{encoder.width(), static_cast<int>(inputs.ids.size())};
    points.values.resize(rows.size() * points.width());
    pool.run_blocks(rows.size(), 512, [&](std::size_t first, std::size_t end, int /*thread*/) {
      RowEncoder own = encoder.row_encoder();
      points.write(own, inputs, rows.subspan(first, end - first), first);
    });
    return points;
  }

  /// Makes these rows the points from `first` on.
  void write(RowEncoder& encoder, const Inputs& inputs, std::span<const Row> rows,
             std::size_t first = 0) {
    float* to = values.data() + first * width();
    encoder.write(inputs, rows, width(), to);
    for (int k = 0; k < nominals; ++k) {
      for (std::size_t i = 0; i < rows.size(); ++i)
        to[i * width() + numbers + k] = static_cast<float>(inputs.ids[k][rows[i]]);
    }
  }

  std::size_t width() const { return static_cast<std::size_t>(numbers) + nominals; }
  std::size_t size() const { return values.size() / width(); }
  const float* operator[](std::size_t i) const { return &values[i * width()]; }

  Points take(std::span<const Row> rows) const {
    Points part{numbers, nominals};
    part.values.reserve(rows.size() * width());
    for (const Row row : rows)
      part.values.insert(part.values.end(), (*this)[row], (*this)[row] + width());
    return part;
  }
};

/// Points laid out for the kernel, and padded with zeros to whole tiles.
class PointTiles {
 public:
  /// A nominal coordinate that differs adds `mismatch` to a squared distance.
  PointTiles(const Points& points, float mismatch)
      : numbers_(points.numbers),
        nominals_(points.nominals),
        mismatch_(mismatch),
        count_(points.size()),
        size_((points.size() + kTile - 1) / kTile * kTile),
        values_(size_ * points.width()) {
    const std::size_t width = points.width();
    for (std::size_t i = 0; i < count_; ++i) {
      float* column = &values_[i / kTile * kTile * width + i % kTile];
      for (std::size_t k = 0; k < width; ++k) column[k * kTile] = points[i][k];
    }
  }

  std::size_t count() const { return count_; }
  /// With the padding.
  std::size_t size() const { return size_; }

  /// distances[q][i] = from queries[q] to point first + i, squared. The range is of whole tiles.
  void measure(std::span<const float* const> queries, std::size_t first, std::size_t end,
               float* const* distances) const {
    cpu::learner_kernels().distances({&values_[first * (numbers_ + nominals_)],
                                      static_cast<int>((end - first) / kTile), numbers_, nominals_,
                                      mismatch_, queries.data(), static_cast<int>(queries.size()),
                                      distances});
  }

 private:
  static constexpr std::size_t kTile = cpu::kPointTile;

  int numbers_;
  int nominals_;
  float mismatch_;
  std::size_t count_;
  std::size_t size_;
  Floats values_;
};

}  // namespace baleen::classic

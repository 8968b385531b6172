#pragma once

// Moves values between rows, as tables and data sets hold them, and the columns of a tile.

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "baleen/cpu/transpose.hpp"

namespace baleen::cpu::inline BALEEN_ISA {

BALEEN_KERNEL void gather(RowSource source, float* tile, const int* writes, int width) {
  for (int top = 0; top < kTileRows; top += kLanes) {
    const float* rows[kLanes];
    BALEEN_UNROLL for (int i = 0; i < kLanes; ++i) {
      rows[i] = source.first + source.ids[top + i] * source.stride;
    }
    int first = 0;
    for (; first + 4 <= width; first += 4) {
      transpose_quads(
          [&](int i) { return load_quads([&](int quad) { return rows[4 * quad + i] + first; }); },
          [&](int i, const Vector& column) { store(column, tile + writes[first + i] + top); });
    }
    for (; first < width; ++first) {
      float* column = tile + writes[first] + top;
      for (int i = 0; i < kLanes; ++i) std::memcpy(column + i, rows[i] + first, sizeof(float));
    }
  }
}

BALEEN_KERNEL void add_rows(const RowSource* sources, int count, int width, float* rows) {
  const auto start_of = [&](int i, int row) {
    return sources[i].first + sources[i].ids[row] * sources[i].stride;
  };
  if (width < kTileRows) {
    return sweep(kTileRows, width, [&]<class Number>(Number, int row, int at) {
      auto total = load<Number>(rows + row * kTileRows + at);
      for (int i = 0; i < count; ++i) total += load<Number>(start_of(i, row) + at);
      store(total, rows + row * kTileRows + at);
    });
  }
  for (int row = 0; row < kTileRows; ++row, rows += kTileRows) {
    Vector totals[kColumnVectors];
    BALEEN_UNROLL for (int v = 0; v < kColumnVectors; ++v) totals[v] =
        load<Vector>(rows + v * kLanes);
    for (int i = 0; i < count; ++i) {
      const float* start = start_of(i, row);
      BALEEN_UNROLL for (int v = 0; v < kColumnVectors; ++v) totals[v] +=
          load<Vector>(start + v * kLanes);
    }
    BALEEN_UNROLL for (int v = 0; v < kColumnVectors; ++v) store(totals[v], rows + v * kLanes);
  }
}

BALEEN_KERNEL void store_rows(const float* tile, const int* reads, int width, float* rows) {
  for (int top = 0; top < kTileRows; top += kLanes, rows += kLanes * width) {
    for (int first = 0; first < width; first += 4) {
      transpose_quads([&](int i) { return load<Vector>(tile + reads[first + i] + top); },
                      [&](int i, const Vector& quads) {
                        store_quads(
                            quads, [&](int quad) { return rows + (4 * quad + i) * width + first; });
                      });
    }
  }
}

BALEEN_KERNEL void scatter(const float* rows, int stride, const std::uint32_t* ids, int count,
                           int width, float* table) {
  sweep(count, width, [&]<class Number>(Number, int row, int at) {
    float* total = table + std::size_t{ids[row]} * width + at;
    store(load<Number>(total) + load<Number>(rows + row * stride + at), total);
  });
}

}  // namespace baleen::cpu::inline BALEEN_ISA

#pragma once

// Moves values between rows, as tables and data sets hold them, and the columns of a tile.

#include <cstddef>
#include <cstdint>

#include "baleen/cpu/elementwise.hpp"

namespace baleen::cpu {
inline namespace BALEEN_ISA {

/// Transposes four floats from each of four places to four others.
template <class From, class To>
void transpose4(const From& from, const To& to) {
  const Quad a = load<Quad>(from(0));
  const Quad b = load<Quad>(from(1));
  const Quad c = load<Quad>(from(2));
  const Quad d = load<Quad>(from(3));
  const Quad ac_low = xsimd::zip_lo(a, c);
  const Quad bd_low = xsimd::zip_lo(b, d);
  const Quad ac_high = xsimd::zip_hi(a, c);
  const Quad bd_high = xsimd::zip_hi(b, d);
  store(xsimd::zip_lo(ac_low, bd_low), to(0));
  store(xsimd::zip_hi(ac_low, bd_low), to(1));
  store(xsimd::zip_lo(ac_high, bd_high), to(2));
  store(xsimd::zip_hi(ac_high, bd_high), to(3));
}

BALEEN_KERNEL void gather(RowSource source, float* tile, const int* writes, int width) {
  const float* rows[kTileRows];
  for (int row = 0; row < kTileRows; ++row) {
    rows[row] = source.first + source.ids[row] * source.stride;
  }
  int first = 0;
  for (; first + 4 <= width; first += 4) {
    float* columns[4];
    for (int i = 0; i < 4; ++i) columns[i] = tile + writes[first + i];
    for (int row = 0; row < kTileRows; row += 4) {
      transpose4([&](int i) { return rows[row + i] + first; },
                 [&](int i) { return columns[i] + row; });
    }
  }
  for (; first < width; ++first) {
    float* column = tile + writes[first];
    for (int row = 0; row < kTileRows; ++row) column[row] = rows[row][first];
  }
}

BALEEN_KERNEL void sum_rows(const RowSource* sources, int count, int width, float* rows) {
  for (int row = 0; row < kTileRows; ++row, rows += kTileRows) {
    sweep(width, [&]<class Number>(Number, int at) {
      Number total(0.0F);
      for (const RowSource* source = sources; source != sources + count; ++source) {
        total += load<Number>(source->first + source->ids[row] * source->stride + at);
      }
      store(total, rows + at);
    });
  }
}

BALEEN_KERNEL void store_rows(const float* tile, const int* reads, int width, float* rows) {
  for (int first = 0; first < width; first += 4) {
    const float* columns[4];
    for (int i = 0; i < 4; ++i) columns[i] = tile + reads[first + i];
    for (int row = 0; row < kTileRows; row += 4) {
      transpose4([&](int i) { return columns[i] + row; },
                 [&](int i) { return rows + (row + i) * width + first; });
    }
  }
}

BALEEN_KERNEL void scatter(const float* rows, int stride, const std::uint32_t* ids, int count,
                           int width, float* table) {
  for (int row = 0; row < count; ++row) {
    add(rows + row * stride, table + std::size_t{ids[row]} * width, width);
  }
}

}  // namespace BALEEN_ISA
}  // namespace baleen::cpu

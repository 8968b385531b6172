#pragma once

#include "baleen/cpu/learners/table.hpp"
#include "baleen/cpu/simd.hpp"

namespace baleen::cpu::inline BALEEN_ISA {

/// From Height queries to one column of points in a tile. Differences are squared one by one: the
/// form |x|^2 + |z|^2 - 2 x.z would cancel for near neighbours.
template <int Height>
void distance_block(const DistanceJob& job, const float* points, int query, int place) {
  Vector sums[Height][kColumnVectors];
  const auto each = [&](const auto& body) {
    BALEEN_UNROLL for (int i = 0; i < Height; ++i) {
      BALEEN_UNROLL for (int v = 0; v < kColumnVectors; ++v) body(sums[i][v], i, v * kLanes);
    }
  };
  each([](Vector& sum, int, int) { sum = Vector(0.0F); });
  const float* const* queries = job.queries + query;
  int k = 0;
  for (; k < job.numbers; ++k, points += kPointTile) {
    each([&](Vector& sum, int i, int at) {
      const Vector gap = load<Vector>(points + at) - Vector(queries[i][k]);
      sum = xsimd::fma(gap, gap, sum);
    });
  }
  for (; k < job.numbers + job.nominals; ++k, points += kPointTile) {
    each([&](Vector& sum, int i, int at) {
      sum = xsimd::select(load<Vector>(points + at) == Vector(queries[i][k]), sum,
                          sum + Vector(job.mismatch));
    });
  }
  each([&](Vector& sum, int i, int at) { store(sum, job.distances[query + i] + place + at); });
}

BALEEN_KERNEL void distances(const DistanceJob& job) {
  constexpr int kHeight = kRegisters / 2 / kColumnVectors;
  const std::size_t tile_size = static_cast<std::size_t>(job.numbers + job.nominals) * kPointTile;
  for (int place = 0; place < job.tile_count * kPointTile; place += kTileRows) {
    const float* points = job.tiles + place / kPointTile * tile_size + place % kPointTile;
    int query = 0;
    for (; query + kHeight <= job.query_count; query += kHeight)
      distance_block<kHeight>(job, points, query, place);
    for (; query < job.query_count; ++query) distance_block<1>(job, points, query, place);
  }
}

BALEEN_KERNEL int first_below(const float* values, int at, int count, float limit) {
  for (; at < count; ++at) {
    while (at % kLanes == 0 && !xsimd::any(load<Vector>(values + at) < Vector(limit))) {
      at += kLanes;
      if (at == count) return count;
    }
    if (values[at] < limit) break;
  }
  return at;
}

BALEEN_KERNEL void similarities(Similarity kind, float query_norm, const float* norms,
                                float* values, int count) {
  for (int at = 0; at < count; at += kLanes) {
    const auto distance = load<Vector>(values + at);
    if (kind.degree == 0) {
      // The floor keeps clear of denormals, which are slow.
      store(xsimd::exp(xsimd::max(distance * -kind.gamma, Vector(-80.0F))), values + at);
      continue;
    }
    const Vector dot = (load<Vector>(norms + at) + query_norm - distance) * 0.5F;
    const Vector base = dot * kind.gamma + kind.offset;
    Vector power = base;
    for (int i = 1; i < kind.degree; ++i) power *= base;
    store(power, values + at);
  }
}

BALEEN_KERNEL void add_scaled(const float* values, double factor, double* sums, int count) {
  for (int first = 0; first < count; first += kPointTile) {
    for (int i = first; i < first + kPointTile; ++i) sums[i] += factor * values[i];
  }
}

}  // namespace baleen::cpu::inline BALEEN_ISA

#pragma once

// Gives each column a place in the scratch for as long as it is needed. The place freed last is
// used next, so a long program keeps working in the same few cache lines.

#include <algorithm>
#include <utility>
#include <vector>

#include "baleen/tensor/plan/columns.hpp"

namespace baleen::plan {

/// Columns at the start of the scratch that kernels use for packed rows.
constexpr int workspace_columns(int tile_rows) { return 2 * tile_rows; }

/// Turns the column numbers in `programs` into scratch offsets. No step writes where it reads.
inline void assign_scratch(std::vector<Steps>& programs, const Columns& columns, Plan& plan,
                           int tile_rows) {
  constexpr int kNowhere = -1;
  constexpr std::size_t kFewestBeforeGap = 16;
  std::vector<int> place(columns.size(), kNowhere);
  int first_free = workspace_columns(tile_rows) * tile_rows;
  for (ConstantColumn& constant : plan.constants) {
    place[constant.place] = std::exchange(first_free, first_free + tile_rows);
    constant.place = place[constant.place];
  }
  plan.scratch_size = first_free;

  std::vector<int> reads_left(columns.size());
  for (Steps& program : programs) {
    for (const Step& step : program) {
      for (const int column : step.reads) ++reads_left[column];
    }
    std::vector<int> free;
    std::vector<int> places;
    int end = first_free;
    const auto release_if_done = [&](int column) {
      if (reads_left[column] == 0 && place[column] >= first_free) free.push_back(place[column]);
    };
    for (Step& step : program) {
      // In ascending order, which the processor's prefetcher can follow.
      const auto reused = free.end() - std::min(count_of(free), count_of(step.writes));
      places.assign(reused, free.end());
      free.erase(reused, free.end());
      std::ranges::sort(places);
      // Without a gap, one value of every time step would meet in the same set of the cache.
      if (places.size() + kFewestBeforeGap <= step.writes.size()) end += tile_rows;
      while (places.size() < step.writes.size()) {
        places.push_back(std::exchange(end, end + tile_rows));
      }
      for (int i = 0; i < count_of(places); ++i) {
        place[step.writes[i]] = places[i];
        release_if_done(step.writes[i]);
      }
      step.writes = places;
      for (int& read : step.reads) {
        const int column = std::exchange(read, place[read]);
        --reads_left[column];
        release_if_done(column);
      }
    }
    plan.scratch_size = std::max(plan.scratch_size, end);
  }
}

}  // namespace baleen::plan

#pragma once

// Gives each column a place in the scratch for as long as it is needed. The place freed last is
// used next, so a long program keeps working in the same few cache lines.

#include <algorithm>
#include <limits>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "baleen/tensor/plan/columns.hpp"

namespace baleen::plan {

/// Columns at the start of the scratch that kernels use for packed rows.
constexpr int workspace_columns(int tile_rows) { return 2 * tile_rows; }

/// Reserves `size` floats in the stash of every tile.
inline int reserve_stash(Plan& plan, int size) {
  require(size <= std::numeric_limits<int>::max() - plan.stash_size,
          "the graph keeps too many values of each row between stages");
  return std::exchange(plan.stash_size, plan.stash_size + size);
}

/// Passes the columns that a later stage reads through the stash.
inline void link_stages(std::vector<Steps>& programs, Plan& plan, int tile_rows) {
  std::unordered_map<int, int> stage_of;
  std::unordered_map<int, int> stash_place;
  std::vector<Step> spills(programs.size(), {.kind = StepKind::kSpill});
  for (int stage = 0; stage < count_of(programs); ++stage) {
    std::unordered_set<int> reloaded;
    for (Step& step : std::exchange(programs[stage], {})) {
      Step reload{.kind = StepKind::kReload};
      for (const int column : step.reads) {
        const auto home = stage_of.find(column);
        if (home == stage_of.end() || home->second == stage) continue;
        if (!stash_place.contains(column)) {
          stash_place[column] = reserve_stash(plan, tile_rows);
          spills[home->second].reads.push_back(column);
          spills[home->second].read_places.push_back(stash_place[column]);
        }
        if (reloaded.insert(column).second) {
          reload.writes.push_back(column);
          reload.write_places.push_back(stash_place[column]);
        }
      }
      if (!reload.writes.empty()) programs[stage].push_back(std::move(reload));
      for (const int column : step.writes) stage_of[column] = stage;
      programs[stage].push_back(std::move(step));
    }
  }
  for (int stage = 0; stage < count_of(programs); ++stage) {
    if (!spills[stage].reads.empty()) programs[stage].push_back(std::move(spills[stage]));
  }
}

/// Turns the column numbers in `programs` into scratch offsets. No step writes where it reads.
inline void assign_scratch(std::vector<Steps>& programs, const Columns& columns, Plan& plan,
                           int tile_rows) {
  constexpr int kNowhere = -1;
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
    int end = first_free;
    const auto release_if_done = [&](int column) {
      if (reads_left[column] == 0 && place[column] >= first_free) free.push_back(place[column]);
    };
    for (Step& step : program) {
      // In ascending order, which the processor's prefetcher can follow.
      const auto reused = free.end() - std::min(count_of(free), count_of(step.writes));
      std::vector<int> places(reused, free.end());
      free.erase(reused, free.end());
      std::ranges::sort(places);
      while (places.size() < step.writes.size()) {
        places.push_back(std::exchange(end, end + tile_rows));
      }
      for (int i = 0; i < count_of(places); ++i) {
        place[step.writes[i]] = places[i];
        release_if_done(step.writes[i]);
      }
      step.writes = std::move(places);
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

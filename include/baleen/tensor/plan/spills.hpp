#pragma once

// Columns that outlive their stage: a later one reads them, or the task of a large weight gradient.

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "baleen/tensor/plan/plan.hpp"

namespace baleen::plan {

/// Reserves `size` floats in the stash of every tile.
inline int reserve_stash(Plan& plan, int size) {
  require(size <= std::numeric_limits<int>::max() - plan.stash_size,
          "the graph keeps too many values of each row between stages");
  return std::exchange(plan.stash_size, plan.stash_size + size);
}

class Spills {
 public:
  Spills(Plan& plan, int columns, int tile_rows)
      : plan_(plan), tile_rows_(tile_rows), places_(columns, kNone) {}

  /// Where the column will be in the stash.
  int keep(int column) {
    if (places_[column] == kNone) places_[column] = reserve_stash(plan_, tile_rows_);
    return places_[column];
  }

  /// Reloads a column just before a later stage first reads it, and spills it while it is fresh.
  void link(std::vector<Steps>& programs) {
    std::vector<int> present_in(places_.size(), kNone);
    for (int stage = 0; stage < count_of(programs); ++stage)
      add_reloads(programs[stage], stage, present_in);
    std::vector<int> constants;
    constants.reserve(plan_.constants.size());
    for (const ConstantColumn& constant : plan_.constants) constants.push_back(constant.place);
    for (Steps& program : programs) {
      for (Step& step : std::exchange(program, {})) {
        if (!constants.empty()) append(spill_of(std::exchange(constants, {})), program);
        Step spill = step.kind == StepKind::kReload ? Step{} : spill_of(step.writes);
        program.push_back(std::move(step));
        append(std::move(spill), program);
      }
    }
  }

 private:
  static constexpr int kNone = -1;

  static void append(Step step, Steps& program) {
    if (!step.reads.empty() || !step.writes.empty()) program.push_back(std::move(step));
  }

  void add_reloads(Steps& program, int stage, std::vector<int>& present_in) {
    for (Step& step : std::exchange(program, {})) {
      Step reload{.kind = StepKind::kReload};
      for (const int column : step.reads) {
        if (present_in[column] == kNone || present_in[column] == stage) continue;
        present_in[column] = stage;
        reload.writes.push_back(column);
        reload.write_places.push_back(keep(column));
      }
      append(std::move(reload), program);
      for (const int column : step.writes) present_in[column] = stage;
      program.push_back(std::move(step));
    }
  }

  Step spill_of(const std::vector<int>& columns) const {
    Step spill{.kind = StepKind::kSpill};
    for (const int column : columns) {
      if (places_[column] == kNone) continue;
      spill.reads.push_back(column);
      spill.read_places.push_back(places_[column]);
    }
    return spill;
  }

  Plan& plan_;
  int tile_rows_;
  std::vector<int> places_;
};

}  // namespace baleen::plan

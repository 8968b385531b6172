#pragma once

// The graph's order leaves the gradients of weights and biases until the end, and would keep all
// that they read alive until then.

#include <algorithm>
#include <utility>
#include <vector>

#include "baleen/tensor/plan/plan.hpp"

namespace baleen::plan {
namespace detail {

/// Whether each step writes no column, or is arithmetic that leads to nothing but totals.
inline std::vector<bool> find_outlets(const Steps& steps, int columns) {
  std::vector<bool> is_outlet(steps.size());
  // A column that no step reads is for a later stage.
  enum class Readers : char { kNone, kOutlets, kOthers };
  std::vector<Readers> readers(columns, Readers::kNone);
  for (int i = count_of(steps) - 1; i >= 0; --i) {
    const Step& step = steps[i];
    const bool is_arithmetic = step.kind == StepKind::kSum || step.kind == StepKind::kMap;
    is_outlet[i] = std::ranges::all_of(step.writes, [&](int column) {
      return is_arithmetic && readers[column] == Readers::kOutlets;
    });
    const Readers own = step.kind == StepKind::kTotal || (is_outlet[i] && is_arithmetic)
                            ? Readers::kOutlets
                            : Readers::kOthers;
    for (const int column : step.reads) readers[column] = std::max(readers[column], own);
  }
  return is_outlet;
}

/// Two layers whose outputs are added have the same gradient, as in a recurrent cell.
inline void drop_repeated_packs(Steps& steps) {
  std::vector<int> packed;
  for (Step& step : std::exchange(steps, {})) {
    // A load may use the workspace too.
    if (step.kind == StepKind::kLoad) packed.clear();
    if (step.kind == StepKind::kPack && std::exchange(packed, step.reads) == step.reads) continue;
    steps.push_back(std::move(step));
  }
}

}  // namespace detail

/// Moves each step that only reads, and each that only feeds a total, up to where its last operand
/// is written. That operand is then still in L1, and its column is free sooner.
inline Steps in_early_order(Steps steps, int columns) {
  const std::vector<bool> is_outlet = detail::find_outlets(steps, columns);
  std::vector<int> written_at(columns);
  std::vector<std::pair<int, int>> order;
  for (int first = 0, end = 0; first < count_of(steps); first = end) {
    // What is packed into the workspace is for the very next step.
    end = first + (steps[first].kind == StepKind::kPack ? 2 : 1);
    int place = is_outlet[first] ? 0 : first;
    for (int i = first; i < end && is_outlet[first]; ++i) {
      for (const int column : steps[i].reads) place = std::max(place, written_at[column]);
    }
    for (const int column : steps[first].writes) written_at[column] = place;
    for (int i = first; i < end; ++i) order.emplace_back(place, i);
  }
  std::ranges::sort(order);
  Steps sorted;
  sorted.reserve(steps.size());
  for (const auto& [place, index] : order) sorted.push_back(std::move(steps[index]));
  detail::drop_repeated_packs(sorted);
  return sorted;
}

}  // namespace baleen::plan

#pragma once

// Reshaping, slicing, joining, transposing, broadcasting and summing all say which values of the
// inputs go to which values of the result. A list of runs writes that down, and the same list read
// backwards is the derivative.

#include <vector>

namespace baleen {

/// result[to + i * to_step] += inputs[input][from + i * from_step], for i below `count`.
struct Run {
  int input = 0;
  int from = 0;
  int to = 0;
  int count = 1;
  int from_step = 1;
  int to_step = 1;

  int source(int i) const { return from + i * from_step; }
  int target(int i) const { return to + i * to_step; }
  bool is_copy() const { return count == 1 || (from_step == 1 && to_step == 1); }
  Run reversed() const { return {input, to, from, count, to_step, from_step}; }
};

using Runs = std::vector<Run>;

/// Adds one pair of places, lengthening the last run where the pair continues it.
inline void connect(Runs& runs, int from, int to, int input = 0) {
  if (!runs.empty() && runs.back().input == input) {
    Run& last = runs.back();
    if (last.count == 1 && from >= last.from && to >= last.to) {
      last.from_step = from - last.from;
      last.to_step = to - last.to;
    }
    if (from - last.source(last.count - 1) == last.from_step &&
        to - last.target(last.count - 1) == last.to_step) {
      ++last.count;
      return;
    }
  }
  runs.push_back({.input = input, .from = from, .to = to});
}

/// Runs that fill each place `to` of a result from the place source_of(to) of one input.
template <class Source>
Runs runs_reading(int size, const Source& source_of) {
  Runs runs;
  for (int to = 0; to < size; ++to) connect(runs, source_of(to), to);
  return runs;
}

}  // namespace baleen

#pragma once

// The learners' kernel table for the instruction set that this file is compiled for.

#include "baleen/cpu/learners/block_scoring.hpp"
#include "baleen/cpu/learners/cuts.hpp"
#include "baleen/cpu/learners/distances.hpp"
#include "baleen/cpu/learners/histograms.hpp"
#include "baleen/cpu/learners/objectives.hpp"
#include "baleen/cpu/learners/pair_optimization.hpp"
#include "baleen/cpu/learners/row_scoring.hpp"
#include "baleen/cpu/learners/scaling.hpp"
#include "baleen/cpu/learners/walks.hpp"

namespace baleen::cpu::inline BALEEN_ISA {

template <class... Criterion, class... Objective>
constexpr LearnerKernels make_learner_table(math::TypeList<Criterion...> /*criteria*/,
                                            math::TypeList<Objective...> /*objectives*/) {
  return {.fill = fill,
          .drain = drain,
          .best_cut = {best_cut<Criterion>...},
          .objectives = {{slopes<Objective>, losses<Objective>}...},
          .find_bins = find_bins,
          .score_block = score_block,
          .walk = walk,
          .score_row = kLanes >= 8 ? score_row : nullptr,
          .distances = distances,
          .first_below = first_below,
          .similarities = similarities,
          .add_scaled = add_scaled,
          .scale_numbers = scale_numbers,
          .optimize_pairs = optimize_pairs};
}

inline constexpr LearnerKernels kNativeLearnerKernels =
    make_learner_table(math::Criteria{}, math::Objectives{});

}  // namespace baleen::cpu::inline BALEEN_ISA

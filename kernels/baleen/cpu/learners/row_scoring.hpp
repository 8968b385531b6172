#pragma once

// Scores one row with shallow trees, a tree in each lane. No lane loads on its own: a level's nodes
// are all read, and the choices so far blend them down to the one that each lane has reached.

#include <cstdint>

#include "baleen/cpu/learners/lookup.hpp"

namespace baleen::cpu::inline BALEEN_ISA {

inline auto shares_bits(const Indices& a, const Indices& b) { return (a & b) != Indices(0); }

/// Of Count words in a row, number `place` % Count.
template <int Count>
Indices reached(const std::int32_t* words, const Indices& place) {
  if constexpr (Count == 1) {
    return Indices::load_aligned(words);
  } else {
    return xsimd::select(shares_bits(place, Indices(Count / 2)),
                         reached<Count / 2>(words + Count / 2 * NodeWord::kGroup, place),
                         reached<Count / 2>(words, place));
  }
}

/// Takes every tree one level down, and then the next, so that no step waits for the last.
template <int Inputs, bool HasSets, int Width = 1>
void descend_lanes(const RowJob& job, const float* keys) {
  const int lanes = job.groups * NodeWord::kGroup;
  const Indices zero(0), one(1);
  for (int tree = 0; tree < lanes; tree += kLanes) {
    const int within = tree % NodeWord::kGroup;
    const Indices place = Width == 1 ? zero : Indices::load_aligned(job.leaves + tree);
    const Indices word =
        reached<Width>(job.words + (Width - 1) * lanes + (tree - within) * Width + within, place);
    const auto key = __builtin_bit_cast(Indices, lookup<Inputs>(keys, word));
    const Indices if_missing = word >> NodeWord::kMissingShift & one;
    const Indices side = xsimd::select(key == Indices(NodeWord::kMissing), if_missing,
                                       xsimd::select(key > word, one, zero));
    Indices next =
        xsimd::select(key == (word & Indices(NodeWord::kHigh)), Indices(-2), place + place + side);
    if constexpr (HasSets) {
      next = xsimd::select(shares_bits(word, Indices(NodeWord::kIsSet)),
                           place + place + xsimd::select(shares_bits(word, key), one, zero), next);
    }
    next.store_aligned(job.leaves + tree);
  }
  if constexpr (2 * Width < 1 << NodeWord::kDeepest) {
    if (2 * Width < 1 << job.depth) descend_lanes<Inputs, HasSets, 2 * Width>(job, keys);
  }
}

template <int Inputs>
void score_lanes(const RowJob& job) {
  if constexpr (Inputs < NodeWord::kInputs) {
    if (job.input_count > Inputs) return score_lanes<2 * Inputs>(job);
  }
  alignas(64) float keys[Inputs];
  for (int at = 0; at < Inputs; at += kLanes) {
    const auto key =
        NodeWord::key(__builtin_bit_cast(Indices, load_rounded(job.inputs + at) + 0.0F));
    store(__builtin_bit_cast(Vector, key), keys + at);
  }
  if (job.id_count == 0) return descend_lanes<Inputs, false>(job, keys);
  for (int i = 0; i < job.id_count; ++i) {
    const int input = job.id_inputs[i];
    keys[input] =
        __builtin_bit_cast(float, 1U << (NodeWord::kLowBits + static_cast<int>(job.inputs[input])));
  }
  descend_lanes<Inputs, true>(job, keys);
}

BALEEN_KERNEL void score_row(const RowJob& job) {
  const RowJob copy = job;
  score_lanes<kShortestTable>(copy);
}

}  // namespace baleen::cpu::inline BALEEN_ISA

#pragma once

#include "baleen/cpu/learners/table.hpp"
#include "baleen/cpu/simd.hpp"

namespace baleen::cpu::inline BALEEN_ISA {

/// Calls body(place, scores, labels, weights) for each register of rows.
template <class Objective, class Body>
void for_each_register(const ObjectiveJob& job, const Body& body) {
  for (int at = 0; at < job.count; at += kLanes) {
    Vector scores[Objective::kOutputs];
    for (int k = 0; k < Objective::kOutputs; ++k) scores[k] = load<Vector>(job.scores[k] + at);
    body(at, scores, load<Vector>(job.labels + at), load<Vector>(job.weights + at));
  }
}

template <class Objective>
BALEEN_KERNEL void slopes(const ObjectiveJob& job, int output, float* gradients,
                          float* curvatures) {
  for_each_register<Objective>(job, [&](int at, const Vector* scores, Vector y, Vector weight) {
    const math::Slope<Vector> slope = Objective::slope(output, scores, y, Vector(job.setting));
    store(weight * slope.gradient, gradients + at);
    store(weight * slope.curvature, curvatures + at);
  });
}

template <class Objective>
BALEEN_KERNEL void losses(const ObjectiveJob& job, float* result) {
  for_each_register<Objective>(job, [&](int at, const Vector* scores, Vector y, Vector weight) {
    store(weight * Objective::loss(scores, y, Vector(job.setting)), result + at);
  });
}

}  // namespace baleen::cpu::inline BALEEN_ISA

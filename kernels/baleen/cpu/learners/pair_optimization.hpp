#pragma once

// Sequential minimal optimisation, choosing each pair by its second-order gain (Fan, Chen and Lin
// 2005).

#include "baleen/cpu/learners/table.hpp"
#include "baleen/cpu/simd.hpp"

namespace baleen::cpu::inline BALEEN_ISA {

/// Finds the first place of the largest of the values that it is shown.
class Largest {
 public:
  static constexpr double kNone = -1e300;

  void show(const Doubles& values, int at) {
    places_ = xsimd::select(values > values_, Doubles(at), places_);
    values_ = xsimd::max(values, values_);
  }

  /// -1 if all were kNone.
  int place() const {
    alignas(64) double values[kDoubleLanes], places[kDoubleLanes];
    values_.store_aligned(values);
    places_.store_aligned(places);
    int best = 0;
    for (int lane = 1; lane < kDoubleLanes; ++lane)
      best = values[lane] > values[best] ? lane : best;
    return values[best] > kNone ? static_cast<int>(places[best]) + best : -1;
  }

 private:
  Doubles values_ = Doubles(kNone);
  Doubles places_ = Doubles(0.0);
};

BALEEN_KERNEL int optimize_pairs(const DualJob& given) {
  constexpr double kLeastCurvature = 1e-12;
  const DualJob job = given;
  const auto at = [](const double* values, int place) {
    return Doubles::load_aligned(values + place);
  };
  const Doubles none(Largest::kNone);
  const double* raised = job.similarities;
  const double* lowered = job.similarities;
  double change = 0;
  for (int step = 0;; ++step) {
    Largest residual;
    for (int k = 0; k < job.count; k += kDoubleLanes) {
      const Doubles now = at(job.residuals, k) - (at(raised, k) - at(lowered, k)) * change;
      now.store_aligned(job.residuals + k);
      residual.show(xsimd::select(at(job.coefficients, k) < at(job.highest, k), now, none), k);
    }
    const int i = residual.place();
    if (i < 0 || step == job.most_steps) return step;
    raised = job.similarities + i * job.count;

    Largest gain;
    Doubles widest(0.0);
    for (int k = 0; k < job.count; k += kDoubleLanes) {
      const Doubles gap =
          xsimd::select(at(job.coefficients, k) > at(job.lowest, k),
                        Doubles(job.residuals[i]) - at(job.residuals, k), Doubles(0.0));
      const Doubles curvature = xsimd::max(
          at(job.diagonal, k) + job.diagonal[i] - at(raised, k) * 2.0, Doubles(kLeastCurvature));
      gain.show(xsimd::select(gap > Doubles(0.0), gap * gap / curvature, none), k);
      widest = xsimd::max(widest, gap);
    }
    if (!xsimd::any(widest > Doubles(job.tolerance))) return step;
    const int j = gain.place();
    lowered = job.similarities + j * job.count;

    const double curvature = job.diagonal[i] + job.diagonal[j] - 2 * raised[j];
    const double room_up = job.highest[i] - job.coefficients[i];
    const double room_down = job.coefficients[j] - job.lowest[j];
    change = (job.residuals[i] - job.residuals[j]) /
             (curvature > kLeastCurvature ? curvature : kLeastCurvature);
    change = change < room_up ? change : room_up;
    change = change < room_down ? change : room_down;
    job.coefficients[i] = change == room_up ? job.highest[i] : job.coefficients[i] + change;
    job.coefficients[j] = change == room_down ? job.lowest[j] : job.coefficients[j] - change;
  }
}

}  // namespace baleen::cpu::inline BALEEN_ISA

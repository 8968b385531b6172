#pragma once

// The dual problem of a support vector machine, by decomposition (Joachims 1999): SMO runs on the
// few hundred points that most violate optimality, whose similarities fit in cache, and then the
// other points' residuals catch up. Whole rows of similarities are computed together and cached.

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>
#include "baleen/classic/svm_model.hpp"

namespace baleen::classic {

struct SolverLimits {
  double tolerance;
  std::size_t steps;
  std::size_t cache_bytes;
};

class SvmSolver {
 public:
  /// `costs` bound the coefficients, and carry each point's class as their sign.
  SvmSolver(const Points& points, std::span<const double> costs, cpu::Similarity kind,
            const SolverLimits& limits, ThreadPool& pool)
      : points_(points),
        costs_(costs),
        kind_(kind),
        limits_(limits),
        pool_(pool),
        all_(points, kind),
        coefficients_(costs.size()),
        residuals_(all_.size()),
        slot_of_(costs.size(), kNone),
        owners_(std::min(costs.size(),
                         std::max(kWorkingSet, limits.cache_bytes / sizeof(float) / all_.size())),
                kNone),
        cache_(new float[owners_.size() * all_.size()]) {
    for (std::size_t i = 0; i < costs.size(); ++i) residuals_[i] = costs[i] > 0 ? 1 : -1;
  }

  /// Nothing if it runs out of steps, or the similarities overflow.
  std::optional<Machine> solve() && {
    for (std::size_t steps = 0; choose_working_set() > limits_.tolerance;) {
      const std::size_t taken = optimize_working_set();
      steps += taken;
      if (taken == 0 || steps > limits_.steps) return {};
    }
    if (!std::ranges::all_of(residuals_, [](double residual) { return std::isfinite(residual); }))
      return {};
    Rows support;
    double free_total = 0, free_count = 0;
    for (Row i = 0; i < costs_.size(); ++i) {
      if (coefficients_[i] == 0) continue;
      support.push_back(i);
      if (coefficients_[i] != costs_[i]) free_total += residuals_[i], ++free_count;
    }
    return Machine{kind_, points_.take(support), picked<double>(coefficients_, support),
                   free_count > 0 ? free_total / free_count : (most_ + least_) / 2};
  }

 private:
  static constexpr std::size_t kWorkingSet = 256;
  static constexpr Row kNone = std::numeric_limits<Row>::max();

  /// Keeps the newer half, so that the search does not zigzag, and returns the worst violation.
  double choose_working_set() {
    const std::size_t kept = std::min(working_.size(), kWorkingSet / 2);
    working_.erase(working_.begin(), working_.end() - static_cast<std::ptrdiff_t>(kept));
    is_working_.assign(costs_.size(), false);
    for (const Row i : working_) is_working_[i] = true;
    most_ = add_extremes(1, (kWorkingSet - kept) / 2);
    least_ = -add_extremes(-1, kWorkingSet - working_.size());
    return most_ - least_;
  }

  /// Adds the points with the largest sign times residual whose coefficient can move that way, and
  /// returns the largest such value.
  double add_extremes(double sign, std::size_t count) {
    using Entry = std::pair<double, Row>;
    std::vector<Entry> heap;
    double largest = -std::numeric_limits<double>::max(), bar = largest;
    for (Row i = 0; i < costs_.size(); ++i) {
      const bool can_move = sign * coefficients_[i] < std::max(0.0, sign * costs_[i]);
      const double value = sign * residuals_[i];
      if (!(can_move & (value > bar))) continue;
      largest = std::max(largest, value);
      if (is_working_[i]) continue;
      heap.emplace_back(-value, i);
      std::ranges::push_heap(heap);
      if (heap.size() <= count) continue;
      std::ranges::pop_heap(heap);
      heap.pop_back();
      bar = -heap[0].first;
    }
    std::ranges::sort(heap);
    for (const auto& [value, i] : heap) working_.push_back(i), is_working_[i] = true;
    return largest;
  }

  std::size_t optimize_working_set() {
    const Points points = points_.take(working_);
    const Similarities among(points, kind_);
    const std::size_t size = among.size();
    std::vector<const float*> queries;
    std::vector<float*> rows;
    values_.resize(size * size);
    for (std::size_t i = 0; i < working_.size(); ++i)
      queries.push_back(points[i]), rows.push_back(&values_[i * size]);
    among.compute(queries, 0, size, rows.data());
    // The padding has no room to move.
    AlignedVector<double> diagonal(size), lowest(size), highest(size), coefficients(size),
        residuals(size);
    for (std::size_t i = 0; i < working_.size(); ++i) {
      diagonal[i] = rows[i][i];
      lowest[i] = std::min(0.0, costs_[working_[i]]);
      highest[i] = std::max(0.0, costs_[working_[i]]);
      coefficients[i] = coefficients_[working_[i]];
      residuals[i] = residuals_[working_[i]];
    }
    similarities_.assign(values_.begin(), values_.end());
    const int steps = cpu::learner_kernels().optimize_pairs(
        {similarities_.data(), diagonal.data(), lowest.data(), highest.data(), coefficients.data(),
         residuals.data(), static_cast<int>(size),
         std::max(limits_.tolerance / 2, (most_ - least_) / 10), 8 * kWorkingSet});
    std::vector<std::pair<Row, double>> changes;
    for (std::size_t i = 0; i < working_.size(); ++i) {
      // One that misses its bound by rounding would count as free, and set the bias alone.
      for (const double bound : {lowest[i], highest[i]}) {
        if (std::abs(coefficients[i] - bound) < 1e-11 * (highest[i] - lowest[i]))
          coefficients[i] = bound;
      }
      const double change =
          coefficients[i] - std::exchange(coefficients_[working_[i]], coefficients[i]);
      if (change != 0) changes.emplace_back(working_[i], change);
    }
    update_residuals(changes);
    return steps;
  }

  void update_residuals(const std::vector<std::pair<Row, double>>& changes) {
    Rows fresh;
    std::vector<const float*> queries;
    for (const auto& [point, change] : changes) {
      if (slot_of_[point] != kNone) continue;
      claim_slot(point);
      fresh.push_back(point);
      queries.push_back(points_[point]);
    }
    pool_.run_blocks(all_.size(), 1024, [&](std::size_t first, std::size_t end, int /*thread*/) {
      const auto row_of = [&](Row point) { return &cache_[slot_of_[point] * all_.size() + first]; };
      std::vector<float*> rows(fresh.size());
      std::ranges::transform(fresh, rows.begin(), row_of);
      all_.compute(queries, first, end, rows.data());
      for (const auto& [point, change] : changes)
        cpu::learner_kernels().add_scaled(row_of(point), -change, &residuals_[first],
                                          static_cast<int>(end - first));
    });
  }

  /// Takes the oldest row that the working set does not need.
  void claim_slot(Row point) {
    while (owners_[next_slot_] != kNone && is_working_[owners_[next_slot_]])
      next_slot_ = (next_slot_ + 1) % owners_.size();
    if (owners_[next_slot_] != kNone) slot_of_[owners_[next_slot_]] = kNone;
    owners_[next_slot_] = point;
    slot_of_[point] = next_slot_;
    next_slot_ = (next_slot_ + 1) % owners_.size();
  }

  const Points& points_;
  std::span<const double> costs_;
  cpu::Similarity kind_;
  SolverLimits limits_;
  ThreadPool& pool_;
  Similarities all_;
  std::vector<double> coefficients_;
  std::vector<double> residuals_;
  /// The extreme residuals of the points that can rise, and that can fall.
  double most_ = 0;
  double least_ = 0;

  Rows working_;
  std::vector<bool> is_working_;
  Floats values_;
  AlignedVector<double> similarities_;

  Rows slot_of_;
  Rows owners_;
  std::size_t next_slot_ = 0;
  /// Not cleared, so only the rows in use take memory.
  std::unique_ptr<float[]> cache_;
};

}  // namespace baleen::classic

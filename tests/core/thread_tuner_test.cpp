#include "baleen/core/thread_tuner.hpp"

#include <gtest/gtest.h>

namespace baleen {
namespace {

/// The mean invented time of many steps that each cost seconds(threads).
template <class Cost>
double mean_time(ThreadTuner& tuner, const Cost& seconds) {
  constexpr int kSteps = 100000;
  double total = 0;
  for (int step = 0; step < kSteps; ++step) {
    total += seconds(tuner.threads());
    tuner.record(seconds(tuner.threads()));
  }
  return total / kSteps;
}

TEST(ThreadTuner, StaysNearTheBestCountAndFollowsAChange) {
  ThreadTuner tuner(16);
  EXPECT_NEAR(mean_time(tuner, [](int n) { return 160e-6 / n + 10e-6 * n; }), 80e-6, 1e-6);
  EXPECT_NEAR(mean_time(tuner, [](int n) { return 50e-6 * n; }), 50e-6, 3e-6);
  EXPECT_NEAR(mean_time(tuner, [](int n) { return 16e-3 / n; }), 1e-3, 2e-5);
}

TEST(ThreadTuner, OneThreadStaysOne) {
  ThreadTuner tuner(1);
  EXPECT_DOUBLE_EQ(mean_time(tuner, [](int n) { return n; }), 1);
}

}  // namespace
}  // namespace baleen

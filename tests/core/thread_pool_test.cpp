#include "baleen/core/thread_pool.hpp"

#include "support/errors.hpp"

namespace baleen {
namespace {

TEST(ThreadPool, RunsEveryTaskOnceOnAnyNumberOfThreads) {
  for (const int threads : {1, 2, 5}) {
    ThreadPool pool(threads);
    for (int count = 0; count < 200; ++count) {
      std::vector<int> runs(count);
      pool.run(count, [&](int index, int thread) { runs[index] += thread < threads ? 1 : 100; });
      EXPECT_THAT(runs, testing::Each(1));
    }
  }
}

TEST(ThreadPool, WakesWorkersThatFellAsleep) {
  ThreadPool pool(2);
  for (int round = 0; round < 3; ++round) {
    std::atomic<int> arrived = 0;
    pool.run(2, [&](int, int) {
      for (++arrived; arrived < 2;) std::this_thread::yield();
    });
    EXPECT_EQ(arrived, 2);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

TEST(ThreadPool, PassesOnATasksErrorAndStaysUsable) {
  ThreadPool pool(3);
  EXPECT_ERROR(pool.run(9, [](int index, int) { require(index != 7, "task seven"); }), "seven");
  std::atomic<int> total = 0;
  pool.run(9, [&](int index, int) { total += index; });
  EXPECT_EQ(total, 36);
}

TEST(ThreadPool, RefusesANegativeCount) { EXPECT_ERROR(ThreadPool(-1), "threads must be"); }

}  // namespace
}  // namespace baleen

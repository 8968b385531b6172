#pragma once

// A pool for jobs of a few microseconds. Each thread starts on its own share of the tasks, so the
// same task meets the same cache at every step, and then takes from the others. A job ends when
// its tasks have, not when every worker has shown up: a sleeping worker delays nothing.

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
#include <thread>
#include <vector>

#ifdef __linux__
#include <sched.h>
#endif

#include "baleen/core/error.hpp"

namespace baleen {

inline constexpr int kMaxThreads = 1024;

/// The number of processors that this process may use.
inline int available_threads() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

class ThreadPool {
 public:
  /// `threads` counts the caller; 0 means every available processor. Workers start on first need.
  explicit ThreadPool(int threads = 0) : shares_(checked_count(threads)), limit_(this->threads()) {}
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  ~ThreadPool() {
    stopping_ = true;
    for (Share& share : shares_) announce(share);
    for (std::thread& worker : workers_) worker.join();
  }

  int threads() const { return static_cast<int>(shares_.size()); }

  /// Lets later jobs use only the first `count` threads.
  void limit(int count) { limit_ = std::clamp(count, 1, threads()); }

  /// Calls task(index, thread) for each index below `count`, and rethrows the first exception.
  /// One job runs at a time: a task must not call `run` on the same pool.
  template <class Task>
  void run(int count, const Task& task) {
    if (count <= 1 || limit_ == 1) {
      for (int index = 0; index < count; ++index) task(index, 0);
      return;
    }
    task_ = &task;
    call_ = [](const void* erased, int index, int thread) {
      (*static_cast<const Task*>(erased))(index, thread);
    };
    run_job(count);
  }

  /// Covers 0 ... count - 1 with calls task(first, end, thread), `block` indices at a time.
  template <class Task>
  void run_blocks(std::size_t count, std::size_t block, const Task& task) {
    run(static_cast<int>((count + block - 1) / block), [&](int index, int thread) {
      task(index * block, std::min(count, (index + 1) * block), thread);
    });
  }

 private:
  /// Tasks are dealt to the threads in turn. `range` packs a thread's unclaimed turns, [first,
  /// end), so that one exchange claims a task.
  struct alignas(128) Share {
    std::atomic<std::uint64_t> range{0};
    /// Counts the jobs to which this thread was called.
    std::atomic<std::uint32_t> calls{0};
    std::atomic<bool> asleep{false};
  };

  static int checked_count(int threads) {
    require(threads >= 0 && threads <= kMaxThreads, "threads must be between 0 and ", kMaxThreads,
            ", not ", threads);
    return threads == 0 ? available_threads() : threads;
  }

  void run_job(int count) {
    const int sharers = std::min(count, limit_);
    for (auto thread = static_cast<int>(workers_.size()) + 1; thread < sharers; ++thread) {
      workers_.emplace_back([this, thread] { serve(thread); });
    }
    sharers_.store(sharers, std::memory_order_relaxed);
    unfinished_.store(count, std::memory_order_relaxed);
    for (int thread = sharers - 1; thread >= 0; --thread) {
      shares_[thread].range.store((count - thread + sharers - 1) / sharers,
                                  std::memory_order_release);
      announce(shares_[thread]);
    }
    work(0);
    const auto finished = [this] { return unfinished_.load(std::memory_order_acquire) == 0; };
    while (!spin_until(finished)) std::this_thread::yield();
    if (failed_) {
      failed_ = false;
      std::rethrow_exception(failure_);
    }
  }

  static void announce(Share& share) {
    ++share.calls;
    if (share.asleep) share.calls.notify_one();
  }

  void serve(int thread) {
    Share& own = shares_[thread];
    for (std::uint32_t seen = own.calls; !stopping_; seen = own.calls) {
      work(thread);
      if (spin_until([&] { return own.calls != seen; })) continue;
      own.asleep = true;
      own.calls.wait(seen);
      own.asleep = false;
    }
  }

  void work(int thread) {
    const int sharers = std::max(thread + 1, sharers_.load(std::memory_order_relaxed));
    for (int offset = 0; offset < sharers; ++offset) {
      const int owner = (thread + offset) % sharers;
      int done = 0;
      for (int turn = 0; claim(shares_[owner], offset == 0, turn); ++done) {
        try {
          call_(task_, turn * sharers_.load(std::memory_order_relaxed) + owner, thread);
        } catch (...) {
          if (!failed_.exchange(true)) failure_ = std::current_exception();
        }
      }
      if (done > 0) unfinished_.fetch_sub(done, std::memory_order_release);
    }
  }

  /// The owner takes from the front of its share, the others from the back.
  static bool claim(Share& share, bool owner, int& turn) {
    std::uint64_t range = share.range.load(std::memory_order_relaxed);
    for (;;) {
      const auto first = static_cast<int>(range >> 32U);
      const auto end = static_cast<int>(range & 0xffffffffU);
      if (first == end) return false;
      turn = owner ? first : end - 1;
      const std::uint64_t rest = owner ? range + (std::uint64_t{1} << 32U) : range - 1;
      if (share.range.compare_exchange_weak(range, rest, std::memory_order_acquire)) return true;
    }
  }

  /// Waking a thread costs more than a small training step, so wait awake for about that long.
  template <class Condition>
  static bool spin_until(const Condition& holds) {
    using Clock = std::chrono::steady_clock;
    if (holds()) return true;
    const auto deadline = Clock::now() + std::chrono::microseconds(100);
    do {
      if (holds()) return true;
    } while (Clock::now() < deadline);
    return false;
  }

  std::vector<Share> shares_;
  int limit_;
  std::vector<std::thread> workers_;
  // What a worker reads for each job shares one cache line.
  alignas(128) std::atomic<int> sharers_{0};
  const void* task_ = nullptr;
  void (*call_)(const void*, int, int) = nullptr;
  std::exception_ptr failure_;
  std::atomic<bool> failed_{false};
  std::atomic<bool> stopping_{false};
  alignas(128) std::atomic<int> unfinished_{0};
};

}  // namespace baleen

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
  explicit ThreadPool(int threads = 0) : shares_(checked_count(threads)) {}
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  ~ThreadPool() {
    stopping_ = true;
    announce();
    for (std::thread& worker : workers_) worker.join();
  }

  int threads() const { return static_cast<int>(shares_.size()); }

  /// Calls task(index, thread) for each index below `count`, and rethrows the first exception.
  /// One job runs at a time: a task must not call `run` on the same pool.
  template <class Task>
  void run(int count, const Task& task) {
    if (count <= 1 || threads() == 1) {
      for (int index = 0; index < count; ++index) task(index, 0);
      return;
    }
    task_ = &task;
    call_ = [](const void* erased, int index, int thread) {
      (*static_cast<const Task*>(erased))(index, thread);
    };
    run_job(count);
  }

 private:
  /// The unclaimed tasks [first, end) of one thread, packed so that one exchange claims a task.
  struct alignas(128) Share {
    std::atomic<std::uint64_t> range{0};
  };

  static int checked_count(int threads) {
    require(threads >= 0 && threads <= kMaxThreads, "threads must be between 0 and ", kMaxThreads,
            ", not ", threads);
    return threads == 0 ? available_threads() : threads;
  }

  void run_job(int count) {
    while (static_cast<int>(workers_.size()) + 1 < threads()) {
      workers_.emplace_back(
          [this, thread = static_cast<int>(workers_.size()) + 1] { serve(thread); });
    }
    unfinished_.store(count, std::memory_order_relaxed);
    const std::uint64_t sharers = std::min(count, threads());
    for (std::uint64_t thread = 0; thread < sharers; ++thread) {
      const std::uint64_t first = count * thread / sharers;
      const std::uint64_t end = count * (thread + 1) / sharers;
      shares_[thread].range.store(first << 32U | end, std::memory_order_release);
    }
    announce();
    work(0);
    const auto finished = [this] { return unfinished_.load(std::memory_order_acquire) == 0; };
    while (!spin_until(finished)) std::this_thread::yield();
    if (failed_.exchange(false)) std::rethrow_exception(failure_);
  }

  void announce() {
    ++job_number_;
    if (sleepers_ > 0) job_number_.notify_all();
  }

  void serve(int thread) {
    for (std::uint32_t seen = job_number_; !stopping_; seen = job_number_) {
      work(thread);
      if (spin_until([&] { return job_number_ != seen; })) continue;
      ++sleepers_;
      job_number_.wait(seen);
      --sleepers_;
    }
  }

  void work(int thread) {
    for (int offset = 0; offset < threads(); ++offset) {
      Share& share = shares_[(thread + offset) % threads()];
      int done = 0;
      for (int index = 0; claim(share, offset == 0, index); ++done) {
        try {
          call_(task_, index, thread);
        } catch (...) {
          if (!failed_.exchange(true)) failure_ = std::current_exception();
        }
      }
      if (done > 0) unfinished_.fetch_sub(done, std::memory_order_release);
    }
  }

  /// The owner takes from the front of its share, the others from the back.
  static bool claim(Share& share, bool owner, int& index) {
    std::uint64_t range = share.range.load(std::memory_order_relaxed);
    for (;;) {
      const auto first = static_cast<int>(range >> 32U);
      const auto end = static_cast<int>(range & 0xffffffffU);
      if (first == end) return false;
      index = owner ? first : end - 1;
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
  std::vector<std::thread> workers_;
  const void* task_ = nullptr;
  void (*call_)(const void*, int, int) = nullptr;
  std::exception_ptr failure_;
  std::atomic<bool> failed_{false};
  std::atomic<bool> stopping_{false};
  std::atomic<int> sleepers_{0};
  std::atomic<int> unfinished_{0};
  std::atomic<std::uint32_t> job_number_{0};
};

}  // namespace baleen

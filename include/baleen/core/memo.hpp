#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>
#include <string>

#include "baleen/core/stopwatch.hpp"

namespace baleen {

/// Results that several threads would otherwise each compute. When it is full, those that were used
/// longest ago go.
class Memo {
 public:
  explicit Memo(std::size_t most_bytes) : most_bytes_(most_bytes) {}

  /// make(), or what it gave before. A key always names one type and one value, of about `bytes`.
  /// No thread waits for another's `make`, which may be cancelled.
  template <class Make>
  auto get(const std::string& key, std::size_t bytes, const Make& make) {
    using Value = const decltype(make());
    if (const std::shared_ptr<const void> known = find(key))
      return std::static_pointer_cast<Value>(known);
    const Stopwatch watch;
    auto made = std::make_shared<Value>(make());
    keep({key, bytes, watch.seconds(), made});
    return made;
  }

  /// How long the values that this thread found in any memo had taken to make.
  static double& seconds_saved() {
    thread_local double seconds = 0;
    return seconds;
  }

 private:
  struct Entry {
    std::string key;
    std::size_t bytes;
    double seconds;
    std::shared_ptr<const void> value;
  };

  std::shared_ptr<const void> find(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(entries_, key, &Entry::key);
    if (found == entries_.end()) return nullptr;
    seconds_saved() += found->seconds;
    std::rotate(found, found + 1, entries_.end());
    return entries_.back().value;
  }

  void keep(Entry entry) {
    const std::scoped_lock lock(mutex_);
    if (entry.bytes > most_bytes_ || std::ranges::contains(entries_, entry.key, &Entry::key))
      return;
    for (bytes_ += entry.bytes; bytes_ > most_bytes_; entries_.pop_front())
      bytes_ -= entries_.front().bytes;
    entries_.push_back(std::move(entry));
  }

  std::size_t most_bytes_;
  std::size_t bytes_ = 0;
  std::deque<Entry> entries_;
  std::mutex mutex_;
};

}  // namespace baleen

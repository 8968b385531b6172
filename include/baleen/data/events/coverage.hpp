#pragma once

// The period that a log covers, as far as its times show it.

#include <algorithm>
#include <functional>
#include <optional>
#include <vector>

#include "baleen/core/cluster.hpp"
#include "baleen/data/events/time.hpp"

namespace baleen::events {

class Coverage {
 public:
  /// With a time zone, a date is a midnight there and not in UTC.
  Coverage(const TimeReader& times, std::size_t rows, bool has_zone, ThreadPool& pool,
           const Cluster& cluster)
      : rows_(cluster.count(rows)) {
    std::size_t first_row = 0;
    while (first_row < rows && !times.has(first_row)) ++first_row;
    const Micros midnight = has_zone && first_row < rows ? times[first_row] : 0;
    const std::size_t block = rows / pool.threads() + 1;
    std::vector<Extremes> parts(pool.threads());
    pool.run_blocks(rows, block, [&](std::size_t first, std::size_t end, int /*thread*/) {
      Extremes part;
      for (std::size_t i = first; i < end; ++i) {
        if (times.has(i)) keep(part.earliest, times[i], std::less());
        // From the back, because a log in time order would otherwise renew the heap at every row.
        const std::size_t row = first + end - 1 - i;
        if (!times.has(row)) continue;
        const Micros time = times[row], since = std::abs(time - midnight);
        keep(part.latest, time, std::greater());
        // Local midnights lie an hour apart between summer and winter.
        part.has_only_dates =
            part.has_only_dates &&
            (has_zone ? since % kHour == 0 && (since / kHour + 1) % 24 <= 2 : since % kDay == 0);
      }
      parts[first / block] = std::move(part);
    });
    for (const Extremes& part : parts) {
      all_.earliest.append_range(part.earliest);
      all_.latest.append_range(part.latest);
      all_.has_only_dates = all_.has_only_dates && part.has_only_dates;
    }
    all_ = {cluster.joined(all_.earliest), cluster.joined(all_.latest),
            cluster.all(all_.has_only_dates)};
    require(!all_.latest.empty() || rows_ == 0, "the log has no row with a time");
    std::ranges::sort(all_.earliest);
    std::ranges::sort(all_.latest, std::greater());
  }

  bool has_only_dates() const { return all_.has_only_dates; }

  /// A log that was cut from a longer one is busy from its first row. One that begins with the
  /// product starts slowly, and may have been open for as long again before its first row.
  std::optional<Micros> start() const {
    if (all_.earliest.size() < kKept) return {};
    return all_.earliest[0] - std::max(kHour, all_.earliest[kKept - 1] - all_.earliest[0]);
  }

  /// Just after the last time or, if there are only dates, the end of the last day. A few stray
  /// times far in the future would make every user's horizon seem over, and their missing purchases
  /// seem zeros, so that is refused.
  Micros end() const {
    const std::vector<Micros>& latest = all_.latest;
    require(!latest.empty(), "the log has no row with a time");
    for (std::size_t i = 1; i < std::min({rows_ / 1000 + 1, kKept, latest.size()}); ++i) {
      require(latest[i - 1] - latest[i] < std::max(30 * kDay, (latest[i] - all_.earliest[0]) / 2),
              "only ", i, " of the log's rows lie after ", time_text(latest[i]),
              ", and those not before ", time_text(latest[i - 1]),
              "; say with --end up to when the log is complete");
    }
    return latest[0] + (has_only_dates() ? kDay : 1);
  }

 private:
  static constexpr std::size_t kKept = 100;

  struct Extremes {
    std::vector<Micros> earliest;
    std::vector<Micros> latest;
    bool has_only_dates = true;
  };

  /// Keeps in a heap the kKept times that come first in this order.
  template <class Order>
  static void keep(std::vector<Micros>& heap, Micros time, Order order) {
    if (heap.size() == kKept && !order(time, heap[0])) return;
    if (heap.size() == kKept) std::ranges::pop_heap(heap, order), heap.pop_back();
    heap.push_back(time);
    std::ranges::push_heap(heap, order);
  }

  std::size_t rows_;
  Extremes all_;
};

}  // namespace baleen::events

#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <vector>

#include "baleen/core/thread_pool.hpp"
#include "baleen/data/events/time.hpp"

namespace baleen::events {

/// Up to when a log is complete: just after its last time or, if it has only dates, the end of its
/// last day. A few stray times far in the future would make every user's horizon seem over, and
/// their missing purchases seem zeros, so that is refused.
inline Micros data_end(const TimeReader& times, std::size_t rows, ThreadPool& pool) {
  struct Part {
    /// A heap of the latest times.
    std::vector<Micros> latest;
    Micros earliest = std::numeric_limits<Micros>::max();
    bool has_only_dates = true;
  };
  std::size_t first_row = 0;
  while (first_row < rows && !times.has(first_row)) ++first_row;
  require(first_row < rows, "the log has no row with a time");
  const Micros any = times[first_row];
  const std::size_t tail = std::min<std::size_t>(rows / 1000, 100) + 1;
  const std::size_t block = rows / pool.threads() + 1;
  std::vector<Part> parts(pool.threads());
  pool.run_blocks(rows, block, [&](std::size_t first, std::size_t end, int /*thread*/) {
    Part part;
    // From the back, because a log in time order would otherwise renew the heap at every row.
    for (std::size_t row = end; row-- > first;) {
      if (!times.has(row)) continue;
      const Micros time = times[row];
      part.earliest = std::min(part.earliest, time);
      // Local midnights lie an hour apart between summer and winter.
      part.has_only_dates = part.has_only_dates && (time - any) % kHour == 0 &&
                            (std::abs(time - any) / kHour + 1) % 24 <= 2;
      if (part.latest.size() == tail && time <= part.latest[0]) continue;
      if (part.latest.size() == tail)
        std::ranges::pop_heap(part.latest, std::greater()), part.latest.pop_back();
      part.latest.push_back(time);
      std::ranges::push_heap(part.latest, std::greater());
    }
    parts[first / block] = std::move(part);
  });
  std::vector<Micros> latest;
  for (const Part& part : parts)
    latest.insert(latest.end(), part.latest.begin(), part.latest.end());
  std::ranges::sort(latest, std::greater());
  const Micros earliest = std::ranges::min(parts, {}, &Part::earliest).earliest;
  for (std::size_t i = 1; i < std::min(tail, latest.size()); ++i) {
    require(latest[i - 1] - latest[i] < std::max(30 * kDay, (latest[i] - earliest) / 2), "only ", i,
            " of the log's rows lie after ", time_text(latest[i]), ", and those not before ",
            time_text(latest[i - 1]), "; say with --end up to when the log is complete");
  }
  return latest[0] + (std::ranges::all_of(parts, &Part::has_only_dates) ? kDay : 1);
}

}  // namespace baleen::events

#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "baleen/data/events/time.hpp"

namespace arrow {
class TimestampParser;
}

namespace baleen::cli {

/// Reads dates and times in the spellings that people use. Each thread needs its own copy.
class TimeParser {
 public:
  /// `order` is dmy or mdy; if it is empty, a date that needs one is not read. `zone` is of times
  /// that name none; empty is UTC.
  TimeParser(const std::string& order, const std::string& zone);

  std::optional<Micros> operator()(std::string_view text);

  /// From the zone's clock to UTC. An hour that happens twice counts as the first.
  Micros from_local(Micros time) const;
  bool has_zone() const { return zone_ != nullptr; }

 private:
  std::vector<std::shared_ptr<arrow::TimestampParser>> parsers_;
  /// The one that last worked goes first.
  std::size_t latest_ = 0;
  /// Arrow's vendored time_zone, whose header is slow to compile.
  const void* zone_ = nullptr;
};

}  // namespace baleen::cli

#include "time_parser.hpp"

#include <arrow/util/value_parsing.h>
#include <arrow/vendored/datetime.h>

namespace baleen::cli {

namespace dates = arrow_vendored::date;

TimeParser::TimeParser(const std::string& order, const std::string& zone)
    : parsers_{arrow::TimestampParser::MakeISO8601()} {
  // Two-digit years come first, because %Y would read 24 as the year 24.
  std::vector<std::string> days;
  for (const char mark : {'/', '-', '.'}) {
    for (const char* year : {"%y", "%Y"}) {
      if (!order.empty() || mark == '.')
        days.push_back(
            message(order == "mdy" ? "%m" : "%d", mark, order == "mdy" ? "%d" : "%m", mark, year));
    }
  }
  days.insert(days.end(),
              {"%Y/%m/%d", "%Y-%m-%d", "%Y.%m.%d", "%d-%b-%y", "%d-%b-%Y", "%d %b %Y", "%b %d %Y"});
  for (const std::string& day : days) {
    for (const char* time : {"", " %H:%M", " %H:%M:%S", " %H:%M:%S%z", " %I:%M %p", " %I:%M:%S %p"})
      parsers_.push_back(arrow::TimestampParser::MakeStrptime(day + time));
  }
  try {
    if (!zone.empty()) zone_ = dates::locate_zone(zone);
  } catch (const std::runtime_error&) {
    fail("there is no time zone '", zone, "'; name one as in America/Los_Angeles");
  }
}

std::optional<Micros> TimeParser::operator()(std::string_view text) {
  std::string plain(text);
  std::erase(plain, ',');
  if (plain.ends_with(" UTC") || plain.ends_with(" GMT"))
    plain.replace(plain.size() - 4, 4, "+0000");
  const std::size_t offset = plain.find_last_of("+-");
  if (offset != std::string::npos && offset > 10 && plain[offset - 1] == ' ')
    plain.erase(offset - 1, 1);
  // strptime reads no fraction of a second.
  Micros fraction = 0;
  if (const std::size_t point = plain.find('.', plain.find(':')); point != std::string::npos) {
    const std::size_t length =
        std::min(plain.size(), plain.find_first_not_of("0123456789", point + 1)) - point;
    fraction =
        static_cast<Micros>(parse_number(plain.substr(point, length)).value_or(0) * kSecond + 1e-3);
    plain.erase(point, length);
  }
  for (std::size_t i = 0; i <= parsers_.size(); ++i) {
    const std::size_t index = i == 0 ? latest_ : i - 1;
    std::int64_t time = 0;
    bool is_zoned = false;
    if (!(*parsers_[index])(plain.data(), plain.size(), arrow::TimeUnit::MICRO, &time, &is_zoned) ||
        time < date(1000, 1, 1))
      continue;
    latest_ = index;
    return fraction + (is_zoned ? time : from_local(time));
  }
  return {};
}

Micros TimeParser::from_local(Micros time) const {
  if (zone_ == nullptr) return time;
  const dates::local_seconds local{std::chrono::seconds(time / kSecond)};
  return time - static_cast<const dates::time_zone*>(zone_)->get_info(local).first.offset.count() *
                    kSecond;
}

}  // namespace baleen::cli

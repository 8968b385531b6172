#pragma once

// Times are whole microseconds since 1970 in UTC, so that a window's edge is exact.

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <iomanip>
#include <limits>
#include <string>
#include <string_view>
#include <utility>

#include "baleen/data/column.hpp"
#include "baleen/data/names.hpp"

namespace baleen {

using Micros = std::int64_t;

inline constexpr Micros kSecond = 1'000'000;
inline constexpr Micros kHour = 3600 * kSecond;
inline constexpr Micros kDay = 24 * kHour;
inline constexpr Micros kNoTime = std::numeric_limits<Micros>::min();

inline double in_days(Micros time) { return static_cast<double>(time) / kDay; }

/// The number of the day that holds `time`, rounded down also before 1970.
inline std::int64_t day_of(Micros time) { return time / kDay - (time % kDay < 0 ? 1 : 0); }

inline Micros date(int year, unsigned month, unsigned day) {
  const std::chrono::year_month_day given{std::chrono::year(year), std::chrono::month(month),
                                          std::chrono::day(day)};
  require(given.ok() && month <= 12 && day <= 31, "there is no day ", year, '-', month, '-', day);
  return std::chrono::sys_days(given).time_since_epoch().count() * kDay;
}

/// 2026-03-01, or 2026-03-01T14:05:09Z.
inline std::string time_text(Micros time) {
  const std::chrono::year_month_day day{std::chrono::sys_days(std::chrono::days(day_of(time)))};
  const auto two = [](auto value) { return message(std::setfill('0'), std::setw(2), value); };
  const std::string text =
      message(int{day.year()}, '-', two(unsigned{day.month()}), '-', two(unsigned{day.day()}));
  const std::int64_t seconds = (time - day_of(time) * kDay) / kSecond;
  return seconds == 0 ? text
                      : message(text, 'T', two(seconds / 3600), ':', two(seconds / 60 % 60), ':',
                                two(seconds % 60), 'Z');
}

inline constexpr std::array<std::pair<char, Micros>, 5> kDurationUnits{
    {{'w', 7 * kDay}, {'d', kDay}, {'h', kHour}, {'m', 60 * kSecond}, {'s', kSecond}}};

/// Such as 7d, 36h, 30m, 90s or 2w. A bare number is refused: days and weeks are easily mixed up.
inline Micros duration(std::string_view text) {
  text = trimmed(text);
  for (const auto& [letter, unit] : kDurationUnits) {
    if (!name_key(text).ends_with(letter) || text.ends_with('M')) continue;
    const double count = parse_number(text.substr(0, text.size() - 1)).value_or(0);
    if (count * static_cast<double>(unit) >= 1 && count * in_days(unit) <= 36500)
      return std::llround(count * static_cast<double>(unit));
  }
  fail("'", text,
       "' is no duration; write a number above 0 and one of the units w, d, h, m (minutes) and s, "
       "such as 7d");
}

inline std::string duration_text(Micros length) {
  for (const auto& [letter, unit] : kDurationUnits) {
    if (letter != 'w' && length % unit == 0) return message(length / unit, letter);
  }
  return number_text(static_cast<double>(length) / kSecond) + 's';
}

/// What the numbers in a column of times count.
enum class TimeUnit {
  /// Whichever of the others the numbers' size allows.
  kAuto,
  /// Since 1970, as a Table holds dates.
  kDays,
  kSeconds,
  kMilliseconds,
  kMicroseconds,
  kNanoseconds,
  /// Days since 1900, as spreadsheets count them.
  kSerial,
  /// 20260301.
  kDigits,
};

/// Reads a column of numbers as times.
class TimeReader {
 public:
  TimeReader(const Column& column, TimeUnit unit)
      : name_(column.name()), values_(column.numbers()), unit_(unit) {
    if (unit != TimeUnit::kAuto) return;
    double least = std::numeric_limits<double>::infinity(), most = -least;
    for (const double value : values_) least = std::min(least, value), most = std::max(most, value);
    unit_ = least > most ? TimeUnit::kDays : unit_of(most);
    require(least > most || (unit_ != TimeUnit::kAuto && unit_ == unit_of(least)), "the times in '",
            name_, "' run from ", number_text(least), " to ", number_text(most),
            ", which is no range of dates in any one unit; correct them, or name the unit with "
            "--time-unit");
  }

  /// Whether the numbers are readings of a calendar, and not instants.
  bool is_local() const { return unit_ == TimeUnit::kSerial || unit_ == TimeUnit::kDigits; }
  bool has(std::size_t row) const { return !std::isnan(values_[row]); }

  /// kNoTime where it is missing.
  Micros operator[](std::size_t row) const {
    const double value = values_[row];
    if (std::isnan(value)) return kNoTime;
    if (unit_ == TimeUnit::kDigits) {
      const auto digits = static_cast<int>(std::clamp(value, 0.0, 1e8));
      return date(digits / 10000, digits / 100 % 100, digits % 100);
    }
    constexpr double kSerialOf1970 = 25569;
    constexpr std::array<double, 6> kMicros{0, kDay, kSecond, 1e3, 1, 1e-3};
    const double micros = unit_ == TimeUnit::kSerial
                              ? std::round((value - kSerialOf1970) * 86400) * kSecond
                              : value * kMicros[static_cast<int>(unit_)];
    if (!(std::abs(micros) < 3e17))
      fail("row ", row + 1, " of '", name_, "' has ", value, ", which is no time");
    return static_cast<Micros>(micros + std::copysign(0.5, micros));
  }

 private:
  /// The ranges hold the years 1990 to 2060 and more, and do not overlap.
  static TimeUnit unit_of(double value) {
    if (value > -32874 && value < 32874) return TimeUnit::kDays;
    if (value > 0 && value < 6e4) return TimeUnit::kSerial;
    if (value > 19e6 && value < 22e6) return TimeUnit::kDigits;
    if (!(value >= 1e8)) return TimeUnit::kAuto;
    return value < 1e11   ? TimeUnit::kSeconds
           : value < 1e14 ? TimeUnit::kMilliseconds
           : value < 1e17 ? TimeUnit::kMicroseconds
                          : TimeUnit::kNanoseconds;
  }

  std::string name_;
  std::span<const double> values_;
  TimeUnit unit_;
};

}  // namespace baleen

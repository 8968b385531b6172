#pragma once

#include <cmath>
#include <iomanip>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "baleen/eval/report/markup.hpp"

namespace baleen::report {

struct Axis {
  double lowest;
  double highest;
  std::string title;
  /// Writes a tick's label; without it there are no ticks.
  std::string (*label)(Metric) = figure;

  /// Lets small values show beside large ones.
  bool is_square_root = false;

  double share(double value) const {
    const auto scaled = [&](double x) {
      return is_square_root ? std::copysign(std::sqrt(std::abs(x)), x) : x;
    };
    return highest > lowest ? (scaled(value) - scaled(lowest)) / (scaled(highest) - scaled(lowest))
                            : 0.5;
  }

  /// At round numbers.
  std::vector<double> ticks() const {
    if (label == nullptr || !(highest > lowest)) return {};
    double step = std::pow(10, std::floor(std::log10((highest - lowest) / 5)));
    for (int i = 0; (highest - lowest) / step > 5.5; ++i) step *= i == 1 ? 2.5 : 2;
    std::vector<double> values;
    for (int i = 0; (std::ceil(lowest / step) + i) * step <= highest * (1 + 1e-9) && i < 7; ++i)
      values.push_back((std::ceil(lowest / step) + i) * step);
    if (is_square_root) values.insert(values.end(), {step / 4, step / 20});
    return values;
  }
};

using Point = std::pair<double, double>;

/// An SVG picture with two axes. A style is a class of kStyle.
class Chart {
 public:
  Chart(Axis x, Axis y) : x_(std::move(x)), y_(std::move(y)) {
    for (const double tick : y_.ticks()) {
      add("<line class=grid x1=", kLeft, " x2=", kRight, " y1=", down(tick), " y2=", down(tick),
          " />");
      text(kLeft - 6, down(tick) + 4, "end", y_.label(tick));
    }
    for (const double tick : x_.ticks()) text(across(tick), kBottom + 15, "middle", x_.label(tick));
    text((kLeft + kRight) / 2, kBottom + 32, "middle", x_.title);
    add("<text text-anchor=middle transform='translate(10 ", (kTop + kBottom) / 2,
        ") rotate(-90)'>", y_.title, "</text>");
  }

  void line(const std::vector<Point>& points, std::string_view style) {
    add("<polyline class=", style, " points='");
    for (const auto& [x, y] : points) add(across(x), ',', down(y), ' ');
    add("' />");
  }

  /// From 0 to `y`.
  void bar(double left, double right, double y, std::string_view style) {
    add("<rect class=", style, " x=", across(left), " width=", across(right) - across(left),
        " y=", std::min(down(y), down(0)), " height=", std::abs(down(y) - down(0)), "><title>",
        figure(y), "</title></rect>");
  }

  void dot(Point point, double radius, std::string_view style) {
    add("<circle class=", style, " cx=", across(point.first), " cy=", down(point.second),
        " r=", radius, " />");
  }

  std::string svg() const {
    return message("<svg viewBox='0 0 340 250' role=img aria-label='", y_.title, " by ", x_.title,
                   "'>", body_, "</svg>\n");
  }

 private:
  static constexpr double kLeft = 54, kRight = 324, kTop = 8, kBottom = 212;

  double across(double x) const { return kLeft + (kRight - kLeft) * x_.share(x); }
  double down(double y) const { return kBottom - (kBottom - kTop) * y_.share(y); }

  template <class... Parts>
  void add(const Parts&... parts) {
    body_ += message(std::fixed, std::setprecision(1), parts...);
  }

  void text(double x, double y, std::string_view anchor, const std::string& words) {
    add("<text x=", x, " y=", y, " text-anchor=", anchor, '>', words, "</text>");
  }

  Axis x_;
  Axis y_;
  std::string body_;
};

/// A bar in a cell of a table, between two shares of its width.
inline std::string strip(double from, double to, std::string_view style) {
  return message("<rect class=", style, std::fixed, std::setprecision(2), " x=", 100 * from,
                 "% width=", 100 * std::max(0.0, to - from), "% y=2 height=10 />");
}

}  // namespace baleen::report

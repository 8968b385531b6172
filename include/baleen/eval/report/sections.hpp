#pragma once

// Each part of the report, from labels and scores.

#include <algorithm>
#include <numeric>
#include <string>
#include <vector>

#include "baleen/classic/principal_components.hpp"
#include "baleen/core/thread_pool.hpp"
#include "baleen/data/column.hpp"
#include "baleen/eval/report/chart.hpp"
#include "baleen/metrics/buckets.hpp"
#include "baleen/metrics/cohorts.hpp"
#include "baleen/metrics/evaluation.hpp"

namespace baleen::report {

/// The share of `values` that the highest scores hold, by the share of users. A tie is a straight
/// line.
inline std::vector<Point> gain_curve(Values values, const Ranked& scores) {
  const double total = std::accumulate(values.begin(), values.end(), 0.0);
  const auto users = static_cast<double>(values.size());
  std::vector<Point> points{{0, 0}};
  Point last{0, 0};
  scores.for_each_tie([&](std::span<const Row> tied, std::size_t above) {
    Point now{static_cast<double>(above + tied.size()) / users, last.second};
    for (const Row row : tied) now.second += total == 0 ? 0 : values[row] / std::abs(total);
    if (now.first - points.back().first + std::abs(now.second - points.back().second) > 0.004)
      points.insert(points.end(), {last, now});
    last = now;
  });
  points.push_back(last);
  return points;
}

inline std::string gain_section(Values labels, const Ranked& scores) {
  const std::vector<Point> best = gain_curve(labels, labels), own = gain_curve(labels, scores);
  Chart chart({0, 1, "users, from the highest score down", percent},
              {std::min(0.0, std::ranges::min(own, {}, &Point::second).second),
               std::ranges::max(best, {}, &Point::second).second, "share of the total", percent});
  chart.line({own.front(), own.back()}, "guide");
  chart.line(best, "guide");
  chart.line(own, "model");
  return section("Gain", "<b class=model>The model</b>, between perfect and random.", chart.svg());
}

inline std::string decile_section(const Deciles& deciles) {
  double lowest = 0, highest = 0;
  for (const ErrorSums& group : deciles) {
    for (const Metric mean : {group.mean_actual(), group.mean_predicted()})
      lowest = std::min(lowest, mean.value_or(0)), highest = std::max(highest, mean.value_or(0));
  }
  Chart chart({0.5, 10.5, "tenth of the users, from the highest score down"},
              {lowest, highest, "mean value, on a square-root scale", figure, true});
  for (double place = 1; const ErrorSums& group : deciles) {
    chart.bar(place - 0.4, place, group.mean_predicted().value_or(0), "model");
    chart.bar(place, place + 0.4, group.mean_actual().value_or(0), "actual");
    ++place;
  }
  return section("Calibration",
                 "<b class=model>Predicted</b> and <b class=actual>actual</b> should match.",
                 chart.svg());
}

inline std::string whale_section(Values labels, Values scores, const Evaluation& evaluation) {
  constexpr double kReach = 0.1;
  const WhaleSearch search(labels, scores, evaluation.whale_threshold);
  std::vector<Point> points;
  for (int step = 0; step <= 100; ++step) {
    const double share = kReach * step / 100;
    points.emplace_back(
        share,
        search.recall_at(std::lround(share * static_cast<double>(labels.size()))).value_or(0));
  }
  Chart chart({0, kReach, "users, from the likeliest whale down", percent},
              {0, 1, "whales found", percent});
  chart.line({{0, 0}, {kReach, kReach}}, "guide");
  chart.line(points, "model");
  return section("Whale recall",
                 message(figure(evaluation.whales), " users are worth ",
                         figure(evaluation.whale_threshold), " or more."),
                 chart.svg());
}

inline std::string bucket_section(Values labels, Values scores) {
  std::string rows =
      table_row({"Actual value", "Users", "Same by value", "Same by rank", "MAE"}, "th");
  for (const ValueBucket& bucket : value_buckets(labels, scores)) {
    rows += table_row({figure(bucket.lowest) +
                           (bucket.highest > bucket.lowest ? " to " + figure(bucket.highest) : ""),
                       figure(bucket.errors.rows), percent(bucket.same_by_value),
                       percent(bucket.same_by_rank), figure(bucket.errors.mae())});
  }
  return section(
      "Value buckets",
      "The share of each bucket whose prediction, or its rank, lands in the same bucket.",
      "<table>" + rows + "</table>");
}

/// `embeddings` are of the users whose labels are given.
inline std::string embedding_section(std::span<const float> embeddings, Values labels,
                                     double whale_threshold) {
  const Plane plane(embeddings, embeddings.size() / labels.size());
  const auto axis = [&](int k) {
    const auto [lowest, highest] = std::ranges::minmax(plane.coordinates[k]);
    return Axis{lowest, highest,
                message("component ", k + 1, ", ", percent(plane.shares[k]), " of the variance"),
                nullptr};
  };
  Chart chart(axis(0), axis(1));
  for (const int kind : {0, 1, 2}) {
    for (std::size_t i = 0; i < labels.size(); ++i) {
      if (kind == (labels[i] >= whale_threshold ? 2 : labels[i] > 0 ? 1 : 0))
        chart.dot({plane.coordinates[0][i], plane.coordinates[1][i]}, kind == 2 ? 2.2 : 1.5,
                  std::array{"crowd", "model", "actual"}[kind]);
    }
  }
  return section(
      "What the network sees",
      "A sample's embeddings, with <b class=model>payers</b> and extra <b class=actual>whales</b>.",
      chart.svg());
}

/// The largest cohorts of a column of categories, in the order of their names.
inline std::string cohort_section(const Column& column, Values labels, Values scores,
                                  const CohortSpread& spread, ThreadPool& pool) {
  constexpr std::size_t kMostCohorts = 20;
  struct Cohort {
    std::string name;
    std::vector<double> scores{};
    double actual = 0;
    CohortTotal total{};
  };
  std::vector<Cohort> cohorts;
  for (const std::string& level : column.levels())
    cohorts.push_back({level.empty() ? "(missing)" : level});
  for (std::size_t row = 0; row < labels.size(); ++row)
    cohorts[column.codes()[row]].scores.push_back(scores[row]),
        cohorts[column.codes()[row]].actual += labels[row];
  std::ranges::stable_sort(cohorts, std::greater(),
                           [](const Cohort& cohort) { return cohort.scores.size(); });
  const std::size_t hidden = cohorts.size() - std::min(cohorts.size(), kMostCohorts);
  cohorts.resize(cohorts.size() - hidden);
  std::ranges::sort(cohorts, {}, &Cohort::name);
  pool.run(static_cast<int>(cohorts.size()),
           [&](int i, int /*thread*/) { cohorts[i].total = spread.total(cohorts[i].scores); });
  Axis scale{0, 0, ""};
  for (const Cohort& cohort : cohorts) {
    const auto users = static_cast<double>(cohort.scores.size());
    scale.lowest = std::min({scale.lowest, cohort.actual / users, cohort.total.low / users});
    scale.highest =
        std::max({scale.highest, 1.02 * cohort.actual / users, cohort.total.high / users});
  }
  std::string rows = table_row(
      {escaped(column.name()), "Users", "Predicted", "80% interval", "Actual", "For each user"},
      "th");
  for (const Cohort& cohort : cohorts) {
    const auto at = [&](double total) {
      return 0.01 + 0.98 * scale.share(total / static_cast<double>(cohort.scores.size()));
    };
    const CohortTotal& total = cohort.total;
    const bool is_inside = cohort.actual >= total.low && cohort.actual <= total.high;
    rows += table_row(
        {escaped(cohort.name), figure(cohort.scores.size()), figure(total.mean),
         figure(total.low) + " to " + figure(total.high),
         is_inside ? figure(cohort.actual) : "<b class=actual>" + figure(cohort.actual) + "</b>",
         message("<svg>", strip(at(total.low), at(total.high), "range"),
                 strip(at(total.mean) - 0.002, at(total.mean) + 0.002, "model"), std::fixed,
                 std::setprecision(2), "<circle class=actual cx=", 100 * at(cohort.actual),
                 "% cy=7 r=4 /></svg>")});
  }
  return section("By " + escaped(column.name()),
                 message("The <b class=model>predicted</b> and <b class=actual>actual</b> totals. "
                         "By luck alone, one cohort in five falls outside its interval.",
                         hidden > 0 ? message(' ', hidden, " smaller cohorts are not shown.") : ""),
                 "<table>" + rows + "</table>", true);
}

}  // namespace baleen::report

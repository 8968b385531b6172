#include "report.hpp"

#include <functional>
#include <iomanip>
#include <nlohmann/json.hpp>

namespace baleen::cli {
namespace {

using Json = nlohmann::ordered_json;

struct Headline {
  std::string key;
  std::string label;
  Metric value;
  int decimals = 4;
};

std::vector<Headline> headlines(const Evaluation& e) {
  return {{"gini", "Gini", e.gini},
          {"gini_payers", "Gini among payers", e.payer_gini},
          {"gini_whales", "Gini among whales", e.whale_gini},
          {"auc", "AUC of paying", e.auc},
          {"precision", "Precision", e.confusion.precision()},
          {"recall", "Recall", e.confusion.recall()},
          {"specificity", "Specificity", e.confusion.specificity()},
          {"g_mean", "G-mean", e.confusion.g_mean()},
          {"f_score", "F-score", e.confusion.f_score()},
          {"spearman", "Spearman", e.spearman},
          {"rmse", "RMSE", e.errors.rmse()},
          {"mae", "MAE", e.errors.mae()},
          {"error_rate", "Error rate", e.errors.error_rate()},
          {"decile_mape", "Decile MAPE", decile_mape(e.deciles)},
          {"total_bias", "Total bias", e.errors.total_bias()},
          {"predicted_total", "Predicted total", e.errors.predicted, 2},
          {"actual_total", "Actual total", e.errors.actual, 2}};
}

Json json_of(Metric value) { return value ? Json(*value) : Json(); }

Json json_of(const Estimates& estimates) {
  Json json;
  for (const auto& [name, part] :
       {std::pair{"metrics", &Estimates::own}, {"difference", &Estimates::difference}}) {
    for (std::size_t k = 0; k < kComparedMetrics.size(); ++k) {
      const Estimate& estimate = (estimates.*part)[k];
      json[name][std::string(kComparedMetrics[k])] = {{"value", json_of(estimate.value)},
                                                      {"low", json_of(estimate.low)},
                                                      {"high", json_of(estimate.high)}};
    }
  }
  return json;
}

Metric over_mean(Metric error, const ErrorSums& group) {
  return error && group.actual != 0 ? *error / std::abs(*group.mean_actual()) : Metric();
}

void print_row(std::ostream& out, const std::string& label, int label_width,
               const std::vector<std::string>& cells, int cell_width = 14) {
  out << std::left << std::setw(label_width) << label << std::right;
  for (const std::string& cell : cells) out << ' ' << std::setw(cell_width) << cell;
  out << '\n';
}

using EstimatesPart = decltype(&Estimates::own);

/// With `mark`, an interval that leaves out 0 gets a star.
std::string interval_text(const Estimate& estimate, bool mark) {
  if (!estimate.value) return mark ? "undefined  " : "undefined";
  const int decimals = std::abs(*estimate.value) < 100 ? 3 : 0;
  std::string text = fixed(estimate.value, decimals);
  if (estimate.low)
    text += message(" [", fixed(estimate.low, decimals), ", ", fixed(estimate.high, decimals), ']');
  return !mark ? text
               : text + (estimate.low && (estimate.low > 0 || estimate.high < 0) ? " *" : "  ");
}

void print_estimates(std::ostream& out, std::span<const Comparison::Entry> entries,
                     EstimatesPart part) {
  constexpr std::array<const char*, kComparedMetrics.size()> kLabels{
      "Gini",      "AUC of paying", "RMSE",        "MAE",    "Predicted / actual",
      "Precision", "Recall",        "Specificity", "G-mean", "F-score"};
  const bool is_difference = part == &Estimates::difference;
  std::vector<std::vector<std::string>> rows(kLabels.size() + 2);
  std::size_t width = 0;
  for (const Comparison::Entry& entry : entries) {
    rows.front().push_back(entry.model + (is_difference ? "  " : ""));
    for (std::size_t k = 0; k < kLabels.size(); ++k)
      rows[k + 1].push_back(interval_text((entry.estimates.*part)[k], is_difference));
    rows.back().push_back(fixed(entry.seconds, 2));
    for (const std::vector<std::string>& row : rows) width = std::max(width, row.back().size() + 1);
  }
  const auto print = [&](const std::string& label, std::size_t row) {
    print_row(out, label, 18, rows[row], static_cast<int>(width));
  };
  print("", 0);
  for (std::size_t k = 0; k < kLabels.size(); ++k) print(kLabels[k], k + 1);
  if (!is_difference) print("Seconds to train", rows.size() - 1);
}

}  // namespace

std::string fixed(Metric value, int decimals) {
  return value ? message(std::fixed, std::setprecision(decimals), *value) : "undefined";
}

void print_metrics(std::ostream& out, const NamedEvaluations& models) {
  const Evaluation& first = models[0].second;
  out << first.errors.rows << " users: " << first.payers << " payers, " << first.whales
      << " whales (from " << first.whale_threshold << "), " << first.negative_labels
      << " with a negative label\n\n";
  const auto row = [&](const std::string& label, const auto& cell_of) {
    std::vector<std::string> cells;
    cells.reserve(models.size());
    for (const auto& [name, evaluation] : models) cells.push_back(cell_of(name, evaluation));
    print_row(out, label, 28, cells);
  };
  row("", [](const std::string& name, const Evaluation&) { return name; });
  for (std::size_t i = 0; i < headlines(first).size(); ++i) {
    row(headlines(first)[i].label, [&](const std::string&, const Evaluation& each) {
      return fixed(headlines(each)[i].value, headlines(each)[i].decimals);
    });
  }
  for (std::size_t i = 0; i < first.recalls.size(); ++i) {
    row(message("Whale recall in top ", first.recalls[i].first),
        [&](const std::string&, const Evaluation& each) {
          return fixed(each.recalls[i].second, 4);
        });
  }
}

void print_details(std::ostream& out, const Evaluation& evaluation) {
  out << '\n';
  print_row(out, "Decile", 6,
            {"users", "mean actual", "mean predicted", "MAPE", "MAE / mean", "RMSE / mean"});
  int number = 0;
  for (const ErrorSums& group : evaluation.deciles) {
    ++number;
    if (group.rows == 0) continue;
    print_row(out, message(number), 6,
              {message(group.rows), fixed(group.mean_actual(), 4), fixed(group.mean_predicted(), 4),
               fixed(group.total_bias(), 4), fixed(over_mean(group.mae(), group), 4),
               fixed(over_mean(group.rmse(), group), 4)});
  }
  if (evaluation.whale_levels.empty()) return;
  out << '\n';
  print_row(out, "Whales from", 14, {"all", message("in top ", evaluation.recalls[0].first)});
  for (const WhaleLevel& level : evaluation.whale_levels) {
    print_row(out, fixed(level.level, 2), 14, {message(level.whales), message(level.found)});
  }
}

void print_json(std::ostream& out, const Evaluation& evaluation, const FlagCounts& flags) {
  Json json{{"rows", evaluation.errors.rows},
            {"payers", evaluation.payers},
            {"whales", evaluation.whales},
            {"whale_threshold", evaluation.whale_threshold},
            {"negative_labels", evaluation.negative_labels}};
  for (const Headline& headline : headlines(evaluation))
    json[headline.key] = json_of(headline.value);
  for (const auto& [k, recall] : evaluation.recalls)
    json["whale_recall"].push_back({{"k", k}, {"recall", json_of(recall)}});
  json["whales_by_level"] = Json::array();
  for (const WhaleLevel& level : evaluation.whale_levels) {
    json["whales_by_level"].push_back(
        {{"level", level.level}, {"whales", level.whales}, {"found", level.found}});
  }
  for (const ErrorSums& group : evaluation.deciles) {
    json["deciles"].push_back({{"rows", group.rows},
                               {"mean_actual", json_of(group.mean_actual())},
                               {"mean_predicted", json_of(group.mean_predicted())},
                               {"mape", json_of(group.total_bias())},
                               {"normalized_mae", json_of(over_mean(group.mae(), group))},
                               {"normalized_rmse", json_of(over_mean(group.rmse(), group))}});
  }
  for (const auto& [name, count] : flags) json["flagged_rows"][name] = count;
  out << json.dump(2) << '\n';
}

void print_comparison(std::ostream& out, const Comparison& comparison) {
  out << comparison.rows << " rows with " << comparison.payers << " payers, in " << comparison.folds
      << " folds; 95% bootstrap intervals\n\n";
  print_estimates(out, comparison.entries, &Estimates::own);
  if (comparison.entries.size() == 1) return;
  out << "\nDifference from " << comparison.entries[0].model
      << "; * where the paired interval leaves out 0\n\n";
  print_estimates(out, std::span(comparison.entries).subspan(1), &Estimates::difference);
}

void print_json(std::ostream& out, const Comparison& comparison) {
  Json json{{"rows", comparison.rows}, {"payers", comparison.payers}, {"folds", comparison.folds}};
  for (const Comparison::Entry& entry : comparison.entries) {
    Json model{{"model", entry.model}, {"seconds", entry.seconds}};
    model.update(json_of(entry.estimates));
    json["models"].push_back(model);
  }
  out << json.dump(2) << '\n';
}

void print_search(std::ostream& out, const search::Findings& found) {
  constexpr std::size_t kMostRows = 10;
  const std::span<const int> front = found.standings.front();
  out << "Trial " << found.winner << " wins among " << found.trials.size()
      << ". The best of the Pareto front, on validation rows:\n\n";
  print_row(out, "Trial", 6, {"Score", "Gini", "Spearman", "RMSE", "Error rate", "Total off"}, 11);
  for (const int id : front.first(std::min(front.size(), kMostRows))) {
    const search::Outcome& outcome = found.trials[id].outcome;
    std::vector<std::string> cells{fixed(found.standings[id]->score, 3)};
    for (const double value : outcome.measures.values()) cells.push_back(fixed(value, 4));
    cells.push_back(fixed(100 * outcome.total_error, 1) + '%');
    print_row(out, message(id), 6, cells, 11);
  }
  out << '\n'
      << found.verdict.text() << "\nIts test total is "
      << interval_text(found.verdict.winner.own[4], false) << " times the actual one.\n";
}

void print_json(std::ostream& out, const search::Findings& found) {
  const search::Verdict& verdict = found.verdict;
  baleen::Json trials = found.trials;
  for (const int id : found.standings.ranking()) {
    trials[id]["score"] = found.standings[id]->score;
    trials[id]["may_win"] = found.standings[id]->may_win;
  }
  const Json json{{"winner", found.winner},
                  {"test",
                   {{"rows", verdict.rows},
                    {"beats_baseline", verdict.beats_baseline()},
                    {"baseline_name", verdict.baseline_name},
                    {"baseline", json_of(verdict.baseline)["metrics"]},
                    {"winner", json_of(verdict.winner)}}},
                  {"front", found.standings.front()},
                  {"early_end", found.early_end},
                  {"tokens", found.tokens},
                  {"trials", Json(trials)}};
  out << json.dump(2) << '\n';
}

}  // namespace baleen::cli

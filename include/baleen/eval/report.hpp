#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "baleen/eval/importance.hpp"
#include "baleen/eval/report/sections.hpp"

namespace baleen {
namespace report {

/// Up to `count` rows at random, in order.
inline std::string headline(const Model& model, const Evaluation& evaluation) {
  const ErrorSums& errors = evaluation.errors;
  const std::string tiles = tile("Predicted total", errors.predicted) +
                            tile("Actual total", errors.actual) + tile("Gini", evaluation.gini) +
                            tile("AUC of paying", evaluation.auc) + tile("MAE", errors.mae()) +
                            tile("RMSE", errors.rmse());
  return message("<h1>", escaped(model.program.value("name", "")), " on ", figure(errors.rows),
                 " users</h1><p>", figure(evaluation.payers), " pay, and ",
                 figure(evaluation.negative_labels),
                 " have a negative value. The figures mean something only if the model did not "
                 "learn from these users.</p>\n<dl>",
                 tiles, "</dl>\n");
}

inline std::string importance_section(const Model& model, const Table& table, Values labels,
                                      const PredictOptions& options) {
  constexpr std::size_t kUsers = 20000, kShown = 10;
  const Rows rows = some_rows(all_rows(table.rows()), kUsers);
  std::vector<Importance> found =
      shuffled_importance(model, table.take(rows), picked(labels, rows), options);
  found.resize(std::min(found.size(), kShown));
  std::string body;
  for (const Importance& each : found) {
    body += table_row(
        {escaped(each.name), message(std::fixed, std::setprecision(4), each.gini_lost),
         "<svg>" + strip(0, each.gini_lost / std::max(found[0].gini_lost, 1e-9), "model") +
             "</svg>"});
  }
  return section("Importance",
                 "The Gini that is lost when a column is shuffled. Columns that say the same cover "
                 "for each other.",
                 "<table>" + body + "</table>");
}

inline std::string embedding_section(const Model& model, const Table& table, Values labels,
                                     PredictOptions options) {
  const auto* networks = std::get_if<Networks>(&model.fitted);
  if (networks == nullptr || !networks->members[0].contains("embedding")) return "";
  Rows whales, others;
  for (Row row = 0; row < labels.size(); ++row)
    (labels[row] >= model.labels.whale_threshold ? whales : others).push_back(row);
  Rows rows = some_rows(others, 2500);
  for (const Row row : some_rows(whales, 150)) rows.push_back(row);
  options.embeddings = true;
  return embedding_section(model.predict(table.take(rows), options).embedding, picked(labels, rows),
                           model.labels.whale_threshold);
}

}  // namespace report

/// One HTML page, with no script and nothing to fetch, on how a model does on users whose labels
/// are known. Each of `cohorts` has a value for each user.
inline std::string html_report(const Model& model, const Table& table, Values labels,
                               const std::vector<Column>& cohorts,
                               const PredictOptions& options = {}) {
  require(table.rows() > 0, "a report needs users");
  const Predictions predictions = model.predict(table, options);
  const std::vector<double>& ltv = predictions.ltv;
  const Evaluation evaluation =
      evaluate_scores(labels, predictions.scores(), model.labels.whale_threshold);
  std::string sections = message(
      report::gain_section(labels, ltv), report::decile_section(evaluation.deciles),
      report::whale_section(labels, predictions.whale_score.empty() ? ltv : predictions.whale_score,
                            evaluation),
      report::bucket_section(labels, ltv),
      report::importance_section(model, table, labels, options),
      report::embedding_section(model, table, labels, options));
  const CohortSpread spread(labels, ltv);
  ThreadPool pool(options.threads);
  for (const Column& column : cohorts) {
    require(column.size() == table.rows(), "the cohorts in '", column.name(), "' are of ",
            column.size(), " users, not ", table.rows());
    sections += report::cohort_section(column.as_categories(), labels, ltv, spread, pool);
  }
  return report::page("Baleen report", report::headline(model, evaluation), sections);
}

}  // namespace baleen

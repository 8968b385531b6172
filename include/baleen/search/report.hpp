#pragma once

// A search as one HTML page.

#include <algorithm>
#include <string>
#include <vector>

#include "baleen/eval/report/chart.hpp"
#include "baleen/search/result.hpp"

namespace baleen::search {
namespace sections {

using namespace report;

inline std::string ranking(const Findings& found, std::span<const int> ids) {
  std::string rows = table_row({"Trial", "Stage", "Of", "Score", "Gini", "Spearman", "RMSE",
                                "Error rate", "Total off by", "Seconds", "Edit"},
                               "th");
  for (const int id : ids) {
    const Trial& trial = found.trials[id];
    const Measures& measures = trial.outcome.measures;
    std::string row = table_row(
        {message(id), name_of(trial.stage), listed(trial.parents),
         figure(found.standings[id]->score), figure(measures.gini), figure(measures.spearman),
         figure(measures.rmse), figure(measures.error_rate),
         percent(trial.outcome.total_error) + (found.standings[id]->may_win ? "" : ", cannot win"),
         figure(trial.outcome.seconds)});
    rows += row.insert(row.rfind("</tr>"), "<td class=words>" + escaped(trial.edit) + "</td>");
  }
  return "<table>" + rows + "</table>";
}

/// Each trial at its score and at `x_of(id)`.
template <class XOf>
Chart score_chart(const Findings& found, const std::string& title, const XOf& x_of) {
  const std::vector<int>& ids = found.standings.ranking();
  const auto score = [&](int id) { return found.standings[id]->score; };
  const auto [left, right] = std::ranges::minmax(ids, {}, x_of);
  const auto [low, high] = std::ranges::minmax(ids, {}, score);
  Chart chart({x_of(left), x_of(right), title}, {score(low), score(high), "Score"});
  for (const int id : ids) {
    chart.dot({x_of(id), score(id)}, id == found.winner ? 4.5 : 2.5,
              id == found.winner                 ? "actual"
              : found.standings[id]->is_on_front ? "model"
                                                 : "crowd");
  }
  return chart;
}

inline std::string progress(const Findings& found) {
  Chart chart = score_chart(found, "Trial", [](int id) { return static_cast<double>(id); });
  std::vector<Point> best;
  for (int id = 0; id < std::ssize(found.trials); ++id) {
    const auto& standing = found.standings[id];
    if (!standing || !standing->may_win) continue;
    if (!best.empty()) best.emplace_back(id, best.back().second);
    if (best.empty() || standing->score > best.back().second)
      best.emplace_back(id, standing->score);
  }
  chart.line(best, "guide");
  return chart.svg();
}

/// Each trial under the one that it is an edit of. The winner's line of descent is open.
inline std::string branches(const Findings& found, int parent,
                            const std::vector<std::vector<int>>& children) {
  std::string html;
  for (const int id : children[parent + 1]) {
    const Trial& trial = found.trials[id];
    int ancestor = found.winner;
    while (ancestor > id && !found.trials[ancestor].parents.empty())
      ancestor = found.trials[ancestor].parents[0];
    const std::string label = message(
        "<b", ancestor == id ? " class=actual>" : ">", id, "</b> ", escaped(trial.edit), ": ",
        trial.is_scored()
            ? figure(found.standings[id]->score)
            : message(name_of(trial.outcome.status), ", ", escaped(trial.outcome.message)));
    html += children[id + 1].empty()
                ? "<div class=leaf>" + label + "</div>\n"
                : message("<details", ancestor == id ? " open" : "", "><summary>", label,
                          "</summary>\n", branches(found, id, children), "</details>\n");
  }
  return html;
}

inline std::string tree(const Findings& found) {
  std::vector<std::vector<int>> children(found.trials.size() + 1);
  for (int id = 0; id < std::ssize(found.trials); ++id) {
    const std::vector<int>& parents = found.trials[id].parents;
    children[parents.empty() ? 0 : parents[0] + 1].push_back(id);
  }
  return branches(found, -1, children);
}

}  // namespace sections

inline std::string html_report(const Findings& found) {
  using namespace sections;
  const Verdict& verdict = found.verdict;
  const std::span<const int> ranked = found.standings.ranking();
  const auto gini_of = [&](int id) { return found.trials[id].outcome.measures.gini; };
  return page(
      "Baleen search",
      message("<h1>Trial ", found.winner, " wins among ", found.trials.size(), "</h1><p>",
              escaped(verdict.text()), "</p>\n<dl>", tile("Test Gini", verdict.winner.own[0].value),
              tile("The baseline's", verdict.baseline.own[0].value),
              tile("Test total, predicted over actual", verdict.winner.own[4].value),
              tile("Validation Gini", gini_of(found.winner)), "</dl>\n"),
      message(section("Progress",
                      "On validation rows. The winner is orange, and the Pareto front blue.",
                      progress(found)),
              section("Score and Gini", "The score also weighs Spearman, RMSE and the error rate.",
                      score_chart(found, "Gini", gini_of).svg()),
              section("Top 20", "These rows chose the winner, so its figures here are optimistic.",
                      ranking(found, ranked.first(std::min<std::size_t>(20, ranked.size()))), true),
              section("Pareto front", "No other trial beats one of these in all four metrics.",
                      ranking(found, found.standings.front()), true),
              section("Search tree", "Each trial with its edit and its score.", tree(found), true),
              section("The winning program", "Train it with --model FILE.json.",
                      "<pre>" + escaped(text_of(found.program(), 2)) + "</pre>", true)));
}

}  // namespace baleen::search

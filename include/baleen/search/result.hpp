#pragma once

#include <iomanip>
#include <string>

#include "baleen/metrics/bootstrap.hpp"
#include "baleen/search/standings.hpp"

namespace baleen::search {

/// On the sealed test rows, with 95% intervals.
struct Verdict {
  std::size_t rows = 0;
  std::string baseline_name;
  Estimates baseline;
  /// Its differences are from the baseline.
  Estimates winner;

  const Estimate& gini_gain() const { return winner.difference[0]; }
  bool beats_baseline() const { return gini_gain().low > 0; }

  std::string text() const {
    const Estimate& gain = gini_gain();
    if (!gain.low)
      return message("The ", rows, " sealed test rows have too few payers to judge the winner.");
    return message(std::fixed, std::setprecision(3), "On ", rows,
                   " sealed test rows the winner is ",
                   beats_baseline() ? "better"
                   : gain.high < 0  ? "worse"
                                    : "no better",
                   " than the baseline, ", baseline_name, ": Gini ", *winner.own[0].value,
                   " against ", *baseline.own[0].value, ", a difference of ", *gain.value,
                   " (95% interval ", *gain.low, " to ", *gain.high, ").");
  }
};

/// What a search found.
struct Findings {
  Trials trials;
  Standings standings;
  int winner = 0;
  Verdict verdict;
  /// Why it ended before its number of trials; else empty.
  std::string early_end;
  double tokens = 0;

  const Json& program() const { return trials[winner].program; }
};

}  // namespace baleen::search

#pragma once

// Each level of a category as what its training users brought, shrunk towards the overall mean:
// (sum + k mean) / (count + k), with AgentLTV's statistics and values of k.

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "baleen/data/sample.hpp"
#include "baleen/data/splits.hpp"

namespace baleen {

struct TargetEncoding {
  struct Statistic {
    const char* name;
    double prior_rows;
    /// Of a label in units of the labels' mean size.
    double (*of)(double);
  };

  static constexpr std::array<Statistic, 7> kStatistics{{
      {"mean label", 25, [](double y) { return y; }},
      {"share negative", 60, [](double y) { return y < 0 ? 1.0 : 0.0; }},
      {"share zero", 60, [](double y) { return y == 0 ? 1.0 : 0.0; }},
      {"share positive", 60, [](double y) { return y > 0 ? 1.0 : 0.0; }},
      {"mean gain", 40, [](double y) { return std::max(y, 0.0); }},
      {"mean loss", 40, [](double y) { return std::min(y, 0.0); }},
      {"mean log size", 40, [](double y) { return std::log1p(std::abs(y)); }},
  }};

  /// The statistics, then ln(1 + rows).
  using Level = std::array<double, kStatistics.size() + 1>;

  /// For each category, by id.
  std::vector<std::vector<Level>> levels{};

  static TargetEncoding fit(const Sample& sample) {
    const double unit = sample.labels.unit(sample.rows);
    const double usual_weight = sample.labels.mean_weight(sample.rows);
    TargetEncoding encoding;
    for (const int count : sample.schema.id_counts()) encoding.levels.emplace_back(count);
    Level all{};
    for (const Row row : sample.rows) {
      Level own{};
      own.back() = sample.labels.weight(row) / usual_weight;
      for (std::size_t i = 0; i < kStatistics.size(); ++i)
        own[i] = own.back() * kStatistics[i].of(sample.labels.values[row] / unit);
      const auto add_to = [&](Level& sums) {
        std::ranges::transform(sums, own, sums.begin(), std::plus());
      };
      add_to(all);
      for (std::size_t category = 0; category < encoding.levels.size(); ++category)
        add_to(encoding.levels[category][sample.inputs.ids[category][row]]);
    }
    sample.cluster().add_up(std::span<double>(all));
    for (std::vector<Level>& category : encoding.levels) {
      sample.cluster().add_up(std::span(category[0].data(), category.size() * all.size()));
      for (Level& level : category) {
        for (std::size_t i = 0; i < kStatistics.size(); ++i) {
          const double prior = kStatistics[i].prior_rows;
          level[i] = (level[i] + prior * all[i] / all.back()) / (level.back() + prior);
        }
        level.back() = std::log1p(level.back());
      }
    }
    return encoding;
  }

  static std::vector<std::string> column_names(const Schema& schema) {
    std::vector<std::string> names;
    for (const CategoryFeature& category : schema.categories) {
      for (const Statistic& each : kStatistics)
        names.push_back(message(category.name, ": ", each.name));
      names.push_back(category.name + ": log rows");
    }
    return names;
  }

  /// For new users.
  void write(const Inputs& inputs, NewColumns to) const {
    write(inputs, to, [&](Row /*row*/) -> const TargetEncoding& { return *this; });
  }

  void add_columns(const Schema& schema, const Inputs& inputs, Table& to) const {
    to.add_written(column_names(schema), inputs.rows,
                   [&](NewColumns columns) { write(inputs, columns); });
  }

  /// For the sample's own table: a row is encoded by the other folds, so it never sees its label.
  void add_columns(const Sample& sample, const Folds& folds, Table& to) const {
    std::vector<TargetEncoding> without;
    for (int fold = 0; fold < folds.count(); ++fold) {
      Rows others(sample.rows.begin(), sample.rows.end());
      std::erase_if(others, [&](Row row) { return folds.of(row) == fold; });
      require(sample.cluster().any(!others.empty()),
              "too few rows count in training to fill the folds");
      without.push_back(fit(sample.on(others)));
      // Counts hold no label, and must be on the scale that new users will have.
      for (std::size_t category = 0; category < levels.size(); ++category) {
        for (std::size_t id = 0; id < levels[category].size(); ++id)
          without.back().levels[category][id].back() = levels[category][id].back();
      }
    }
    to.add_written(column_names(sample.schema), sample.inputs.rows, [&](NewColumns columns) {
      write(sample.inputs, columns,
            [&](Row row) -> const TargetEncoding& { return without[folds.of(row)]; });
    });
  }

 private:
  template <class EncodingOf>
  void write(const Inputs& inputs, NewColumns to, const EncodingOf& encoding_of) const {
    auto column = to.begin();
    for (std::size_t category = 0; category < levels.size(); ++category) {
      for (std::size_t i = 0; i <= kStatistics.size(); ++i, ++column) {
        for (Row row = 0; row < inputs.rows; ++row)
          (*column)[row] = encoding_of(row).levels[category][inputs.ids[category][row]][i];
      }
    }
  }
};

}  // namespace baleen

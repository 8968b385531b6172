#pragma once

// A level that training never saw, such as a new campaign, is scored as the mean over a few known
// levels that represent the training rows. Sending it down any one branch would price every new
// campaign like one old group.

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "baleen/data/sample.hpp"

namespace baleen {

struct StandIns {
  static constexpr int kCount = 16;
  /// With this many rows of rare levels, a model knows the pooled id like any other.
  static constexpr int kEnoughPooledRows = 100;

  /// For each category, kCount ids, or none if the pooled id needs no stand-in.
  std::vector<std::vector<std::int32_t>> ids;

  static StandIns fit(const Sample& sample) {
    StandIns result;
    for (std::size_t i = 0; i < sample.inputs.ids.size(); ++i)
      result.ids.push_back(choose(sample, sample.inputs.ids[i], sample.schema.categories[i]));
    return result;
  }

  bool replaces(std::size_t category, std::int32_t id) const {
    return id == CategoryFeature::kPooled && !ids[category].empty();
  }

  bool replaces_any(const Inputs& inputs, Row row) const {
    bool is_unknown = false;
    for (std::size_t i = 0; i < ids.size(); ++i) is_unknown |= replaces(i, inputs.ids[i][row]);
    return is_unknown;
  }

  /// Each category takes its turns in another order, so that they do not rise together.
  std::int32_t at(std::size_t category, int turn) const {
    return ids[category][(turn * (6 * category + 1) + 5 * category) % kCount];
  }

  /// score(inputs), where each row with an unknown level gets the mean over its stand-ins.
  template <class Score>
  Outputs average(const Inputs& inputs, const Score& score) const {
    constexpr std::size_t kRowsAtOnce = 1 << 15;
    Outputs outputs = score(inputs);
    Rows unknown;
    for (Row row = 0; row < inputs.rows && !ids.empty(); ++row) {
      if (replaces_any(inputs, row)) unknown.push_back(row);
      if (unknown.size() < kRowsAtOnce && (unknown.empty() || row + 1 < inputs.rows)) continue;
      rescore(inputs.take(unknown), unknown, score, outputs);
      unknown.clear();
    }
    return outputs;
  }

  /// The same for one row, whose ids are id_of(category). It calls put(category, id) for each
  /// before each score().
  template <class IdOf, class Put, class Score>
  RowOutputs average(const IdOf& id_of, const Put& put, const Score& score) const {
    RowOutputs mean{};
    for (int turn = 0; turn < kCount; ++turn) {
      bool is_unknown = false;
      for (std::size_t i = 0; i < ids.size(); ++i) {
        const std::int32_t id = id_of(i);
        is_unknown |= replaces(i, id);
        put(i, replaces(i, id) ? at(i, turn) : id);
      }
      const RowOutputs outputs = score();
      if (!is_unknown) return outputs;
      for (std::size_t k = 0; k < mean.size(); ++k) mean[k] += outputs[k] / kCount;
    }
    return mean;
  }

 private:
  template <class Score>
  void rescore(const Inputs& part, const Rows& rows, const Score& score, Outputs& outputs) const {
    for (int turn = 0; turn < kCount; ++turn) {
      Inputs filled = part;
      for (std::size_t i = 0; i < ids.size(); ++i) {
        std::vector<std::int32_t> column(part.ids[i].begin(), part.ids[i].end());
        for (std::int32_t& id : column) id = replaces(i, id) ? at(i, turn) : id;
        filled.ids[i] = filled.hold(std::move(column));
      }
      const Outputs scores = score(filled);
      for (std::size_t k = 0; k < outputs.size(); ++k) {
        for (std::size_t i = 0; i < rows.size(); ++i) {
          double& mean = outputs[k][rows[i]];
          mean = (turn == 0 ? 0 : mean) + scores[k][i] / kCount;
        }
      }
    }
  }

  /// Lines the rows up by their level's mean label, and takes the level at even steps.
  static std::vector<std::int32_t> choose(const Sample& sample, std::span<const std::int32_t> ids,
                                          const CategoryFeature& feature) {
    std::vector<double> weights(feature.id_count()), totals(weights.size());
    int pooled = 0;
    for (const Row row : sample.rows) {
      weights[ids[row]] += sample.labels.weight(row);
      totals[ids[row]] += sample.labels.weight(row) * sample.labels.values[row];
      pooled += ids[row] == CategoryFeature::kPooled ? 1 : 0;
    }
    if (sample.cluster().count(pooled) >= kEnoughPooledRows) return {};
    for (std::vector<double>* sums : {&weights, &totals}) sample.cluster().add_up(std::span(*sums));
    Rows order = all_rows(weights.size());
    std::erase_if(order, [&](Row id) { return weights[id] == 0; });
    std::ranges::stable_sort(order, {}, [&](Row id) { return totals[id] / weights[id]; });
    const double step = sample.labels.total_weight(sample.rows) / kCount;
    std::vector<std::int32_t> chosen;
    double passed = 0;
    for (const Row id : order) {
      passed += weights[id];
      while (passed > (static_cast<double>(chosen.size()) + 0.5) * step)
        chosen.push_back(static_cast<std::int32_t>(id));
    }
    return chosen;
  }
};

}  // namespace baleen

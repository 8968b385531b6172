#pragma once

// The stages of any learner but a network.

#include <numeric>
#include <utility>
#include <variant>
#include <vector>

#include "baleen/serving/frame.hpp"
#include "baleen/serving/plan.hpp"

namespace baleen::serving {

/// The outputs of one row of a block.
using ScoreRow = std::function<RowOutputs(const Inputs&, Row)>;

inline ScoreRow row_function(const TreeModel& model, const Plan& /*plan*/) {
  return [&model, scratch = model.scorer().row_scratch()](const Inputs& inputs, Row row) mutable {
    const auto value_of = model.sum().row(inputs, row);
    double* values = scratch.values.data();
    for (int feature = 0, count = model.sum().features(); feature < count; ++feature)
      values[feature] = value_of(feature);
    return model.scorer().score(scratch);
  };
}

inline ScoreRow row_function(const LinearModel& model, const Plan& /*plan*/) {
  return model.row_scorer();
}

inline ScoreRow row_function(const SvmModel& model, const Plan& plan) {
  const classic::Machine& machine = model.machine;
  classic::Points point{machine.vectors.numbers, machine.vectors.nominals,
                        Floats(machine.vectors.width())};
  return
      [&machine, encoder = model.encoder.row_encoder(), &vectors = *plan.support_vectors, point,
       similarities = Floats(plan.support_vectors->size())](const Inputs& inputs, Row row) mutable {
        point.write(encoder, inputs, {&row, 1});
        const float* query = point[0];
        float* values = similarities.data();
        if (!similarities.empty()) vectors.compute({&query, 1}, 0, vectors.size(), &values);
        return RowOutputs{std::transform_reduce(machine.coefficients.begin(),
                                                machine.coefficients.end(), values, 0.0) +
                          machine.bias};
      };
}

/// Of the models that are a formula.
template <class Model>
ScoreRow row_function(const Model& model, const Plan& /*plan*/) {
  return [&model](const Inputs& inputs, Row row) { return model.score(inputs, row); };
}

class LearnerStage {
 public:
  /// `exposures` may be null.
  LearnerStage(const Plan& plan, const Inputs& inputs, const double* exposures, std::uint8_t* flags,
               Frame& frame)
      : model_(*plan.model),
        learner_(*model_.learner()),
        inputs_(inputs),
        known_(inputs),
        exposures_(exposures),
        flags_(flags),
        score_row_(std::visit([&](const auto& each) { return row_function(each, plan); },
                              learner_.model)) {
    for (std::span<const std::int32_t>& ids : known_.ids)
      ids = {known_ids_.emplace_back(frame.column<std::int32_t>()), kBlock};
    for (const auto& [name, score] : learner_.offer(exposures != nullptr))
      outputs[name] = {columns_.emplace_back(frame.column(), score).first};
    if (const TreeModel* trees = learner_.trees()) {
      // A whole block now, so that no later one needs more room.
      block_.assign(trees->sum().outputs(), std::vector<double>(kBlock));
      known_.rows = kBlock;
      trees->scorer().score_block(known_, scratch_, block_);
    }
  }

  void run(std::size_t rows) {
    if (exposures_ != nullptr) check_sizes({exposures_, rows}, model_.exposure, "exposure");
    const bool by_block = !block_.empty() && rows >= trees::Scorer::kFewestInBlock;
    if (by_block) learner_.trees()->scorer().score_block(inputs_, scratch_, block_);
    for (Row row = 0; row < rows; ++row) {
      RowOutputs own{};
      if (by_block && !learner_.stand_ins.replaces_any(inputs_, row)) {
        for (std::size_t k = 0; k < block_.size(); ++k) own[k] = block_[k][row];
      } else {
        own = learner_.stand_ins.average(
            [&](std::size_t i) { return inputs_.ids[i][row]; },
            [&](std::size_t i, std::int32_t id) { known_ids_[i][row] = id; },
            [&] { return score_row_(known_, row); });
      }
      const LearnerScores scores = learner_.finish(
          own, model_.calibration, exposures_ == nullptr ? 1 : exposures_[row], flags_[row]);
      for (const auto& [column, score] : columns_) column[row] = scores.*score;
    }
  }

  NamedOutputs outputs;

 private:
  const FittedModel& model_;
  const FittedLearner& learner_;
  const Inputs& inputs_;
  /// The same, with stand-ins for unknown levels.
  Inputs known_;
  std::vector<std::int32_t*> known_ids_;
  const double* exposures_;
  std::uint8_t* flags_;
  ScoreRow score_row_;
  std::vector<std::pair<double*, double LearnerScores::*>> columns_;
  trees::Scorer::BatchScratch scratch_;
  Outputs block_;
};

}  // namespace baleen::serving

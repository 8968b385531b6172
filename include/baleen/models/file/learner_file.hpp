#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "baleen/models/file/points_file.hpp"
#include "baleen/models/file/schema_file.hpp"
#include "baleen/models/file/tree_file.hpp"
#include "baleen/models/fitted_learner.hpp"

namespace baleen {

inline Names names_of(Meaning /*any*/) {
  return {"amount", "quantile", "count", "chance", "margin", "ziln", "lifetime"};
}

inline Names names_of(Regression /*any*/) { return {"ridge", "logistic", "poisson"}; }
inline Names names_of(PurchaseProcess /*any*/) { return {"bg-nbd", "pareto-nbd"}; }

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LifetimeOptions, process, horizon)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PlattScale, slope, intercept)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GammaGamma, p, q, nu)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LifetimeModel, options, parameters, spend, newcomer)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MultiplierModel, feature, multiplier)

namespace detail {

inline Json write_svm(const SvmModel& model, Archive& archive) {
  const classic::Machine& machine = model.machine;
  archive.put<float>("svm_vectors", machine.vectors.values);
  archive.put<double>("svm_coefficients", machine.coefficients);
  return {{"encoder", model.encoder},      {"cost", model.cost},
          {"gamma", machine.kind.gamma},   {"degree", machine.kind.degree},
          {"offset", machine.kind.offset}, {"bias", machine.bias}};
}

inline SvmModel read_svm(const Json& stored, const Archive& archive, const Schema& schema) {
  const Encoder encoder = read_encoder(stored.at("encoder"), schema);
  const AlignedVector<double> coefficients = archive.get<double>("svm_coefficients");
  classic::Machine machine{
      {stored.at("gamma"), stored.at("degree"), stored.at("offset")},
      read_points(archive, "svm_vectors", encoder.width(), schema.categories.size()),
      {coefficients.begin(), coefficients.end()},
      stored.at("bias")};
  const auto is_finite = [](double value) { return std::isfinite(value); };
  require(machine.vectors.size() == coefficients.size() && machine.kind.degree >= 0 &&
              machine.kind.degree <= kHighestDegree && std::ranges::all_of(coefficients, is_finite),
          "it is damaged: its support vectors are impossible");
  return {encoder, stored.at("cost"), std::move(machine)};
}

inline LinearModel read_linear(const Json& stored, const Schema& schema) {
  LinearModel model{stored.at("family"), read_encoder(stored.at("encoder"), schema),
                    stored.at("coefficients"), schema.id_counts()};
  require(model.coefficients.size() == model.size(),
          "it is damaged: its coefficients do not fit its features");
  return model;
}

inline LifetimeModel read_lifetimes(const Json& stored, const Schema& schema) {
  LifetimeModel model = stored;
  model.features = LifetimeModel::find_features(schema);
  require(
      std::ranges::min(model.parameters) > 0 &&
          std::min({model.spend.p, model.spend.q - 1, model.spend.nu, model.options.horizon}) > 0,
      "it is damaged: its parameters are impossible");
  return model;
}

inline MultiplierModel read_multiplier(const Json& stored, const Schema& schema) {
  const MultiplierModel model = stored;
  require(model.feature >= 0 && !schema.is_category(model.feature),
          "it is damaged: its column is impossible");
  return model;
}

}  // namespace detail

inline Json write_learner(const FittedLearner& learner, Archive& archive) {
  Json stored{{"stand_ins", learner.stand_ins.ids},
              {"meaning", learner.meaning},
              {"lowest", learner.lowest},
              {"highest", learner.highest},
              {"payer_mean", learner.payer_mean}};
  if (learner.platt) stored["platt"] = *learner.platt;
  if (const TreeModel* trees = learner.trees()) stored["trees"] = write_trees(*trees, archive);
  if (const auto* svm = std::get_if<SvmModel>(&learner.model))
    stored["svm"] = detail::write_svm(*svm, archive);
  if (const auto* linear = std::get_if<LinearModel>(&learner.model))
    stored["linear"] = {{"family", linear->family},
                        {"encoder", linear->encoder},
                        {"coefficients", linear->coefficients}};
  if (const auto* lifetimes = std::get_if<LifetimeModel>(&learner.model))
    stored["lifetimes"] = *lifetimes;
  if (const auto* baseline = std::get_if<MultiplierModel>(&learner.model))
    stored["multiplier"] = *baseline;
  return stored;
}

inline FittedLearner read_learner(const Json& stored, const Archive& archive,
                                  const Schema& schema) {
  FittedLearner learner{.meaning = stored.at("meaning"),
                        .lowest = stored.at("lowest"),
                        .highest = stored.at("highest"),
                        .payer_mean = stored.at("payer_mean")};
  stored.at("stand_ins").get_to(learner.stand_ins.ids);
  const auto fits = [](const std::vector<std::int32_t>& ids, int count) {
    return (ids.empty() || ids.size() == StandIns::kCount) &&
           std::ranges::all_of(ids, [&](int id) { return id >= 0 && id < count; });
  };
  require(learner.lowest <= 0 && learner.highest >= 0 &&
              std::ranges::equal(learner.stand_ins.ids, schema.id_counts(), fits),
          "it is damaged: a bound or stand-in is impossible");
  if (stored.contains("platt")) learner.platt = stored["platt"].get<PlattScale>();
  if (stored.contains("trees")) {
    learner.model = read_trees(stored["trees"], archive, schema);
  } else if (stored.contains("svm")) {
    learner.model = detail::read_svm(stored["svm"], archive, schema);
  } else if (stored.contains("lifetimes")) {
    learner.model = detail::read_lifetimes(stored["lifetimes"], schema);
  } else if (stored.contains("multiplier")) {
    learner.model = detail::read_multiplier(stored["multiplier"], schema);
  } else {
    learner.model = detail::read_linear(stored.at("linear"), schema);
  }
  require((learner.meaning == Meaning::kZiln) ==
                  (learner.trees() != nullptr && learner.trees()->sum().link == Link::kZiln) &&
              (learner.meaning == Meaning::kLifetime) == stored.contains("lifetimes"),
          "it is damaged: its outputs are not what it says");
  return learner;
}

}  // namespace baleen

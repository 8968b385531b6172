#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "baleen/models/network_contract.hpp"
#include "baleen/models/network_fields.hpp"
#include "baleen/models/output_policy.hpp"
#include "baleen/models/predictions.hpp"
#include "baleen/nn/device.hpp"

namespace baleen {

/// A network's outputs by name, row after row, with amounts as money. It leaves out the embedding.
using NetworkValues = std::map<std::string, std::vector<double>>;

inline NetworkValues network_values(NamedTensors network, const Dataset& data,
                                    std::span<const Row> rows, double unit, Device& device) {
  network.erase("embedding");
  Tensors outputs;
  for (const auto& output : network) outputs.push_back(output.second);
  const OutputValues computed = device.evaluate(outputs, data, rows);
  NetworkValues values;
  for (const auto& [name, output] : network) {
    const std::vector<float>& own = computed[values.size()];
    const bool is_amount = name == "ltv" || name == "low_quantile" || name == "gains";
    const bool is_chance = name.ends_with("_probability");
    std::vector<double>& scaled = values[name];
    scaled.resize(own.size());
    for (std::size_t i = 0; i < own.size(); ++i) {
      // An infinite amount will meet the bounds.
      if (is_amount ? std::isnan(own[i]) : !std::isfinite(own[i]))
        fail("the network's '", name, "' is ", own[i], " in row ",
             rows[i / output.shape().size()] + 1);
      if (is_chance && (own[i] < 0 || own[i] > 1.001F))
        fail("the network's '", name, "' must lie between 0 and 1, not at ", own[i]);
      scaled[i] = own[i] * (is_amount ? unit : 1);
    }
  }
  return values;
}

/// One of a network's "gains".
struct Horizon {
  /// The label's column.
  std::string name;
  /// Calibrates the gain since the horizon before.
  double factor = 1;
};

/// Networks with the same outputs, whose mean is the model.
struct Networks {
  NetworkFields fields{};
  std::vector<NamedTensors> members{};
  std::optional<OutputPolicy> policy{};
  std::vector<Horizon> horizons{};

  /// What turns a network's amounts into bounded scores.
  struct Money {
    const LabelSummary& labels;
    Calibration calibration{};
  };

  /// `flags` are those of the encoded rows. Embeddings are the first member's.
  Predictions predict(const Dataset& data, const Money& money, std::vector<std::uint8_t> flags,
                      bool with_embeddings, Device& device) const {
    const Rows rows = all_rows(data.rows());
    Predictions result;
    result.flags = std::move(flags);
    NetworkValues means;
    for (const NamedTensors& member : members) {
      NetworkValues own = network_values(member, data, rows, money.labels.unit, device);
      finish(own, money, result.flags);
      for (const auto& [name, values] : own) {
        std::vector<double>& mean = means[name];
        mean.resize(values.size());
        for (std::size_t i = 0; i < values.size(); ++i)
          mean[i] += values[i] / static_cast<double>(members.size());
      }
    }
    result.ltv = std::move(means["ltv"]);
    result.pay_probability = std::move(means["pay_probability"]);
    result.negative_probability = std::move(means["negative_probability"]);
    result.whale_score = std::move(means["whale_score"]);
    result.whale_given_payer = std::move(means["whale_given_payer"]);
    for (std::size_t h = 0; h + 1 < horizons.size(); ++h) {
      std::vector<double>& own =
          result.earlier_ltv.emplace_back(horizons[h].name, rows.size()).second;
      for (const Row row : rows) own[row] = means["gains"][row * horizons.size() + h];
    }
    if (!result.pay_probability.empty() && means.contains("sigma")) {
      const std::vector<double>& sigma = means["sigma"];
      for (const Row row : rows) {
        result.distribution.push_back(
            Ziln::with_mean(result.ltv[row], result.pay_probability[row], sigma[row]));
      }
    }
    if (with_embeddings) {
      require(members[0].contains("embedding"), "this model gives no user embeddings");
      const Tensor& embedding = members[0].at("embedding");
      result.embedding = std::move(device.evaluate({embedding}, data, rows)[0]);
      result.embedding_width = embedding.shape().size();
    }
    return result;
  }

  /// Makes "ltv" the score of one member, and "gains" its scores up to each horizon.
  void finish(NetworkValues& values, const Money& money, std::span<std::uint8_t> flags) const {
    const LabelSummary& labels = money.labels;
    std::vector<double>& ltv = values["ltv"];
    if (policy)
      ltv = PolicyRows{{ltv, ltv}, values.at("low_quantile"), values.at("negative_probability")}
                .amounts(*policy);
    const double* pay =
        values.contains("pay_probability") ? values["pay_probability"].data() : nullptr;
    double* gain = horizons.empty() ? nullptr : values.at("gains").data();
    for (std::size_t i = 0; i < ltv.size(); ++i) {
      ltv[i] = gain != nullptr ? 0
                               : bounded(money.calibration(ltv[i]), pay == nullptr ? 1 : pay[i],
                                         labels.smallest, labels.largest, flags[i]);
      for (const Horizon& horizon : horizons) {
        ltv[i] =
            bounded(ltv[i] + horizon.factor * std::max(*gain, 0.0), 1, 0, labels.largest, flags[i]);
        *gain++ = ltv[i];
      }
    }
  }
};

}  // namespace baleen

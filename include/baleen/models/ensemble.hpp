#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "baleen/models/network.hpp"
#include "baleen/models/predictions.hpp"
#include "baleen/nn/device.hpp"

namespace baleen {

/// Networks with the same outputs, whose mean is calibrated and bounded. Every constant is fixed at
/// fit time, so a user's score never depends on the other rows.
struct Ensemble {
  std::vector<NamedTensors> members;
  LabelSummary labels;
  /// The factor that made held-out predictions add up to their labels.
  double calibration = 1;

  /// `flags` are those of the encoded rows. Embeddings are the first member's.
  Predictions predict(const Dataset& data, std::span<const Row> rows,
                      std::vector<std::uint8_t> flags, bool with_embeddings, Device& device) const {
    Predictions result;
    result.flags = std::move(flags);
    Means means;
    for (const NamedTensors& member : members) add(member, data, rows, device, means, result.flags);
    result.ltv = std::move(means["ltv"]);
    result.pay_probability = std::move(means["pay_probability"]);
    result.whale_score = std::move(means["whale_score"]);
    result.whale_given_payer = std::move(means["whale_given_payer"]);
    if (!result.pay_probability.empty() && means.contains("sigma")) {
      const std::vector<double>& sigma = means["sigma"];
      for (std::size_t i = 0; i < rows.size(); ++i) {
        result.distribution.push_back(
            Ziln::with_mean(result.ltv[i], result.pay_probability[i], sigma[i]));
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

 private:
  using Means = std::map<std::string, std::vector<double>>;

  void add(NamedTensors member, const Dataset& data, std::span<const Row> rows, Device& device,
           Means& means, std::vector<std::uint8_t>& flags) const {
    member.erase("embedding");
    Tensors outputs;
    for (const auto& output : member) outputs.push_back(output.second);
    const OutputValues values = device.evaluate(outputs, data, rows);
    const auto values_of = [&](const std::string& name) -> const std::vector<float>& {
      return values[std::distance(member.begin(), member.find(name))];
    };
    const float* pay =
        member.contains("pay_probability") ? values_of("pay_probability").data() : nullptr;
    for (const auto& output : member) {
      const std::vector<float>& own = values_of(output.first);
      const bool is_money = output.first == "ltv";
      std::vector<double>& mean = means[output.first];
      mean.resize(rows.size());
      for (std::size_t i = 0; i < rows.size(); ++i) {
        const double value =
            is_money ? bounded(own[i], pay == nullptr ? 1 : pay[i], flags[i]) : own[i];
        require(std::isfinite(value), "the network's '", output.first, "' is ", value, " in row ",
                rows[i] + 1);
        mean[i] += value / static_cast<double>(members.size());
      }
    }
  }

  /// No payer is expected to bring more than the largest training label, and nobody less than the
  /// smallest.
  double bounded(double ltv, double pay_probability, std::uint8_t& flags) const {
    const double money = ltv * labels.unit * calibration;
    const double held =
        std::clamp(money, labels.smallest, std::max(0.0, pay_probability) * labels.largest);
    // Where all payers pay one price, the bound trims rounding and noise; that is not worth a flag.
    if (std::abs(money) > 1.1 * std::abs(held)) flags |= kCapped;
    return held;
  }
};

}  // namespace baleen

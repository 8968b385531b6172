#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "baleen/data/encoder.hpp"
#include "baleen/models/network_contract.hpp"
#include "baleen/models/predictions.hpp"
#include "baleen/nn/device.hpp"

namespace baleen {

/// Networks with the same outputs, whose mean is the model.
struct Networks {
  Encoder encoder;
  std::vector<NamedTensors> members;

  /// What turns a network's "ltv" into bounded money.
  struct Money {
    const LabelSummary& labels;
    double calibration = 1;
  };

  /// `flags` are those of the encoded rows. Embeddings are the first member's.
  Predictions predict(const Dataset& data, std::span<const Row> rows, const Money& money,
                      std::vector<std::uint8_t> flags, bool with_embeddings, Device& device) const {
    Predictions result;
    result.flags = std::move(flags);
    Means means;
    for (const NamedTensors& member : members)
      add(member, data, rows, money, device, means, result.flags);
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

  void add(NamedTensors member, const Dataset& data, std::span<const Row> rows, const Money& money,
           Device& device, Means& means, std::vector<std::uint8_t>& flags) const {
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
        const double value = is_money ? bounded(own[i] * money.labels.unit * money.calibration,
                                                pay == nullptr ? 1 : pay[i], money.labels.smallest,
                                                money.labels.largest, flags[i])
                                      : own[i];
        require(std::isfinite(value), "the network's '", output.first, "' is ", value, " in row ",
                rows[i] + 1);
        mean[i] += value / static_cast<double>(members.size());
      }
    }
  }
};

}  // namespace baleen

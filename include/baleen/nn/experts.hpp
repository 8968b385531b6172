#pragma once

// Several networks for one job, and ways to choose among them.

#include <vector>

#include "baleen/nn/layers.hpp"

namespace baleen {

/// Perceptrons of the same `widths` on one input.
class Experts {
 public:
  Experts(int count, const std::vector<int>& widths, const MlpOptions& options = {}) {
    require(count > 0, "Experts: needs at least one");
    for (int i = 0; i < count; ++i) experts_.emplace_back(widths, options);
  }

  /// [batch, experts, width].
  Tensor operator()(const Tensor& x) const {
    Tensors outputs;
    for (const Mlp& expert : experts_) outputs.push_back(expert(x));
    return stack(outputs, 1);
  }

 private:
  std::vector<Mlp> experts_;
};

/// The sum of [batch, experts, width] weighted by `shares`, [batch, experts].
inline Tensor blend(const Tensor& shares, const Tensor& outputs) {
  require(outputs.shape().rank() == 3 && shares.shape() == outputs.shape().without(2),
          "blend: the shares ", shares.shape(), " do not fit the outputs ", outputs.shape());
  return sum(reshape(shares, outputs.shape().with(2, 1)) * outputs, 1);
}

/// Experts blended by softmax gates. With several gates, one for each task, it is the multi-gate
/// mixture of Ma et al. (2018).
class MixtureOfExperts {
 public:
  MixtureOfExperts(int count, const std::vector<int>& widths, const MlpOptions& options = {},
                   int gates = 1)
      : experts_(count, widths, options) {
    require(gates > 0, "MixtureOfExperts: needs at least one gate");
    for (int i = 0; i < gates; ++i) gates_.emplace_back(widths[0], count);
  }

  /// Each gate's blend, side by side.
  Tensor operator()(const Tensor& x) const {
    const Tensor outputs = experts_(x);
    Tensors blends;
    for (const Linear& each : gates_) blends.push_back(blend(softmax(each(x)), outputs));
    return concat(blends);
  }

  /// Each expert's share.
  Tensor gate(const Tensor& x, int index = 0) const {
    require(index >= 0 && std::cmp_less(index, gates_.size()), "there is no gate ", index);
    return softmax(gates_[index](x));
  }

 private:
  Experts experts_;
  std::vector<Linear> gates_;
};

/// 0 if a batch uses the experts equally, and their number less 1 if it uses only one.
inline Tensor load_imbalance(const Tensor& shares) {
  return shares.shape()[-1] * sum(square(mean(shares, 0))) - 1;
}

/// Of [batch, n], 1 at the first of the largest values and 0 elsewhere. No gradient flows.
inline Tensor one_hot_max(const Tensor& x) {
  std::vector<float> earliness(x.shape()[-1]);
  for (std::size_t i = 0; i < earliness.size(); ++i)
    earliness[i] = static_cast<float>(earliness.size() - i);
  const Tensor ranked = equal(x, reduce_max(x, -1, true)) * constant({x.shape()[-1]}, earliness);
  return equal(ranked, reduce_max(ranked, -1, true));
}

/// In training, a soft draw from softmax(logits) (Jang et al. 2017). In scoring there is no noise.
inline Tensor gumbel_softmax(const Tensor& logits, double temperature = 1) {
  require(temperature > 0, "gumbel_softmax: the temperature must be above 0, not ", temperature);
  const Tensor noise = where(graph::training(), -log(-log(graph::noise(logits.shape()))), 0);
  return softmax((logits + noise) * (1 / temperature));
}

/// In training, a nearly normal draw around `centre`. In scoring, `centre`.
inline Tensor with_noise(const Tensor& centre, const Tensor& log_variance) {
  // Tukey's lambda distribution has the normal's quantiles to about 1%, and needs no cosine.
  const Tensor uniform = graph::noise(centre.shape());
  const Tensor normal = 4.91 * (exp(0.14 * log(uniform)) - exp(0.14 * log1p(-uniform)));
  return centre + where(graph::training(), normal, 0) * exp(0.5 * log_variance);
}

}  // namespace baleen

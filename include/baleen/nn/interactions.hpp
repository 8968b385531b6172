#pragma once

// Layers through which the features of a row act on each other.

#include <vector>

#include "baleen/nn/layers.hpp"
#include "baleen/nn/sequence.hpp"

namespace baleen {

/// The cross network of DCN (Wang et al. 2017): x <- x0 (w . x) + b + x. With `full_matrix`, its
/// second version: x <- x0 * (W x + b) + x.
class CrossNetwork {
 public:
  CrossNetwork(int width, int depth, bool full_matrix = false) : full_matrix_(full_matrix) {
    // Each layer multiplies by the input again, so the layers start near the identity.
    const double deviation = 0.1 / std::sqrt(width);
    for (int i = 0; i < depth; ++i) {
      layers_.push_back({normal_parameter({width, full_matrix ? width : 1}, deviation),
                         filled_parameter({width}, 0)});
    }
  }

  Tensor operator()(const Tensor& first) const {
    Tensor x = first;
    for (const auto& [weights, bias] : layers_) {
      const Tensor product = matmul(x, weights);
      x = x + (full_matrix_ ? first * (product + bias) : first * product + bias);
    }
    return x;
  }

 private:
  struct Layer {
    Tensor weights;
    Tensor bias;
  };

  bool full_matrix_;
  std::vector<Layer> layers_;
};

/// GateNet's gate on each embedding of [batch, fields, width]: v sigmoid(w . v) (Huang et al.
/// 2020).
struct FeatureGate {
  FeatureGate(int fields, int width) : weights(normal_parameter({fields, width}, 1)) {}

  Tensor operator()(const Tensor& v) const { return v * sigmoid(sum(v * weights, -1, true)); }

  Tensor weights;
};

/// GateNet's gate after a hidden layer: h tanh(W h).
struct HiddenGate {
  explicit HiddenGate(int width)
      : weights(normal_parameter({width, width}, 1 / std::sqrt(width))) {}

  Tensor operator()(const Tensor& h) const { return h * tanh(matmul(h, weights)); }

  Tensor weights;
};

/// A vector for each number of [batch, count], as in FT-Transformer (Gorishniy et al. 2021).
struct FeatureTokens {
  FeatureTokens(int count, int width)
      : slopes(normal_parameter({count, width}, 1 / std::sqrt(width))),
        offsets(normal_parameter({count, width}, 1 / std::sqrt(width))) {}

  /// [batch, count, width].
  Tensor operator()(const Tensor& numbers) const {
    return reshape(numbers, numbers.shape().inserting(2, 1)) * slopes + offsets;
  }

  Tensor slopes;
  Tensor offsets;
};

/// A block of MLP-Mixer (Tolstikhin et al. 2021): one perceptron across the steps, then one across
/// each step's values.
class MixerBlock {
 public:
  MixerBlock(int steps, int width, double dropout = 0)
      : across_steps_({steps, steps, steps}, {.activation = gelu, .dropout = dropout}),
        across_values_({width, 2 * width, width}, {.activation = gelu, .dropout = dropout}),
        steps_norm_(width),
        values_norm_(width) {}

  Sequence operator()(const Sequence& x) const {
    const Tensor by_value = transpose(x.with(steps_norm_(x.values())).values());
    const Tensor h = x.values() + transpose(across_steps_(by_value));
    return x.with(h + across_values_(values_norm_(h)));
  }

 private:
  Mlp across_steps_;
  Mlp across_values_;
  LayerNorm steps_norm_;
  LayerNorm values_norm_;
};

}  // namespace baleen

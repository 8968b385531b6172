#pragma once

// A layer owns parameters, and records operators when called. Copies share the parameters.

#include <cmath>
#include <functional>
#include <utility>
#include <vector>

#include "baleen/nn/initialize.hpp"
#include "baleen/tensor/operators.hpp"

namespace baleen {

struct Linear {
  /// Weights start normal, with deviation `gain` / sqrt(inputs); the bias starts at zero.
  Linear(int inputs, int outputs, double gain = 1)
      : weights(normal_parameter({inputs, outputs}, gain / std::sqrt(inputs))),
        bias(filled_parameter({outputs}, 0)) {}

  Tensor operator()(const Tensor& x) const { return matmul(x, weights) + bias; }

  Tensor weights;
  Tensor bias;
};

struct MlpOptions {
  std::function<Tensor(const Tensor&)> activation = relu;
  /// Applied after each activation.
  double dropout = 0;
  /// Whether the last layer is activated too.
  bool activate_output = false;
  /// Scales the starting weights of the last layer; a small one starts the outputs near the bias.
  double output_gain = 1;
};

class Mlp {
 public:
  /// `widths` runs from the input to the output.
  explicit Mlp(const std::vector<int>& widths, MlpOptions options = {})
      : options_(std::move(options)) {
    require(widths.size() >= 2, "Mlp: needs an input width and an output width");
    for (std::size_t i = 1; i < widths.size(); ++i) {
      layers_.emplace_back(widths[i - 1], widths[i],
                           i + 1 < widths.size() ? 1 : options_.output_gain);
    }
  }

  Tensor operator()(Tensor x) const {
    for (const Linear& layer : layers_) {
      x = layer(x);
      if (&layer == &layers_.back() && !options_.activate_output) break;
      x = dropout(options_.activation(x), options_.dropout);
    }
    return x;
  }

  const std::vector<Linear>& layers() const { return layers_; }

 private:
  MlpOptions options_;
  std::vector<Linear> layers_;
};

struct LayerNorm {
  explicit LayerNorm(int width)
      : gain(filled_parameter({width}, 1)), bias(filled_parameter({width}, 0)) {}

  Tensor operator()(const Tensor& x) const { return layer_norm(x) * gain + bias; }

  Tensor gain;
  Tensor bias;
};

}  // namespace baleen

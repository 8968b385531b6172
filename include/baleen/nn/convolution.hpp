#pragma once

#include "baleen/nn/layers.hpp"
#include "baleen/nn/sequence.hpp"

namespace baleen {

struct ConvOptions {
  int taps = 3;
  /// The distance between taps, in steps.
  int dilation = 1;
  /// Whether a step sees only itself and earlier ones. Otherwise the taps are centred.
  bool causal = false;
};

/// A convolution along the steps, which keeps their number.
class Conv1d {
 public:
  Conv1d(int inputs, int outputs, const ConvOptions& options = {})
      : options_(checked(options)), linear_(options.taps * inputs, outputs) {}

  Sequence operator()(const Sequence& x) const {
    const int own_tap = options_.causal ? options_.taps - 1 : options_.taps / 2;
    Tensors taps(options_.taps);
    for (int tap = 0; tap < options_.taps; ++tap)
      taps[tap] = shifted(x.values(), (own_tap - tap) * options_.dilation);
    return x.with(linear_(concat(taps)));
  }

  /// Its rows are the inputs of the earliest tap, then those of the next.
  const Linear& linear() const { return linear_; }

 private:
  static ConvOptions checked(const ConvOptions& options) {
    require(options.taps > 0 && options.taps <= 64 && options.dilation > 0 &&
                options.dilation <= kMaxRowSize,
            "Conv1d: needs 1 to 64 taps and a dilation from 1 to ", kMaxRowSize, ", not ",
            options.taps, " and ", options.dilation);
    return options;
  }

  ConvOptions options_;
  Linear linear_;
};

/// The residual block of a temporal convolutional network: x + s h, where h is two rounds of layer
/// norm, convolution, GELU and dropout, and s is learned.
class TcnBlock {
 public:
  explicit TcnBlock(int width, const ConvOptions& options = {}, double dropout = 0)
      : first_{LayerNorm(width), Conv1d(width, width, options)},
        second_{LayerNorm(width), Conv1d(width, width, options)},
        dropout_(dropout) {}

  Sequence operator()(const Sequence& x) const {
    Tensor h = x.values();
    for (const Round* round : {&first_, &second_})
      h = dropout(gelu(round->convolution(x.with(round->norm(h))).values()), dropout_);
    return x.with(x.values() + scale_ * h);
  }

 private:
  struct Round {
    LayerNorm norm;
    Conv1d convolution;
  };

  Round first_;
  Round second_;
  double dropout_;
  Tensor scale_ = filled_parameter({1}, 0.5);
};

}  // namespace baleen

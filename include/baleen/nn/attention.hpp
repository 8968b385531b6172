#pragma once

#include <cmath>

#include "baleen/nn/layers.hpp"
#include "baleen/nn/sequence.hpp"

namespace baleen {

/// Scaled dot-product attention of each step to all that are present (Vaswani et al. 2017).
struct SelfAttention {
  SelfAttention(int width, int head_count)
      : heads(head_count), in(width, 3 * width), out(width, width) {
    require(heads > 0 && width % heads == 0, "SelfAttention: a width of ", width,
            " cannot be split among ", heads, " heads");
  }

  Sequence operator()(const Sequence& x) const {
    const int width = x.width(), head_width = width / heads;
    const Tensor all = in(x.values());
    const auto by_head = [&](int part) {
      const Tensor own = slice(all, part * width, (part + 1) * width);
      return transpose(reshape(own, {kBatch, x.steps(), heads, head_width}), 1, 2);
    };
    const Tensor scores = matmul(by_head(0), transpose(by_head(1))) * (1 / std::sqrt(head_width));
    const Tensor weights = masked_softmax(scores, reshape(x.mask(), {kBatch, x.steps()}), -1);
    return x.with(out(reshape(transpose(matmul(weights, by_head(2)), 1, 2), x.values().shape())));
  }

  int heads;
  /// Gives the queries, the keys and the values, side by side.
  Linear in;
  Linear out;
};

struct TransformerOptions {
  int heads = 4;
  /// The width of the feed-forward layer, as a multiple of the sequence's.
  int expansion = 2;
  double dropout = 0;
  /// True normalises before each part and uses GELU. False normalises after each residual and uses
  /// ReLU, as the Behavior Sequence Transformer does.
  bool norm_first = true;
};

class TransformerBlock {
 public:
  explicit TransformerBlock(int width, const TransformerOptions& options = {})
      : options_(options),
        attention_(width, options.heads),
        feed_({width, options.expansion * width, width},
              {.activation = options.norm_first ? gelu : relu}),
        attention_norm_(width),
        feed_norm_(width) {}

  Sequence operator()(const Sequence& x) const {
    const auto residual = [&](const Tensor& h, const LayerNorm& norm, const auto& part) {
      const Tensor total = h + dropout(part(options_.norm_first ? norm(h) : h), options_.dropout);
      return options_.norm_first ? total : norm(total);
    };
    const auto attend = [&](const Tensor& h) { return attention_(x.with(h)).values(); };
    return x.with(residual(residual(x.values(), attention_norm_, attend), feed_norm_, feed_));
  }

 private:
  TransformerOptions options_;
  SelfAttention attention_;
  Mlp feed_;
  LayerNorm attention_norm_;
  LayerNorm feed_norm_;
};

/// Adds a learned vector for each place, counted from the first step.
struct Positions {
  Positions(int most_steps, int width) : table(normal_parameter({most_steps, width}, 0.1)) {}

  Sequence operator()(const Sequence& x) const {
    return x.with(x.values() + slice(table, 0, x.steps(), 0));
  }

  Tensor table;
};

/// A mean over the steps, weighted by a softmax of learned scores.
struct AttentionPool {
  explicit AttentionPool(int width) : hidden(width, width), score(width, 1) {}

  Tensor operator()(const Sequence& x) const {
    return sum(masked_softmax(score(tanh(hidden(x.values()))), x.mask(), 1) * x.values(), 1);
  }

  Linear hidden;
  Linear score;
};

/// One head of graph attention (Velickovic et al. 2018): a user reads their neighbours.
struct GraphAttention {
  GraphAttention(int inputs, int width) : shared(inputs, width), score(2 * width, 1) {}

  /// `own` is [batch, inputs], and each step of `neighbours` is as wide.
  Tensor operator()(const Tensor& own, const Sequence& neighbours) const {
    const Tensor theirs = shared(neighbours.values());
    const Tensor mine = broadcast(shared(own), theirs.shape());
    const Tensor scores = leaky_relu(score(concat({mine, theirs})), 0.2);
    return elu(sum(masked_softmax(scores, neighbours.mask(), 1) * theirs, 1));
  }

  Linear shared;
  Linear score;
};

}  // namespace baleen

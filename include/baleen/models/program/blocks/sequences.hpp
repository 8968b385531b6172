#pragma once

// Blocks that make, change and pool sequences.

#include "baleen/models/program/blocks/layers.hpp"
#include "baleen/nn/convolution.hpp"
#include "baleen/nn/recurrent.hpp"

namespace baleen::program {

/// A step for each number and each category.
inline Sequence feature_tokens(const Call& call) {
  const Tensor& numbers = call.inputs.numbers;
  return Sequence(concat(
      {FeatureTokens(numbers.shape()[-1], call.count(0))(numbers), embed(call, call.count(0))}, 1));
}

/// For each channel the mean, deviation, slope and last value, and the share of steps present.
inline Tensor step_summaries(const Sequence& x) {
  std::vector<float> places(x.steps());
  for (int step = 0; step < x.steps(); ++step)
    places[step] = static_cast<float>(step) / static_cast<float>(x.steps());
  const auto centred = [&](const Tensor& values) {
    return values - stack({mean_pool(x.with(values))}, 1);
  };
  const auto average = [&](const Tensor& values) { return mean_pool(x.with(values)); };
  const Tensor time = centred(broadcast(constant({x.steps(), 1}, places), x.mask().shape()));
  const Tensor value = centred(x.values());
  return concat({mean_pool(x), sqrt(average(square(value)) + 1e-6),
                 average(value * time) / (average(square(time)) + 1e-3), last_step(x),
                 count_steps(x) * (1.0 / x.steps())});
}

/// (sequence, dilations, dropout)
inline Block tcn(bool causal) {
  return {3, [causal](const Call& c) {
            Sequence x = c.sequence(0);
            for (const int dilation : c.list(1))
              x = TcnBlock(x.width(), {.dilation = dilation, .causal = causal}, c.number(2))(x);
            return x;
          }};
}

/// (sequence, blocks, heads, dropout)
inline Block transformer(int expansion, bool norm_first) {
  return {4, [=](const Call& c) {
            Sequence x = c.sequence(0);
            for (int i = 0; i < c.depth(1); ++i)
              x = TransformerBlock(x.width(), {c.count(2), expansion, c.number(3), norm_first})(x);
            return x;
          }};
}

inline Sequence mixer(const Call& call) {
  Sequence x = call.sequence(0);
  for (int i = 0; i < call.depth(1); ++i) x = MixerBlock(x.steps(), x.width(), call.number(2))(x);
  return x;
}

inline Sequence convolution(const Call& call) {
  const Sequence& x = call.sequence(0);
  return x.with(relu(Conv1d(x.width(), call.count(1), {.taps = call.count(2)})(x).values()));
}

/// (sequence, width)
template <class Layer>
Block recurrent() {
  return {2, [](const Call& c) { return Layer(c.sequence(0).width(), c.count(1))(c.sequence(0)); }};
}

template <class Function>
Block of_sequence(Function function) {
  return {1, [function](const Call& c) { return function(c.sequence(0)); }};
}

inline Blocks sequence_blocks() {
  return {
      {"feature_tokens", {1, feature_tokens}},
      {"as_sequence", {1, [](const Call& c) { return Sequence(c[0]); }}},
      {"kinematics", of_sequence(kinematics)},
      {"max_of_pairs", of_sequence(max_of_pairs)},
      {"haar_trend", of_sequence([](const Sequence& x) { return haar(x).trend; })},
      {"haar_detail", of_sequence([](const Sequence& x) { return haar(x).detail; })},

      {"project",
       {2,
        [](const Call& c) {
          return Conv1d(c.sequence(0).width(), c.count(1), {.taps = 1})(c.sequence(0));
        }}},
      {"positions",
       of_sequence([](const Sequence& x) { return Positions(x.steps(), x.width())(x); })},
      {"conv", {3, convolution}},
      {"tcn", tcn(false)},
      {"causal_tcn", tcn(true)},
      {"transformer", transformer(2, true)},
      {"bst", transformer(4, false)},
      {"mixer", {3, mixer}},
      {"gru", recurrent<Gru>()},
      {"lstm", recurrent<Lstm>()},
      {"bi_gru", recurrent<Bidirectional<Gru>>()},
      {"bi_lstm", recurrent<Bidirectional<Lstm>>()},

      {"values", of_sequence([](const Sequence& x) { return flatten(x.values()); })},
      {"mean_pool", of_sequence(mean_pool)},
      {"max_pool", of_sequence(max_pool)},
      {"last_step", of_sequence(last_step)},
      {"attention_pool",
       of_sequence([](const Sequence& x) { return AttentionPool(x.width())(x); })},
      {"step_summaries", of_sequence(step_summaries)},
  };
}

}  // namespace baleen::program

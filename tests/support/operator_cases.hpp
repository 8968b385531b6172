#pragma once

// One list of small expressions. It drives the gradient check and the comparison of every back end
// with the reference.

#include <functional>
#include <string>
#include <vector>

#include "baleen/nn.hpp"
#include "support/samples.hpp"

namespace baleen::test {

/// Operands over the fields of sample_data, which all depend on parameters.
struct Operands {
  explicit Operands(const Batch& batch)
      : x(batch["x"]), a(Linear(6, 6)(x)), b(Linear(6, 6)(x)), ids(batch["ids"]), y(batch["y"]) {}

  Tensor x;
  Tensor a;
  Tensor b;
  Tensor ids;
  Tensor y;
  Tensor positive = 0.5 + square(a);
  Tensor cube = reshape(a, {kBatch, 2, 3});
  Tensor shares = stop_gradient(softmax(broadcast(y, {kBatch, 3}) * constant({3}, {1, -1, 0})));
  Tensor vector = normal_parameter({6}, 1);
  Tensor matrix = normal_parameter({6, 4}, 1);
  Tensor table = normal_parameter({kSampleLevels, 6}, 1);
  /// Three steps of four values. The mask differs from row to row, and some rows have no step.
  Sequence steps{reshape(concat({a, b}), {kBatch, 3, 4}), slice(x, 0, 3) + 0.3};
  Tensor signed_y = y * where(column(x, 0), 1, -1);
};

struct OperatorCase {
  std::string name;
  Tensor (*build)(const Operands&);

  /// A scalar that weighs every value of the expression differently.
  Tensor loss(const Dataset& data) const {
    const WeightSeed seed(3);
    const Tensor value = build(Operands(Batch(data)));
    Random random(4);
    return mean(value * constant(value.shape().row(), normals(value.shape().size(), random)));
  }

  friend std::ostream& operator<<(std::ostream& out, const OperatorCase& each) {
    return out << each.name;
  }
};

#define BALEEN_CASE(name, ...) {#name, [](const Operands& o) -> Tensor { return __VA_ARGS__; }}

inline std::vector<OperatorCase> operator_cases() {
  return {
      BALEEN_CASE(negate, -o.a),
      BALEEN_CASE(add, o.a + o.b),
      BALEEN_CASE(subtract, o.a - o.b),
      BALEEN_CASE(multiply, o.a * o.b),
      BALEEN_CASE(divide, o.b / o.positive),
      BALEEN_CASE(abs, abs(o.a)),
      BALEEN_CASE(square, square(o.a)),
      BALEEN_CASE(sqrt, sqrt(o.positive)),
      BALEEN_CASE(exp, exp(o.a)),
      BALEEN_CASE(expm1, expm1(o.a)),
      BALEEN_CASE(log, log(o.positive)),
      BALEEN_CASE(log1p, log1p(o.positive)),
      BALEEN_CASE(erf, erf(o.a)),
      BALEEN_CASE(tanh, tanh(o.a)),
      BALEEN_CASE(relu, relu(o.a)),
      BALEEN_CASE(sigmoid, sigmoid(o.a)),
      BALEEN_CASE(softplus, softplus(o.a)),
      BALEEN_CASE(log_sigmoid, log_sigmoid(o.a)),
      BALEEN_CASE(leaky_relu, leaky_relu(o.a, o.vector)),
      BALEEN_CASE(elu, elu(o.a)),
      BALEEN_CASE(silu, silu(o.a)),
      BALEEN_CASE(gelu, gelu(o.a)),
      BALEEN_CASE(max, max(o.a, o.b)),
      BALEEN_CASE(min, min(o.a, o.b)),
      BALEEN_CASE(clamp, clamp(o.a, -0.5, o.positive - 1)),
      BALEEN_CASE(where, where(o.a > o.b, o.a, exp(o.b))),
      BALEEN_CASE(comparisons, o.a * ((o.a <= o.b) + (o.a >= 0.5) + equal(o.y, 0))),
      BALEEN_CASE(broadcast_column, o.a * column(o.b, 2)),
      BALEEN_CASE(broadcast_parameter, o.cube * reshape(slice(o.vector, 0, 2), {2, 1})),
      BALEEN_CASE(broadcast_both, reshape(o.a, {kBatch, 6, 1}) * reshape(o.b, {kBatch, 1, 6})),
      BALEEN_CASE(slice, slice(o.cube, 1, 3) + slice(slice(o.cube, 1, 2, 1), 0, 2)),
      BALEEN_CASE(concat, concat({o.cube, slice(o.cube, 0, 1), o.cube})),
      BALEEN_CASE(stack, stack({o.a, o.b, o.a}, 1)),
      BALEEN_CASE(transpose, transpose(o.cube)),
      BALEEN_CASE(sum, sum(o.cube, 1) * sum(o.b, -1, true)),
      BALEEN_CASE(mean, mean(o.cube, -1)),
      BALEEN_CASE(sum_of_all, sum(o.cube) * 0.01),
      BALEEN_CASE(batch_mean, square(o.a - mean(o.a, 0, true))),
      BALEEN_CASE(batch_norm, (o.a - mean(o.a, 0)) / sqrt(mean(square(o.a - mean(o.a, 0)), 0) + 1)),
      BALEEN_CASE(reduce_max, reduce_max(o.cube, -1) + reduce_min(slice(o.b, 0, 5), 1, true)),
      BALEEN_CASE(softmax, softmax(o.cube, 1)),
      BALEEN_CASE(log_softmax, log_softmax(o.a)),
      BALEEN_CASE(layer_norm, LayerNorm(6)(o.a)),
      BALEEN_CASE(matmul, matmul(o.a, o.matrix)),
      BALEEN_CASE(matmul_of_positions, matmul(o.cube, slice(o.matrix, 0, 3, 0))),
      BALEEN_CASE(matmul_of_rows, matmul(o.cube, reshape(o.b, {kBatch, 3, 2}))),
      BALEEN_CASE(matmul_of_parameters, tanh(matmul(o.table, o.matrix))),
      BALEEN_CASE(tied_weights, matmul(tanh(matmul(o.a, o.matrix)), transpose(o.matrix))),
      BALEEN_CASE(computed_weights, matmul(o.a, softmax(o.matrix, 0))),
      BALEEN_CASE(gather, gather(o.table, o.ids)),
      BALEEN_CASE(gather_twice,
                  gather(o.table, column(o.ids, 0)) * gather(o.table, column(o.ids, 2))),
      BALEEN_CASE(gather_with_penalty, gather(o.table, o.ids) + mean(square(o.table))),
      BALEEN_CASE(gather_from_computed, gather(matmul(o.table, o.matrix), o.ids)),
      BALEEN_CASE(mlp, Mlp({6, 7, 2}, {.activation = gelu})(o.a)),
      BALEEN_CASE(experts, MixtureOfExperts(3, {6, 4, 2})(o.a)),
      BALEEN_CASE(multi_gate_experts, MixtureOfExperts(2, {6, 3}, {}, 3)(o.a)),
      BALEEN_CASE(load_imbalance, load_imbalance(softmax(o.a))),
      BALEEN_CASE(one_hot_max, one_hot_max(o.x) * o.a),
      BALEEN_CASE(gumbel_softmax, gumbel_softmax(o.a, 0.7)),
      BALEEN_CASE(with_noise, with_noise(o.a, o.b)),
      BALEEN_CASE(cross_network, CrossNetwork(6, 2)(o.a)),
      BALEEN_CASE(cross_matrices, CrossNetwork(6, 2, true)(o.a)),
      BALEEN_CASE(feature_gate, FeatureGate(2, 3)(o.cube)),
      BALEEN_CASE(hidden_gate, HiddenGate(6)(o.a)),
      BALEEN_CASE(feature_tokens, FeatureTokens(6, 2)(o.a)),
      BALEEN_CASE(mixer, MixerBlock(3, 4)(o.steps).values()),
      BALEEN_CASE(mean_pool, mean_pool(o.steps)),
      BALEEN_CASE(max_pool, max_pool(o.steps)),
      BALEEN_CASE(last_step, last_step(o.steps)),
      BALEEN_CASE(attention_pool, AttentionPool(4)(o.steps)),
      BALEEN_CASE(kinematics, kinematics(o.steps).values()),
      BALEEN_CASE(max_of_pairs, max_of_pairs(o.steps).values()),
      BALEEN_CASE(haar, haar(o.steps).trend.values() * haar(o.steps).detail.values()),
      BALEEN_CASE(convolution, Conv1d(4, 5, {.dilation = 2})(o.steps).values()),
      BALEEN_CASE(causal_convolution, Conv1d(4, 2, {.taps = 5, .causal = true})(o.steps).values()),
      BALEEN_CASE(tcn, TcnBlock(4)(o.steps).values()),
      BALEEN_CASE(self_attention, SelfAttention(4, 2)(Positions(5, 4)(o.steps)).values()),
      BALEEN_CASE(transformer, TransformerBlock(4, {.heads = 2})(o.steps).values()),
      BALEEN_CASE(transformer_norm_last,
                  TransformerBlock(4, {.heads = 1, .norm_first = false})(o.steps).values()),
      BALEEN_CASE(graph_attention, GraphAttention(4, 3)(slice(o.b, 0, 4), o.steps)),
      BALEEN_CASE(gru, Bidirectional<Gru>(4, 3)(o.steps).values()),
      BALEEN_CASE(lstm, Bidirectional<Lstm>(4, 3)(o.steps).values()),
      BALEEN_CASE(factorization_machine,
                  factorization_machine(FieldEmbeddings({5, 6, 7}, 4, 1)(o.ids))),
      BALEEN_CASE(squared_error, squared_error(column(o.a, 0), o.y)),
      BALEEN_CASE(binary_cross_entropy, binary_cross_entropy(column(o.a, 0), o.y > 0)),
      BALEEN_CASE(cross_entropy, cross_entropy(slice(o.a, 0, 3), o.shares)),
      BALEEN_CASE(kl_divergence, kl_divergence(slice(o.a, 0, 3), softmax(slice(o.b, 0, 3)))),
      BALEEN_CASE(ziln_loss, ziln_loss(slice(o.a, 0, 3) * 0.3, o.y)),
      BALEEN_CASE(ziln_mean, ziln_mean(slice(o.a, 0, 3), 5)),
      BALEEN_CASE(binary_kl, math::binary_kl(o.a, math::whale_target<Tensor>(o.y, 2))),
      BALEEN_CASE(joint_kl, math::joint_kl(o.a, o.b, math::whale_target<Tensor>(o.y, 2))),
      BALEEN_CASE(awmse, math::awmse<Tensor>(o.a, o.signed_y, 10)),
      BALEEN_CASE(pinball, math::pinball<Tensor>(o.a, o.y, 0.2)),
      BALEEN_CASE(huber, math::huber<Tensor>(o.a, o.y, 1)),
      BALEEN_CASE(log_cosh, math::log_cosh(o.a, o.y)),
      BALEEN_CASE(focal, math::focal<Tensor>(o.a, o.y > 0, 1.5)),
      BALEEN_CASE(weighted_cross_entropy, math::weighted_cross_entropy<Tensor>(o.a, o.y > 0, 3)),
      BALEEN_CASE(tweedie, math::tweedie<Tensor>(o.a, o.y, 1.3)),
      BALEEN_CASE(signed_ziln,
                  math::signed_ziln(o.a, o.b, o.positive, o.b, o.a, o.positive, o.signed_y)),
      BALEEN_CASE(logistic_mixture,
                  LogisticMixture{o.a, o.b, o.positive}.errors(column(o.a, 0), o.y)),
      BALEEN_CASE(mixture_mean, LogisticMixture{o.a, o.b, 0.8 * sigmoid(o.a)}.payer_mean()),
      BALEEN_CASE(label_buckets, LabelBuckets(std::vector{-2.0, -1.0, 0.5, 1.0, 1.0, 3.0, 9.0}, 12)
                                     .mean(Linear(6, LabelBuckets::kOutputs)(o.a))),
      BALEEN_CASE(ordinal_loss, ordinal_loss(o.a, o.y)),
      BALEEN_CASE(pearson_loss, pearson_loss(column(o.a, 0), o.y)),
      BALEEN_CASE(gamma_deviance, math::payer_gamma_deviance(o.a, o.y)),
  };
}

#undef BALEEN_CASE

}  // namespace baleen::test

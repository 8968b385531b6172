#include "baleen/nn.hpp"
#include "support/errors.hpp"
#include "support/samples.hpp"

namespace baleen::test {
namespace {

using Vector = std::vector<double>;
using Steps = std::vector<Vector>;

/// Rows of steps with two values and a mask each.
class Sequences : public testing::Test {
 protected:
  static Dataset rows_of(const std::vector<float>& values, int steps) {
    return Dataset().add_numbers("steps", values, 3 * steps);
  }

  static Sequence read(const Dataset& data) {
    const Tensor all = reshape(Batch(data)["steps"], {kBatch, data.field("steps").width / 3, 3});
    return Sequence(slice(all, 0, 2), column(all, 2));
  }

  static Vector apply(const Linear& layer, const Vector& in) {
    Vector out(layer.bias.values().begin(), layer.bias.values().end());
    for (std::size_t i = 0; i < in.size() * out.size(); ++i)
      out[i % out.size()] += in[i / out.size()] * layer.weights.values()[i];
    return out;
  }

  static double logistic(double z) { return 1 / (1 + std::exp(-z)); }

  /// Zero biases would hide a wrong formula.
  void expect_steps(const Sequence& y, const std::function<Steps()>& expected) const {
    Random random(2);
    for (const Tensor& each : parameters_of({y.values()}))
      std::ranges::copy(normals(each.values().size(), random, 0.7), each.mutable_values().begin());
    Vector flat;
    for (const Vector& step : expected()) flat.append_range(step);
    EXPECT_TRUE(close(evaluate(y.values(), data), flat, 1e-5));
  }

  /// The third step is absent.
  Dataset data = rows_of({1, -2, 1, 3, 0.5, 1, 9, 9, 0, -1, 4, 1, 2, 2, 1}, 5);
  Steps steps{{1, -2}, {3, 0.5}, {0, 0}, {-1, 4}, {2, 2}};
  Sequence x = read(data);
};

TEST_F(Sequences, PaddingNeverChangesAResultAndNoStepGivesZeros) {
  using Block = std::function<Tensor(const Sequence&)>;
  const auto pooled = [](const auto& layer) -> Block {
    return [layer](const Sequence& in) {
      return concat({mean_pool(layer(in)), last_step(layer(in))});
    };
  };
  const std::vector<Block> blocks{
      mean_pool,
      max_pool,
      last_step,
      AttentionPool(2),
      pooled(kinematics),
      pooled(max_of_pairs),
      pooled([](const Sequence& in) { return haar(haar(in).trend).detail; }),
      pooled(Conv1d(2, 3, {.dilation = 2})),
      pooled(TcnBlock(2, {.causal = true})),
      pooled(Positions(9, 2)),
      pooled(SelfAttention(2, 2)),
      pooled(TransformerBlock(2, {.heads = 1})),
      pooled(TransformerBlock(2, {.heads = 2, .norm_first = false})),
      pooled(Bidirectional<Gru>(2, 3)),
      pooled(Bidirectional<Lstm>(2, 3)),
      [layer = GraphAttention(2, 3)](const Sequence& in) { return layer(mean_pool(in), in); }};
  Random random(1);
  // Row i has the steps that are the bits of i, so row 0 has none.
  std::vector<float> plain, padded, refilled;
  for (unsigned row = 0; row < 32; ++row) {
    for (unsigned step = 0; step < 9; ++step) {
      const std::vector<float> own = normals(2, random);
      const bool is_present = (row >> step & 1U) != 0;
      const std::vector<float> noisy =
          is_present ? std::vector{own[0], own[1], 1.0F} : std::vector{3e38F, own[1], 0.0F};
      padded.append_range(noisy);
      if (step >= 5) continue;
      refilled.append_range(noisy);
      for (const float value : noisy) plain.push_back(is_present ? value : 0);
    }
  }
  const auto run = [](const Block& block, const Dataset& rows) {
    const Tensor y = block(read(rows));
    for (const Tensor& each : parameters_of({y})) each.mutable_values()[0] = 0.3F;
    return evaluate(y, rows);
  };
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    const std::vector<float> expected = run(blocks[i], rows_of(plain, 5));
    EXPECT_TRUE(close(run(blocks[i], rows_of(padded, 9)), expected, 1e-6)) << i;
    EXPECT_THAT(std::span(expected).first(expected.size() / 32), testing::Each(0)) << i;
  }
  const Block mixer = pooled(MixerBlock(5, 2));
  EXPECT_EQ(run(mixer, rows_of(refilled, 5)), run(mixer, rows_of(plain, 5)));
}

TEST_F(Sequences, PoolsAndTransformsGiveHandComputedValues) {
  EXPECT_TRUE(close(evaluate(concat({mean_pool(x), max_pool(x), last_step(x)}), data),
                    Vector{1.25, 1.125, 3, 4, 2, 2}, 1e-6));
  expect_steps(max_of_pairs(x), [] { return Steps{{3, 0.5}, {-1, 4}, {2, 2}}; });
  const auto unscaled = [](const Sequence& band) {
    return band.with(band.values() * std::numbers::sqrt2);
  };
  expect_steps(unscaled(haar(x).trend), [] { return Steps{{4, -1.5}, {-1, 4}, {2, 2}}; });
  expect_steps(unscaled(haar(x).detail), [] { return Steps{{-2, -2.5}, {1, -4}, {2, 2}}; });

  const Dataset squares = rows_of({1, 0, 1, 4, 0, 1, 9, 0, 1, 7, 0, 0, 25, 0, 1}, 5);
  const Tensor first_channel =
      column(reshape(kinematics(read(squares)).values(), {kBatch, 20, 2}), 0);
  EXPECT_THAT(evaluate(first_channel, squares),
              testing::ElementsAre(1, 0, 0, 1, 4, 3, 0, 5, 9, 5, 2, 14, 0, 0, 0, 0, 25, 0, 0, 39));
}

TEST_F(Sequences, ConvolutionsMatchTheirSums) {
  for (const bool causal : {false, true}) {
    const Conv1d layer(2, 3, {.dilation = 2, .causal = causal});
    expect_steps(layer(x), [&] {
      Steps y;
      for (int step = 0; step < 5; ++step) {
        Vector taps;
        for (const int offset : causal ? std::array{-4, -2, 0} : std::array{-2, 0, 2}) {
          for (const double value :
               step + offset < 0 || step + offset > 4 ? Vector(2) : steps[step + offset])
            taps.push_back(value);
        }
        y.push_back(step == 2 ? Vector(3) : apply(layer.linear(), taps));
      }
      return y;
    });
  }
}

TEST_F(Sequences, AttentionMatchesItsFormula) {
  const Linear widen(2, 4);
  const SelfAttention layer(4, 2);
  expect_steps(layer(x.with(widen(x.values()))), [&] {
    Steps all, y(5, Vector(4));
    for (const Vector& step : steps) all.push_back(apply(layer.in, apply(widen, step)));
    for (const int i : {0, 1, 3, 4}) {
      for (int at = 0; at < 4; ++at) {
        const int head = at / 2 * 2;
        double total = 0;
        for (const int j : {0, 1, 3, 4}) {
          const double weight =
              std::exp((all[i][head] * all[j][4 + head] + all[i][head + 1] * all[j][5 + head]) /
                       std::numbers::sqrt2);
          total += weight;
          y[i][at] += weight * all[j][8 + at];
        }
        y[i][at] /= total;
      }
      y[i] = apply(layer.out, y[i]);
    }
    return y;
  });
}

TEST_F(Sequences, ABackwardGruMatchesItsFormula) {
  const Gru layer(2, 3);
  expect_steps(layer(x, Direction::kBackward), [&] {
    Steps y(5, Vector(3));
    Vector h(3);
    for (const int step : {4, 3, 1, 0}) {
      const Vector a = apply(layer.from_input, steps[step]), b = apply(layer.from_state, h);
      for (int i = 0; i < 3; ++i) {
        const double keep = logistic(a[3 + i] + b[3 + i]);
        h[i] = (1 - keep) * std::tanh(a[6 + i] + logistic(a[i] + b[i]) * b[6 + i]) + keep * h[i];
      }
      y[step] = h;
    }
    return y;
  });
}

TEST_F(Sequences, AnLstmMatchesItsFormula) {
  const Lstm layer(2, 3);
  expect_steps(layer(x), [&] {
    Steps y(5, Vector(3));
    Vector h(3), c(3);
    for (const int step : {0, 1, 3, 4}) {
      Vector z = apply(layer.from_input, steps[step]);
      std::ranges::transform(z, apply(layer.from_state, h), z.begin(), std::plus());
      for (int i = 0; i < 3; ++i) {
        c[i] = logistic(z[3 + i] + 1) * c[i] + logistic(z[i]) * std::tanh(z[6 + i]);
        h[i] = logistic(z[9 + i]) * std::tanh(c[i]);
      }
      y[step] = h;
    }
    return y;
  });
}

TEST_F(Sequences, WrongSizesAreNamed) {
  EXPECT_ERROR(Sequence(Batch(data)["steps"]), "a sequence is [batch, steps, width]");
  EXPECT_ERROR(SelfAttention(6, 4), "cannot be split among 4 heads");
  EXPECT_ERROR(Conv1d(2, 2, {.dilation = 0}), "a dilation from 1");
  EXPECT_ERROR(x.with(slice(x.values(), 0, 2, 1)), "5 steps cannot hold");
}

}  // namespace
}  // namespace baleen::test

#include "baleen/tensor/executor.hpp"

#include "baleen/tensor/autograd.hpp"
#include "baleen/tensor/evaluate.hpp"
#include "baleen/tensor/fold_embeddings.hpp"
#include "support/errors.hpp"
#include "support/operator_cases.hpp"
#include "support/random_graph.hpp"
#include "support/reference.hpp"

namespace baleen::test {
namespace {

using Results = std::vector<std::vector<float>>;

Tensors with_gradients(const Tensor& loss, const Tensors& parameters) {
  Tensors outputs = gradients(loss, parameters);
  outputs.push_back(loss);
  return outputs;
}

Results execute(const Tensors& outputs, const Dataset& data, const Rows& rows, int threads,
                const plan::Options& options = {},
                const cpu::KernelTable& kernels = cpu::kernels()) {
  ThreadPool pool(threads);
  Executor executor(outputs, plan::count_of(rows) + 70, pool, options, kernels);
  // An earlier, larger batch must leave nothing behind.
  executor.run(data, Rows(rows.size() + 70, 0));
  executor.run(data, rows);
  Results values;
  for (int i = 0; i < plan::count_of(outputs); ++i) {
    const Shape& shape = outputs[i].shape();
    values.emplace_back((shape.batched() ? rows.size() : 1) * shape.size());
    executor.copy_output(i, values.back().data());
  }
  return values;
}

void expect_like_reference(const Results& actual, const Tensors& outputs, Reference& reference) {
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    EXPECT_TRUE(close(actual[i], reference(outputs[i]), 5e-5)) << "output " << i;
  }
}

using Kernels = testing::TestWithParam<OperatorCase>;

TEST_P(Kernels, MatchTheReferenceOnEveryInstructionSet) {
  const Dataset data = sample_data(77);
  const Tensor loss = GetParam().loss(data);
  Tensors outputs = with_gradients(loss, parameters_of({loss}));
  outputs.push_back(GetParam().build(Operands(Batch(data))));
  Reference reference(data);
  reference.training = false;
  for (const cpu::KernelTable* kernels : cpu::supported_kernels()) {
    SCOPED_TRACE(kernels->instruction_set);
    expect_like_reference(execute(outputs, data, all_rows(77), 2, {}, *kernels), outputs,
                          reference);
  }
}

INSTANTIATE_TEST_SUITE_P(Operators, Kernels, testing::ValuesIn(operator_cases()),
                         testing::PrintToStringParamName());

TEST(Executor, PlannedFusedThreadedStepsMatchTheReferenceOnRandomGraphs) {
  const Dataset data = sample_data(700);
  const auto tables = cpu::supported_kernels();
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Rows rows = all_rows(data.rows());
    random.shuffle(rows);
    rows.resize(1 + random.below(seed % 10 == 0 ? 700 : 140));
    const Tensor loss = random_loss(data, seed);
    const Tensors parameters = parameters_of({loss});
    const Tensors planned =
        with_gradients(seed % 4 < 2 ? loss : fold_embeddings(loss, 4096), parameters);
    const plan::Options options{.largest_shard_product = seed % 2 == 0 ? 1 << 14 : 30};
    const cpu::KernelTable& kernels = *tables[seed % tables.size()];

    const Results serial = execute(planned, data, rows, 1, options, kernels);
    Reference reference(data, rows);
    expect_like_reference(serial, with_gradients(loss, parameters), reference);
    EXPECT_EQ(execute(planned, data, rows, 3, options, kernels), serial);
  }
}

TEST(Executor, SharedWeightsAndMasksAcrossStagesMatchTheReference) {
  const Dataset data = sample_data(70);
  const Tensor x = Batch(data)["x"];
  const Tensor mask = column(x, 0);
  const Linear layer(7, 6);
  Tensor y = x;
  for (int step = 0; step < 4; ++step) {
    const Tensor next = tanh(layer(concat({y, broadcast(2, {kBatch, 1})})));
    y = where(mask, where(mask, next, x), where(mask, x, y));
    if (step == 1) y = y - mean(y, 0);
  }
  const Tensor loss = mean(square(y));
  const Tensors outputs = with_gradients(loss, parameters_of({loss}));
  Reference reference(data);
  for (const int largest : {0, 1 << 16}) {
    expect_like_reference(execute(outputs, data, all_rows(70), 2, {.largest_shard = largest}),
                          outputs, reference);
  }
}

TEST(Executor, ErfAndTanhMatchTheStandardLibraryAndNeverPassOne) {
  std::vector<float> x{0, 1e-30F, -1e-9F, 1e30F, -1e30F};
  for (int i = -20000; i <= 20000; ++i) x.push_back(static_cast<float>(i) / 2000);
  const Dataset data = Dataset().add_numbers("x", x);
  const Tensor input = Batch(data)["x"];
  for (const cpu::KernelTable* kernels : cpu::supported_kernels()) {
    const Results y = execute({erf(input), tanh(input), erf(log(input)), tanh(log(input))}, data,
                              all_rows(x.size()), 1, {}, *kernels);
    for (std::size_t i = 0; i < x.size(); ++i) {
      const Doubles exact{std::erf(double{x[i]}), std::tanh(double{x[i]})};
      for (const int k : {0, 1}) {
        ASSERT_NEAR(y[k][i], exact[k], 5e-7 * std::abs(exact[k])) << x[i];
        ASSERT_LE(std::abs(y[k][i]), 1);
        ASSERT_EQ(std::isnan(y[2 + k][i]), x[i] < 0);
      }
    }
    EXPECT_EQ(y[0][4], -1);
  }
}

TEST(Executor, LayersWhoseOutputsAreAddedShareTheirPackedGradient) {
  const Dataset data = sample_data(70);
  const Tensor x = Batch(data)["x"];
  const Tensor loss = mean(tanh(Linear(6, 70)(x) + Linear(6, 70)(exp(x))));
  const Tensors outputs = with_gradients(loss * 100, parameters_of({loss}));
  Reference reference(data);
  expect_like_reference(execute(outputs, data, all_rows(70), 1), outputs, reference);

  const auto is_pack = [](const plan::Step& step) { return step.kind == plan::StepKind::kPack; };
  int packs = 0;
  for (const plan::Phase& phase : plan::make_plan(outputs, {}).phases)
    packs += static_cast<int>(std::ranges::count_if(phase.tile_program, is_pack));
  EXPECT_EQ(packs, 2);
}

TEST(Executor, AStashThatOutgrowsTheCachesGivesTheSameBits) {
  const Dataset data = sample_data(200);
  const Tensor wide = tanh(Linear(6, 300)(Batch(data)["x"]));
  const Tensor centred = sum(wide * (wide - mean(wide)), -1);
  for (const cpu::KernelTable* kernels : cpu::supported_kernels()) {
    ThreadPool pool(2);
    Executor roomy({centred}, 1 << 16, pool, {}, *kernels);
    roomy.run(data, all_rows(200));
    std::vector<float> values(200);
    roomy.copy_output(0, values.data());
    EXPECT_EQ(values, execute({centred}, data, all_rows(200), 1, {}, *kernels)[0]);
  }
}

TEST(Executor, BatchesOfAnySizeGiveARowTheSameBits) {  // T23
  Dataset data;
  Random random(1);
  std::vector<float> x = normals(std::size_t{129} * 6, random);
  x[0] = 70000;
  data.add_numbers("x", x, 6);
  const Tensor score = ziln_mean(Mlp({6, 9, 3})(Batch(data)["x"]), 1e6);
  const std::vector<float> whole = evaluate(score, data);
  EXPECT_TRUE(close(whole, Reference(data)(score), 1e-5));
  for (const int count : {0, 1, 127, 129}) {
    EXPECT_EQ(execute({score}, data, all_rows(count), 2)[0],
              std::vector<float>(whole.begin(), whole.begin() + count));
  }
  EXPECT_EQ(execute({score}, data, {100}, 1)[0][0], whole[100]);
}

TEST(Executor, LargeUnbatchedTensorsAreSplitIntoTasksCorrectly) {
  const Tensor a = normal_parameter({301, 170}, 0.1);
  const Tensor b = normal_parameter({170, 67}, 0.1);
  const Tensor loss = mean(square(matmul(tanh(a), b))) + mean(transpose(a) * sum(b, 1, true));
  const Tensors outputs = with_gradients(loss * 1000, {a, b});
  const Dataset none;
  Reference reference(none);
  expect_like_reference(execute(outputs, sample_data(1), {}, 2), outputs, reference);
}

TEST(Executor, SumsManyLookUpsThatAreWiderThanATile) {
  const Dataset data = sample_data(9);
  Tensors pairs;
  for (int i = 0; i < 20; ++i) {
    pairs.push_back(normal_parameter({kSampleLevels, 71}, 1));
    pairs.push_back(column(Batch(data)["ids"], i % 3));
  }
  const Tensor total = graph::gather(pairs);
  EXPECT_TRUE(close(evaluate(total, data), Reference(data)(total), 1e-5));
}

TEST(Executor, DropoutKeepsTheMeanAndItsGradientUsesTheSameMask) {
  const Dataset data = sample_data(4000);
  const Tensor w = parameter({2}, {1, 1});
  const Tensor dropped = dropout(broadcast(w, {kBatch, 2}), 0.25);
  const Tensors outputs{dropped, mean(dropped, 0), gradients(mean(dropped) * 2, {w})[0]};
  const Results values = execute(outputs, data, all_rows(4000), 2, {.training = true});
  EXPECT_NEAR(static_cast<double>(std::ranges::count(values[0], 0.0F)) / 8000, 0.25, 0.015);
  EXPECT_TRUE(close(values[1], Doubles{1, 1}, 0.03));
  EXPECT_TRUE(close(values[2], values[1], 1e-5));
  EXPECT_NE(values[1][0], values[1][1]);
  EXPECT_THAT(evaluate(dropped, data), testing::Each(1));
}

TEST(Executor, RefusesDataThatDoesNotFitTheGraph) {
  const Dataset data = sample_data(50);
  const Batch batch(data);
  EXPECT_ERROR(evaluate(Embedding(4, 2)(batch["ids"]), data),
               "holds the id 4, but its table has 4");
  Dataset other;
  other.add_numbers("x", {1, 2}, 2).add_ids("y", {0});
  EXPECT_ERROR(evaluate(batch["x"], other), "has 2 numbers in a row, but the network reads 6");
  EXPECT_ERROR(evaluate(batch["y"], other), "has 1 ids in a row");
  EXPECT_ERROR(evaluate(batch["x"]), "no field 'x'");
  ThreadPool pool(1);
  Executor executor({batch["x"]}, 2, pool);
  EXPECT_ERROR(executor.run(data, Rows{50}), "row 50 is outside");
  EXPECT_ERROR(executor.run(data, Rows{0, 1, 2}), "larger than the 2");
}

}  // namespace
}  // namespace baleen::test

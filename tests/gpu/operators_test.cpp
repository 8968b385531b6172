#include "baleen/nn.hpp"
#include "baleen/nn/cpu_device.hpp"
#include "gpu/backends.hpp"
#include "support/errors.hpp"
#include "support/operator_cases.hpp"
#include "support/random_graph.hpp"

namespace baleen::test {
namespace {

class GpuOperators : public OnGpu {
 protected:
  static void expect_like_cpu(Device& gpu, const Tensor& loss, Tensors outputs, const Dataset& data,
                              const Rows& rows, double tolerance) {
    for (const Tensor& gradient : gradients(loss, parameters_of({loss})))
      outputs.push_back(gradient);
    outputs.push_back(loss);
    const OutputValues expected = CpuDevice(1).evaluate(outputs, data, rows);
    const OutputValues actual = gpu.evaluate(outputs, data, rows);
    for (std::size_t i = 0; i < outputs.size(); ++i)
      EXPECT_TRUE(close(actual[i], expected[i], tolerance)) << "output " << i;
  }
};

TEST_P(GpuOperators, EveryOperatorAndItsGradientMatchTheCpu) {
  const Dataset data = sample_data(77);
  for (const OperatorCase& each : operator_cases()) {
    SCOPED_TRACE(each.name);
    expect_like_cpu(*device(), each.loss(data), {each.build(Operands(Batch(data)))}, data,
                    all_rows(77), 5e-5);
  }
}

TEST_P(GpuOperators, RandomGraphsOfOddSizesMatchTheCpuInFloat32AndTf32) {
  const Dataset data = sample_data(200);
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Rows rows = all_rows(data.rows());
    random.shuffle(rows);
    rows.resize(1 + random.below(130));
    const bool strict = seed % 3 != 0;
    expect_like_cpu(*device({.strict_float32 = strict}), random_loss(data, seed), {}, data, rows,
                    strict ? 1e-4 : 1e-2);
  }
}

TEST_P(GpuOperators, LargeProductsWithGapsRepeatsAndPositionsMatchTheCpu) {
  const Dataset data = sample_data(45);
  const Tensor wide = tanh(Linear(6, 70)(Batch(data)["x"]));
  const Tensor gappy = concat({wide * 0, wide, wide * 0, slice(wide, 3, 9), wide * 0 + 1});
  const Tensor y = Linear(286, 90)(stack({gappy, square(gappy)}, 1));
  const Tensor ends = concat({slice(y, 2, 30), slice(y, 60, 88)});
  expect_like_cpu(*device(), mean(square(ends)), {ends}, data, all_rows(45), 5e-5);
}

TEST_P(GpuOperators, MoreTilesThanShardsAndLargeUnbatchedTensorsMatchTheCpu) {
  const Dataset data = sample_data(5000);
  const Tensor a = normal_parameter({301, 70}, 0.1);
  const Tensor loss = mean(square(Linear(6, 2)(Batch(data)["x"]))) +
                      100 * mean(square(matmul(tanh(a), transpose(a))));
  expect_like_cpu(*device(), loss, {}, data, all_rows(5000), 5e-5);
}

TEST_P(GpuOperators, AnyNumberOfRowsIsScored) {  // T23
  Random random(1);
  std::vector<float> x = normals(std::size_t{20000} * 2, random);
  x[0] = 70000;
  const Dataset data = Dataset().add_numbers("x", x, 2);
  const Tensor score = ziln_mean(Mlp({2, 3, 3})(Batch(data)["x"]), 1e3);
  for (const std::size_t count : {0, 1, 127, 129, 20000}) {
    const Rows rows = all_rows(count);
    EXPECT_TRUE(close(device()->evaluate({score}, data, rows)[0],
                      CpuDevice(1).evaluate({score}, data, rows)[0], 1e-5))
        << count;
  }
  EXPECT_THAT(device()->evaluate({exp(constant({1}, {0}))}, {}, {})[0], testing::ElementsAre(1));
}

TEST_P(GpuOperators, SortingMatchesTheCpuWithTies) {
  Random random(1);
  std::vector<double> values(100000);
  for (double& value : values) value = std::floor(20 * random.normal());
  EXPECT_EQ(device()->sort_descending(values), sort_on_cpu(values));
  EXPECT_TRUE(device()->sort_descending({}).empty());
}

TEST_P(GpuOperators, RefusesIdsOutsideTheirTable) {
  const Dataset data = sample_data(50);
  EXPECT_ERROR(device()->evaluate({Embedding(4, 2)(Batch(data)["ids"])}, data, all_rows(50)),
               "its table has 4");
}

BALEEN_ON_EVERY_BACKEND(GpuOperators);

}  // namespace
}  // namespace baleen::test

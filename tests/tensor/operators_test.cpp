#include "baleen/tensor/operators.hpp"

#include "baleen/tensor/evaluate.hpp"
#include "support/errors.hpp"
#include "support/samples.hpp"

namespace baleen::test {
namespace {

using Numbers = std::vector<double>;

#define EXPECT_VALUES(tensor, ...) \
  EXPECT_TRUE(close(evaluate(tensor, data), Numbers{__VA_ARGS__}, 1e-6))

class Operators : public testing::Test {
 protected:
  Dataset data = Dataset().add_numbers("x", {1, 2, 3, 4, 5, 6}, 3).add_ids("ids", {2, 0});
  Tensor x = Batch(data)["x"];
  Tensor ids = Batch(data)["ids"];
  Tensor m = constant({2, 3}, {1, 2, 3, 4, 5, 6});
};

TEST_F(Operators, RearrangeValuesAlikeWithAndWithoutABatchAxis) {
  for (const Tensor& each : {x, m}) {
    EXPECT_VALUES(slice(each, 1, 3), 2, 3, 5, 6);
    EXPECT_VALUES(concat({column(each, 2), each}), 3, 1, 2, 3, 6, 4, 5, 6);
    EXPECT_VALUES(stack({each, -each}, 2), 1, -1, 2, -2, 3, -3, 4, -4, 5, -5, 6, -6);
    EXPECT_VALUES(each * constant({3}, {1, 0, -1}), 1, 0, -3, 4, 0, -6);
    EXPECT_VALUES(each - column(each, 0), 0, 1, 2, 0, 1, 2);
  }
  EXPECT_VALUES(transpose(m), 1, 4, 2, 5, 3, 6);
  EXPECT_VALUES(slice(m, 1, 2, 0), 4, 5, 6);
}

TEST_F(Operators, ReduceAlongAnyAxis) {
  for (const Tensor& each : {x, m}) {
    EXPECT_VALUES(sum(each, 0), 5, 7, 9);
    EXPECT_VALUES(mean(each, 0), 2.5, 3.5, 4.5);
    EXPECT_VALUES(sum(each, -1), 6, 15);
    EXPECT_VALUES(mean(each), 3.5);
    EXPECT_VALUES(reduce_max(each, 1), 3, 6);
    EXPECT_VALUES(reduce_min(each, 1), 1, 4);
    EXPECT_VALUES(column(layer_norm(each, 0), 0), -1.2247449, -1.2247449);
  }
}

TEST_F(Operators, SoftmaxSurvivesHugeLogits) {
  EXPECT_VALUES(softmax(x + 1e4), 0.0900306, 0.2447285, 0.6652410, 0.0900306, 0.2447285, 0.6652410);
  EXPECT_VALUES(log_softmax(x * 1000), -2000, -1000, 0, -2000, -1000, 0);
}

TEST_F(Operators, MultiplyMatricesAndLookUpRows) {
  EXPECT_VALUES(matmul(x, transpose(m)), 14, 32, 32, 77);
  EXPECT_VALUES(matmul(m, transpose(m)), 14, 32, 32, 77);
  EXPECT_VALUES(matmul(reshape(x, {kBatch, 1, 3}), reshape(x, {kBatch, 3, 1})), 14, 77);
  EXPECT_VALUES(gather(transpose(m), ids), 3, 6, 1, 4);
}

TEST_F(Operators, ChooseAndClamp) {
  EXPECT_VALUES(where(x >= 3, x, -1), -1, -1, 3, 4, 5, 6);
  EXPECT_VALUES(clamp(x, 2, 5), 2, 2, 3, 4, 5, 5);
  EXPECT_VALUES(equal(x, 2) + (x < 2) * 5, 5, 1, 0, 0, 0, 0);
}

TEST_F(Operators, BatchAxesMatchEachOther) {
  EXPECT_EQ((sum(x, 1) - column(x, 0)).shape(), Shape({kBatch, 1}));
  EXPECT_EQ((x - mean(x, 0, true)).shape(), x.shape());
  EXPECT_VALUES(x / sum(x, 1) * 30, 5, 10, 15, 8, 10, 12);
}

TEST_F(Operators, AShapeMismatchNamesTheOperatorAndBothShapes) {
  EXPECT_ERROR(x + slice(x, 0, 2), "add: shapes [batch, 3] and [batch, 2] do not broadcast");
  EXPECT_ERROR(x * m, "multiply: shapes [batch, 3] and [2, 3]");
  EXPECT_ERROR(matmul(x, m), "matmul: cannot multiply [batch, 3] by [2, 3]");
  EXPECT_ERROR(matmul(m, x), "matmul: cannot multiply [2, 3] by [batch, 3]");
  EXPECT_ERROR(concat({x, m}), "concat: [batch, 3] and [2, 3] differ");
  EXPECT_ERROR(reshape(x, {kBatch, 2, 2}), "reshape: cannot turn [batch, 3] into [batch, 2, 2]");
  EXPECT_ERROR(slice(x, 2, 4), "slice: 2 to 4");
  EXPECT_ERROR(softmax(x, 0), "is the batch axis");
  EXPECT_ERROR(sum(x, 2), "sum: [batch, 3] has no axis 2");
  EXPECT_ERROR(constant({2}, {1}), "needs 2 values, not 1");
}

TEST_F(Operators, IdsAndNumbersDoNotMix) {
  EXPECT_ERROR(ids + 1, "ids are not numbers");
  EXPECT_ERROR(concat({ids, x}), "ids and numbers cannot be joined");
  EXPECT_ERROR(sum(concat({ids, ids}), 1), "not summed");
  EXPECT_ERROR(gather(m, x), "must hold ids");
  EXPECT_ERROR(exp(Tensor()), "default-constructed");
  EXPECT_ERROR(Batch(data)["z"], "no field 'z'; it has: ids, x");
}

TEST(Primitives, KernelsStayWithinAFewUlpsOfFloat64OverTheWholeRange) {
  std::vector<float> x{0};
  for (int i = -300; i <= 300; ++i) {
    x.push_back(std::pow(10.0F, static_cast<float>(i) / 20));
    x.push_back(-x.back());
  }
  const Dataset data = Dataset().add_numbers("x", x);
  const std::vector<std::pair<Tensor (*)(const Tensor&), double (*)(double)>> functions{
      {exp, std::exp},
      {expm1, std::expm1},
      {log, std::log},
      {log1p, std::log1p},
      {tanh, std::tanh},
      {erf, std::erf},
      {sqrt, std::sqrt},
      {sigmoid,
       [](double v) { return v < 0 ? std::exp(v) / (1 + std::exp(v)) : 1 / (1 + std::exp(-v)); }},
      {softplus, [](double v) { return v > 40 ? v : std::log1p(std::exp(v)); }}};
  ThreadPool pool(1);
  for (const cpu::KernelTable* kernels : cpu::supported_kernels()) {
    for (std::size_t f = 0; f < functions.size(); ++f) {
      Executor executor({functions[f].first(Batch(data)["x"])}, plan::count_of(x), pool, {},
                        *kernels);
      executor.run(data, all_rows(x.size()));
      std::vector<float> y(x.size());
      executor.copy_output(0, y.data());
      for (std::size_t i = 0; i < x.size(); ++i) {
        const auto exact = static_cast<float>(functions[f].second(x[i]));
        ASSERT_THAT(y[i], testing::NanSensitiveFloatNear(
                              exact, std::isfinite(exact) ? 6e-7F * std::abs(exact) + 1e-37F : 0))
            << kernels->instruction_set << " function " << f << " at " << x[i];
      }
    }
  }
}

}  // namespace
}  // namespace baleen::test

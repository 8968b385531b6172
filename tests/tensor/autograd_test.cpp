#include "baleen/tensor/autograd.hpp"

#include "support/errors.hpp"
#include "support/operator_cases.hpp"
#include "support/reference.hpp"

namespace baleen::test {
namespace {

void expect_gradients_match_differences(const Tensor& loss, const Dataset& data) {
  const Tensors parameters = parameters_of({loss});
  const Tensors derivatives = gradients(loss, parameters);
  ASSERT_FALSE(parameters.empty());
  for (std::size_t p = 0; p < parameters.size(); ++p) {
    const auto loss_moved = [&](int i, double distance) {
      Doubles values(parameters[p].values().begin(), parameters[p].values().end());
      values[i] += distance;
      Reference reference(data);
      reference.set(parameters[p], values);
      return reference(loss)[0];
    };
    Doubles differences(parameters[p].shape().size());
    for (int i = 0; i < parameters[p].shape().size(); ++i) {
      differences[i] = (loss_moved(i, 1e-6) - loss_moved(i, -1e-6)) / 2e-6;
    }
    EXPECT_TRUE(close(Reference(data)(derivatives[p]), differences, 2e-7)) << "parameter " << p;
  }
}

using GradientCheck = testing::TestWithParam<OperatorCase>;

TEST_P(GradientCheck, MatchesCentralDifferencesInFloat64) {
  const Dataset data = sample_data(7);
  expect_gradients_match_differences(GetParam().loss(data), data);
}

INSTANTIATE_TEST_SUITE_P(Operators, GradientCheck, testing::ValuesIn(operator_cases()),
                         testing::PrintToStringParamName());

TEST(Autograd, DropoutPassesTheGradientCheck) {
  const Dataset data = sample_data(7);
  expect_gradients_match_differences(mean(square(dropout(Operands(Batch(data)).a, 0.4))), data);
}

TEST(Autograd, AGradientCanBeDifferentiatedAgain) {
  const Dataset data = sample_data(7);
  const Operands o{Batch(data)};
  const Tensor loss = mean(tanh(matmul(gather(o.table, o.ids), o.matrix)));
  const Tensors first = gradients(loss, {o.table, o.matrix});
  expect_gradients_match_differences(sum(square(first[0])) + sum(square(first[1])), data);
}

TEST(Autograd, WeightsMayBeUsedWithAnyNumberOfPartsAndWithoutABatch) {
  const Dataset data = sample_data(7);
  const Tensor weights = normal_parameter({6, 6}, 0.4);
  const Tensor first = tanh(matmul(Batch(data)["x"], weights));
  const Tensor second = matmul(stack({first - mean(first), square(first)}, 1), weights);
  const Tensor third = graph::matmul(tanh(second), weights, true);
  expect_gradients_match_differences(mean(square(third)) + mean(matmul(weights, weights)), data);
}

TEST(Autograd, NothingFlowsThroughStopGradient) {
  const Tensor w = parameter({2}, {3, -4});
  const Tensor unused = parameter({2}, {1, 1});
  const Tensors result = gradients(sum(w * stop_gradient(w)), {w, unused});
  const Dataset none;
  EXPECT_THAT(Reference(none)(result[0]), testing::ElementsAre(3, -4));
  EXPECT_THAT(Reference(none)(result[1]), testing::ElementsAre(0, 0));
}

TEST(Autograd, RefusesALossThatIsNotOneNumber) {
  const Operands o{Batch(sample_data(2))};
  EXPECT_ERROR(gradients(o.a, {o.matrix}), "one number, not [batch, 6]");
}

}  // namespace
}  // namespace baleen::test

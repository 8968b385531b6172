#include "baleen/tensor/plan/make_plan.hpp"

#include "baleen/nn/embedding.hpp"
#include "baleen/nn/layers.hpp"
#include "baleen/tensor/autograd.hpp"
#include "baleen/tensor/fold_embeddings.hpp"
#include "support/errors.hpp"
#include "support/samples.hpp"

namespace baleen::test {
namespace {

using plan::StepKind;

plan::Steps steps_of(const Tensors& outputs, StepKind kind) {
  plan::Steps steps;
  for (const plan::Phase& phase : plan::make_plan(outputs, {}).phases) {
    for (const plan::Step& step : phase.tile_program) {
      if (step.kind == kind) steps.push_back(step);
    }
  }
  return steps;
}

std::size_t multiply_adds(const Tensors& outputs) {
  std::size_t count = 0;
  for (const plan::Step& step : steps_of(outputs, StepKind::kMatmul)) {
    count += step.reads.size() * step.writes.size();
  }
  return count;
}

class Planner : public testing::Test {
 protected:
  Batch batch{sample_data(1)};
  Tensor x = batch["x"];
};

TEST_F(Planner, FusesProductsIntoTheSumThatReadsThem) {
  const Tensor dot = sum(x * exp(x), -1);
  EXPECT_EQ(steps_of({dot}, StepKind::kMap).size(), 1);
  EXPECT_THAT(steps_of({dot}, StepKind::kSum)[0].terms, testing::ElementsAre(0, 6));
}

TEST_F(Planner, ComputesARepeatedExpressionOnce) {
  EXPECT_EQ(steps_of({exp(x), exp(x)}, StepKind::kMap).size(), 1);
}

TEST_F(Planner, MultipliesARepeatedPartOnce) {
  const Tensor weights = normal_parameter({6, 6}, 1);
  EXPECT_EQ(multiply_adds({matmul(stack({x, x}, 1), weights), matmul(x, weights)}), 6 * 6);
  EXPECT_EQ(multiply_adds({matmul(x, weights), graph::matmul(x, weights, true)}), 2 * 6 * 6);
}

TEST_F(Planner, AppliesARepeatedMaskOnce) {
  const Tensor mask = column(x, 0);
  EXPECT_EQ(steps_of({where(mask, where(mask, x, 0), 0)}, StepKind::kMap).size(), 1);
}

TEST_F(Planner, WeightsThatAreUsedManyTimesHaveOneSetOfSums) {
  const auto sums_for = [&](int uses) {
    const Tensor weights = normal_parameter({6, 6}, 1);
    Tensor y = x;
    for (int i = 0; i < uses; ++i) y = tanh(matmul(y, weights));
    const plan::Plan plan = plan::make_plan(gradients(mean(y), {weights}), {});
    return std::ranges::max(plan.phases, {}, &plan::Phase::shard_size).shard_size;
  };
  EXPECT_EQ(sums_for(20), sums_for(1));
}

TEST_F(Planner, ScratchDoesNotGrowWithWhatALaterStageReads) {
  const auto scratch_of = [&](int layers) {
    Tensor y = stack({x, exp(x)}, 1);
    for (int i = 0; i < layers; ++i) y = tanh(Linear(6, 6)(y));
    const Tensor loss = mean(square(y - mean(y)));
    return plan::make_plan(gradients(loss, parameters_of({loss})), {}).scratch_size;
  };
  EXPECT_EQ(scratch_of(40), scratch_of(4));
}

TEST_F(Planner, SkipsZeroPaddingAndGradientsThatNobodyNeeds) {
  const Tensor weights = normal_parameter({12, 5}, 1);
  EXPECT_EQ(multiply_adds({matmul(concat({x, x * 0}), weights)}), 6 * 5);

  const Embedding embedding(kSampleLevels, 2);
  const Tensor loss = mean(square(matmul(concat({x, embedding(batch["ids"])}), weights)));
  EXPECT_EQ(multiply_adds(gradients(loss, {embedding.table})), 12 * 5 + 6 * 5);
}

TEST_F(Planner, ScratchDoesNotGrowWithTheLengthOfAChain) {
  const auto scratch_of = [&](int length) {
    Tensor y = Linear(6, 300)(x);
    for (int i = 0; i < length; ++i) y = tanh(y);
    return plan::make_plan({y}, {}).scratch_size;
  };
  EXPECT_EQ(scratch_of(40), scratch_of(4));
}

TEST_F(Planner, ArenaReusesBuffersWhoseLifeHasEnded) {
  Tensor w = normal_parameter({1024}, 1);
  for (int i = 0; i < 20; ++i) w = tanh(w);
  EXPECT_LT(plan::make_plan({w}, {}).arena_size, 3 * 1024);
}

TEST_F(Planner, FoldsOnlyTablesThatAreSmallBesideTheBatch) {
  const Tensor fields = flatten(FieldEmbeddings({10, 5000, 20}, 16)(batch["ids"]));
  const Tensor y = Linear(54, 32)(concat({fields, x}));
  EXPECT_EQ(multiply_adds({fold_embeddings(y, 1024)}), (16 + 6) * 32);
  EXPECT_EQ(multiply_adds({fold_embeddings(y, 16)}), 54 * 32);
}

TEST_F(Planner, RefusesGraphsPastItsLimits) {
  EXPECT_ERROR(Shape({kBatch, 2000, 2000}), "more than 1048576 values in a row");
  Tensor deep = x;
  EXPECT_ERROR(
      [&] {
        for (int i = 0; i <= graph::kMaxDepth; ++i) deep = exp(deep);
      }(),
      "operators deep");
  Tensor wide = broadcast(column(x, 0), {kBatch, kMaxRowSize});
  for (int i = 0; i < 8; ++i) wide = stop_gradient(wide);
  EXPECT_ERROR(plan::make_plan({wide}, {}), "values for each row");
}

}  // namespace
}  // namespace baleen::test

#include <gmock/gmock.h>

#include "baleen/serving/graph_runner.hpp"
#include "support/operator_cases.hpp"

namespace baleen::test {
namespace {

TEST(RowCode, EveryOperatorHasTheBitsOfTheTiles) {
  const Dataset data = sample_data(serving::kBlock);
  int compared = 0;
  for (const OperatorCase& each : operator_cases()) {
    for (const Tensor& x : graph::in_order({each.loss(data)})) {
      const auto is_plain = [](const Tensor& y) {
        return !graph::reads_other_rows(*y.node()) && y.node()->kind != Kind::kNoise;
      };
      if (!x.shape().batched() || x.node()->holds_ids ||
          !std::ranges::all_of(graph::in_order({x}), is_plain))
        continue;
      const serving::RowCode code = serving::compile_for_one_row({x});
      serving::GraphRunner runner(code, data);
      runner.run(3);
      const std::vector<float> expected = evaluate(x, data, 1);
      ASSERT_THAT(std::span(runner.output(0), 3 * x.shape().size()),
                  testing::Pointwise(testing::NanSensitiveFloatNear(0),
                                     std::span(expected).first(3 * x.shape().size())))
          << each.name;
      ++compared;
    }
  }
  EXPECT_GT(compared, 500);
}

}  // namespace
}  // namespace baleen::test

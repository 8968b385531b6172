#include "baleen/models/program/program.hpp"

#include "baleen/models/program/definitions.hpp"
#include "baleen/tensor/autograd.hpp"
#include "baleen/tensor/evaluate.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/presets.hpp"
#include "support/samples.hpp"

namespace baleen::test {
namespace {

class Program : public testing::Test {
 protected:
  NamedTensors build(const Json& network) const {
    const WeightSeed seed(1);
    return program::Definitions(network, inputs).outputs();
  }

  NamedTensors build_preset(const std::string& name) const {
    return build(program::find(name)["network"]);
  }

  float value_of(const std::string& expression) const {
    return evaluate(build({{"loss", expression}, {"two", 2}, {"f", "max"}}).at("loss"), data)[0];
  }

  Dataset data = sample_data(40);
  Batch batch{data};
  Sequence steps{reshape(batch["x"], {kBatch, 3, 2})};
  std::vector<double> paid{1, 1, 1, 1, 1, 1, 2, 3, 4, 15};
  NetworkInputs inputs{batch["x"],
                       batch["ids"],
                       {5, 5, 5},
                       batch["y"],
                       {.rows = 40,
                        .payers = 10,
                        .positive_total = 60,
                        .largest = 30,
                        .unit = 2,
                        .log_deviation = 1,
                        .whale_threshold = 8,
                        .deviation = 3},
                       paid,
                       steps,
                       steps,
                       {slice(batch["x"], 0, 2), steps.values()}};
};

TEST_F(Program, ExpressionsFollowTheUsualPrecedence) {
  EXPECT_EQ(value_of("1 + two * 3 - 8 / 4 / 2"), 6);
  EXPECT_EQ(value_of("-(1 - two) * 1e1"), 10);
  EXPECT_EQ(value_of("f(two, 1) + (3 > two + 0.5) + (3 < two)"), 3);
  EXPECT_EQ(value_of("payer_mean + whale_threshold + largest_label"), 3 + 4 + 15);
}

TEST_F(Program, EveryGeneralBlockBuilds) {
  const Tensor loss =
      build({{"x", "concat(fm(embed(3)), layer_norm(dropout(mlp(numbers, [7, 4]), 0.1)))"},
             {"loss", "sum(softmax(experts(x, 2, [3]))) + 0 * column(x, 6)"}})
          .at("loss");
  EXPECT_TRUE(close(evaluate(loss, data), std::vector<double>(40, 1), 1e-6));
}

TEST_F(Program, TheBlocksThatNoPresetUsesBuild) {
  const Tensor loss =
      build({{"x", "head(cross_matrix(max_pool(lstm(days, 2)), 1), [])"},
             {"loss", "huber(x, x + 3, 1) + log_cosh(x, x) + tweedie(0 * x, -1, 1.5)"}})
          .at("loss");
  EXPECT_TRUE(close(evaluate(loss, data), std::vector<double>(40, 2.5 + 2), 1e-6));
}

TEST_F(Program, AMistakeNamesItsDefinition) {
  EXPECT_ERROR(value_of("1 +"), "in the program's 'loss': expected a number");
  EXPECT_ERROR(value_of("exp(1, 2)"), "exp takes 1 arguments, not 2");
  EXPECT_ERROR(value_of("three"), "'three' is not defined");
  EXPECT_ERROR(value_of("two(1)"), "'two' is not a function");
  EXPECT_ERROR(value_of("(1"), "expected ')'");
  EXPECT_ERROR(value_of("exp(days)"), "this is a sequence");
  EXPECT_ERROR(value_of("gru(numbers, 2)"), "expected a sequence");
  EXPECT_ERROR(value_of("1 2"), "unexpected '2'");
  EXPECT_ERROR(value_of("head(numbers, [1e9])"), "from 0 to 4096");
  EXPECT_ERROR(value_of(std::string(100000, '(')), "nested more than 32");
  EXPECT_ERROR(build({{"loss", "a"}, {"a", "b + 1"}, {"b", "a"}}), "'b': 'a' is defined by itself");
  EXPECT_ERROR(build({{"loss", 1}, {"y", 2}}), "'y', which is built in");
}

TEST_F(Program, SettingsAreCheckedByNameAndType) {
  Json expltv = program::find("expltv");
  program::set(expltv, "rate=0.5");
  program::set(expltv, "encoder=wide_deep");
  EXPECT_EQ(expltv["training"]["rate"], 0.5);
  EXPECT_EQ(expltv["network"], program::find("expltv-wide-deep")["network"]);
  EXPECT_ERROR(program::set(expltv, "speed=1"), "no setting 'speed'; it has: ");
  EXPECT_ERROR(program::set(expltv, "epochs=2.5"), "positive whole number");
  EXPECT_ERROR(program::find("best"), "one of: auto, ");
  EXPECT_ERROR(program::completed({{"training", {{"rate", "fast"}}}}), "'rate' must be a number");
  EXPECT_ERROR(program::completed({{"training", {{"rate", nullptr}}}}), "cannot remove");
  EXPECT_ERROR(program::completed({{"base", "ziln"}, {"network", {{"hiden", 4}}}}),
               "defines 'hiden', which nothing reads");
  EXPECT_ERROR(program::completed({{"trianing", 1}}), "no section 'trianing'");
}

TEST_F(Program, AFileChangesItsBaseAndIsLimitedInSizeAndDepth) {
  const ScratchFolder folder;
  const std::string path = folder / "p.json";
  write_bytes(path, R"({"base": "ziln", "network": {"hidden": [5]}})");
  EXPECT_EQ(build_preset(path).at("embedding").shape(), Shape({kBatch, 5}));
  write_bytes(path, std::string(30000, '[') + std::string(30000, ']'));
  EXPECT_ERROR(program::find(path), "nested more than 16");
  write_bytes(path, std::string(70000, ' '));
  EXPECT_ERROR(program::find(path), "longer than 65536 bytes");
}

TEST_F(Program, ThePapersLossIsKlPlusFifteenZilnOfItsOwnOutputs) {
  Json definitions = program::find("expltv-paper")["network"];
  definitions["whale_score"] = "mu";
  NamedTensors network = build(definitions);
  const auto values = [&](const char* name) { return evaluate(network.at(name), data); };
  const std::vector<float> p = values("pay_probability"), g = values("whale_given_payer"),
                           mu = values("whale_score"), sigma = values("sigma");
  std::vector<double> losses, means;
  for (std::size_t i = 0; i < data.rows(); ++i) {
    const double y = data.field("y").numbers[i], t = 1 - std::exp(-y / 4), q = p[i] * g[i],
                 s = sigma[i];
    const double kl = (t > 0 ? t * std::log(t / q) : 0) + (1 - t) * std::log((1 - t) / (1 - q));
    const double density = p[i] * std::exp(-std::pow((std::log(y) - mu[i]) / s, 2) / 2) /
                           (y * s * std::sqrt(2 * std::numbers::pi));
    losses.push_back(kl - 15 * std::log(y > 0 ? density : 1 - p[i]));
    means.push_back(p[i] * std::exp(mu[i] + s * s / 2));
  }
  EXPECT_TRUE(close(values("loss"), losses, 1e-5));
  EXPECT_TRUE(close(values("ltv"), means, 1e-5));
}

TEST_F(Program, EachAblationCutsWhatThePaperSays) {
  const auto share_a_head = [&](const std::string& preset, const char* first, const char* second) {
    const NamedTensors network = build_preset(preset);
    const auto count = [](const Tensors& outputs) { return parameters_of(outputs).size(); };
    const Tensor a = network.at(first), b = network.at(second);
    return count({a}) + count({b}) - count({a, b}) > count({network.at("embedding")});
  };
  EXPECT_TRUE(share_a_head("expltv", "whale_score", "pay_probability"));
  EXPECT_FALSE(share_a_head("expltv-sp", "whale_score", "pay_probability"));
  EXPECT_FALSE(share_a_head("expltv-nssb", "whale_score", "pay_probability"));
  EXPECT_TRUE(share_a_head("expltv", "whale_given_payer", "sigma"));
  EXPECT_FALSE(share_a_head("expltv-ne", "whale_given_payer", "sigma"));
}

TEST_F(Program, ADefinitionIsBuiltAnewWhenCalled) {
  const auto count = [&](const char* loss) {
    return parameters_of(
               {build({{"loss", loss}, {"h", "head(x, [])"}, {"x", "mlp(numbers, 2)"}}).at("loss")})
        .size();
  };
  EXPECT_EQ(count("h + h"), 4);
  EXPECT_EQ(count("h() + h()"), 6);
  Json doubling{{"loss", "f0()"}, {"f40", 1}};
  for (int i = 0; i < 40; ++i)
    doubling[message('f', i)] = message('f', i + 1, "() + f", i + 1, "()");
  EXPECT_ERROR(build(doubling), "built anew more than 256 times");
}

TEST_F(Program, EveryPresetBuildsAtItsPapersSizes) {
  for (const std::string& preset : network_presets()) {
    Json paper = program::find(preset);
    if (!program::has_setting(paper, "paper_sizes")) continue;
    program::set(paper, "paper_sizes=1");
    const auto weights = [](const NamedTensors& network) {
      int count = 0;
      for (const Tensor& each : parameters_of({network.at("loss")})) count += each.shape().size();
      return count;
    };
    EXPECT_NE(weights(build(paper["network"])), weights(build_preset(preset))) << preset;
  }
}

TEST_F(Program, EveryPresetWithALossOfOneRowTrainsInOnePassOverATile) {
  for (const std::string& preset : network_presets()) {
    if (preset == "kinematic" || preset == "moe" || preset == "multi-horizon") continue;
    const Tensor loss = mean(build_preset(preset).at("loss"));
    const plan::Plan plan = plan::make_plan(gradients(loss, parameters_of({loss})), {});
    EXPECT_EQ(std::ranges::count_if(plan.phases,
                                    [](const auto& phase) { return !phase.tile_program.empty(); }),
              1)
        << preset;
  }
}

}  // namespace
}  // namespace baleen::test

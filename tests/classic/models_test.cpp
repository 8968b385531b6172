#include <numbers>

#include "baleen/classic.hpp"
#include "support/errors.hpp"
#include "support/samples.hpp"
#include "support/tables.hpp"

namespace baleen::test {
namespace {

const Task kBlindTask{.target = "y", .ignore = {"mean"}};

/// The standardised numbers and the one-hot levels of each row, written out.
std::vector<std::vector<double>> design(const Schema& schema, const Encoder& encoder,
                                        const Table& table) {
  const Inputs inputs = schema.read(table);
  std::vector<std::vector<double>> rows(table.rows(), std::vector<double>(encoder.width() + 1, 1));
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (std::size_t k = 0, place = 0; k < encoder.scales.size(); ++k) {
      rows[i][place++] = encoder.scales[k].encode(inputs.numbers[k][i], encoder.clip);
      if (encoder.scales[k].marks_missing)
        rows[i][place++] = std::isnan(inputs.numbers[k][i]) ? 1 : 0;
    }
    for (int id = 0; id < schema.id_counts()[0]; ++id)
      rows[i].push_back(inputs.ids[0][i] == id ? 1 : 0);
  }
  return rows;
}

TEST(Linear, RecoversAnExactLine) {
  Table table = Table()
                    .add_numbers("x", {1, 2, 3, 5, 8})
                    .add_numbers("twin", {2, 4, 6, 10, 16})
                    .add_numbers("z", {0, 1, 0, 1, 1});
  table.add_numbers("y", generated(5, [&](int i) {
                      return 7 + 3 * table["x"].numbers()[i] - 2 * table["z"].numbers()[i];
                    }));
  EXPECT_TRUE(close(learn(table, {.target = "y"}, LinearOptions{.l2 = 0}).predict(table),
                    table["y"].numbers(), 1e-6));
}

// Dobson (1990), An Introduction to Generalized Linear Models, page 93: the fitted counts of a
// table under independence are its margins' products.
TEST(Linear, PoissonRegressionFitsAPublishedTable) {
  Table table = Table().add_numbers("y", {18, 17, 15, 20, 10, 20, 25, 13, 12});
  table.add_categories("outcome", {"1", "2", "3", "1", "2", "3", "1", "2", "3"});
  table.add_categories("treatment", {"1", "1", "1", "2", "2", "2", "3", "3", "3"});
  EXPECT_TRUE(
      close(learn(table, {.target = "y"}, LinearOptions{Regression::kPoisson, 0}).predict(table),
            generated(9, [](int i) { return std::array{63, 40, 47}[i % 3] / 3.0; }), 1e-6));
}

void expect_no_gradient(int levels) {
  Table table = mixed_table(9000, 1, levels);
  table.add_numbers("w", generated(9000, [](int i) { return 1 + i % 4; }));
  Task task = kBlindTask;
  task.weight = "w";
  for (const Regression family :
       {Regression::kRidge, Regression::kLogistic, Regression::kPoisson}) {
    const auto linear = learn(table, task, LinearOptions{family, 30});
    const auto rows = design(linear.schema, linear.model.encoder, table);
    const std::vector<double> means = linear.predict(table);
    for (std::size_t k = 0; k < rows[0].size(); ++k) {
      double gradient =
          std::cmp_equal(k, linear.model.encoder.width()) ? 0 : 30 * linear.model.coefficients[k];
      for (std::size_t i = 0; i < rows.size(); ++i) {
        const double y = table["y"].numbers()[i];
        gradient += table["w"].numbers()[i] * rows[i][k] *
                    (means[i] - (family != Regression::kLogistic ? y
                                 : y > 0                         ? 1
                                                                 : 0));
      }
      EXPECT_NEAR(gradient, 0, 0.02) << k;
    }
    task.threads = 3;
    EXPECT_TRUE(learn(table, task, LinearOptions{family, 30}).predict(table) == means);
  }
}

TEST(Linear, ThePenalisedGradientVanishesForEveryFamily) { expect_no_gradient(6); }

TEST(Linear, ItAlsoVanishesWhereAHessianServesSeveralSteps) { expect_no_gradient(400); }

TEST(Linear, SeparableClassesAndBadTablesEndWell) {
  const Table table = Table()
                          .add_numbers("x", {1, 2, 3, 4})
                          .add_numbers("y", {0, 0, 1, 1})
                          .add_numbers("z", {-1, 0, 0, 0});
  EXPECT_TRUE(
      close(learn(table, {.target = "y"}, LinearOptions{Regression::kLogistic, 0}).predict(table),
            table["y"].numbers(), 1e-6));
  EXPECT_ERROR(learn(table, {.target = "z"}, LinearOptions{Regression::kPoisson}),
               "negative in row 1");
  EXPECT_ERROR(learn(table, {.target = "x"}, LinearOptions{Regression::kLogistic}),
               "only one class");
  EXPECT_ERROR(learn(mixed_table(20000, 1, 9000), kBlindTask, LinearOptions()),
               "at most 4000 coefficients");
}

TEST(Platt, RecoversTheTrueCurveAndIgnoresNoise) {
  Random random(1);
  const std::vector<double> scores = generated(20000, [&](int) { return random.normal(); });
  const auto labels = generated(20000, [&](int i) {
    return random.uniform() < math::sigmoid(2 * scores[i] - 1) ? 1.0 : 0.0;
  });
  const PlattScale fitted = fit_platt(scores, labels);
  EXPECT_NEAR(fitted.slope, 2, 0.1);
  EXPECT_NEAR(fitted.intercept, -1, 0.06);
  const PlattScale reversed =
      fit_platt(generated(20000, [&](int i) { return -scores[i]; }), labels);
  EXPECT_NEAR(reversed(3), total(labels) / 20000, 1e-4);
  EXPECT_GT(reversed(3), reversed(2));
}

// The problem is convex, so these conditions prove the answer.
TEST(Svm, MeetsTheOptimalityConditionsOfAKernelWrittenOut) {
  const Table table = mixed_table(900, 1);
  for (const SvmKernel kernel : {SvmKernel::kRbf, SvmKernel::kPolynomial}) {
    const SvmOptions options{.kernel = kernel,
                             .cost = 4,
                             .gamma = 0.125,
                             .degree = 3,
                             .balance = false,
                             .cache_megabytes = 0};
    const auto svm = learn(table, kBlindTask, options);
    const classic::Machine& machine = svm.model.machine;
    const auto rows = design(svm.schema, svm.model.encoder, table);
    std::vector<double> coefficients(rows.size());
    for (std::size_t i = 0, k = 0; i < rows.size() && k < machine.coefficients.size(); ++i) {
      if (machine.vectors[k][0] == rows[i][0]) coefficients[i] = machine.coefficients[k++];
    }
    EXPECT_NEAR(total(coefficients), 0, 1e-9);
    const std::vector<double> decisions = svm.predict(table);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      double decision = machine.bias;
      for (std::size_t j = 0; j < rows.size(); ++j) {
        const auto dot = [&](std::size_t p, std::size_t q) {
          return std::inner_product(rows[p].begin(), rows[p].end(), rows[q].begin(), -1.0);
        };
        decision += coefficients[j] * (kernel == SvmKernel::kRbf
                                           ? std::exp(-(dot(i, i) + dot(j, j) - 2 * dot(i, j)) / 8)
                                           : std::pow(dot(i, j) / 8 + 1, 3));
      }
      ASSERT_NEAR(decisions[i], decision, 1e-3);
      const double sign = table["y"].numbers()[i] > 0 ? 1 : -1, alpha = sign * coefficients[i];
      ASSERT_TRUE(alpha >= 0 && alpha <= 4);
      ASSERT_TRUE(alpha == 4 || sign * decision > 1 - 2e-3) << i;
      ASSERT_TRUE(alpha == 0 || sign * decision < 1 + 2e-3) << i;
    }
  }
}

TEST(Svm, TheGridSearchFindsAKernelForRings) {
  const auto rings = [](std::uint64_t seed) {
    Random random(seed);
    Table table =
        Table().add_numbers("u", normals(500, random)).add_numbers("v", normals(500, random));
    return table.add_numbers(
        "y", generated(500, [&](int i) {
          return std::abs(std::hypot(table["u"].numbers()[i], table["v"].numbers()[i]) - 1) < 0.3;
        }));
  };
  const Table past = rings(1), fresh = rings(2);
  const std::vector<double> decisions = learn(past, {.target = "y"}, SvmOptions()).predict(fresh);
  EXPECT_GT(*auc(fresh["y"].numbers(), decisions), 0.99);
  EXPECT_TRUE(learn(past, {.target = "y", .threads = 3}, SvmOptions()).predict(fresh) == decisions);
  EXPECT_EQ(learn(past, {.target = "y"}, SvmOptions{.kernel = SvmKernel::kPolynomial, .cost = 2})
                .model.cost,
            2);
}

TEST(Svm, RefusesWhatItCannotLearn) {
  Table large = Table().add_numbers("x", all_rows(kMostSvmRows + 1));
  large.add_numbers("y", generated(large.rows(), [](int i) { return i % 2; }));
  EXPECT_ERROR(learn(large, {.target = "y"}, SvmOptions()), "at most 100000 rows");
  EXPECT_ERROR(learn(large.take(Rows{0, 2}), {.target = "y"}, SvmOptions()), "only one class");
  EXPECT_ERROR(learn(large.take(all_rows(4)), {.target = "y"}, SvmOptions()),
               "needs 3 rows of each class");
  EXPECT_ERROR(
      learn(mixed_table(300, 1), kBlindTask, SvmOptions{SvmKernel::kPolynomial, 1, 1e9, 10}),
      "does not converge");
}

TEST(Svm, TheBiasIsSteadyWhenEveryPointIsAtItsBound) {
  for (const std::size_t rows : {300, 301, 302, 450}) {
    EXPECT_NEAR(learn(mixed_table(rows, 1), kBlindTask, SvmOptions{.cost = 0.03125, .gamma = 3e-5})
                    .model.machine.bias,
                0, 0.01)
        << rows;
  }
}

}  // namespace
}  // namespace baleen::test

#include "baleen/classic/lifetimes.hpp"

#include <cstdlib>
#include <fstream>

#include "baleen/classic/principal_components.hpp"
#include "support/errors.hpp"
#include "support/samples.hpp"
#include "support/tables.hpp"

namespace baleen::test {
namespace {

// The published estimates for the CDNOW sample (Fader, Hardie and Lee 2005), and its first
// customer.
constexpr BgNbd kBeta{0.243, 4.414, 0.793, 2.426};
constexpr ParetoNbd kPareto{0.553, 10.578, 0.606, 11.669};
constexpr GammaGamma kSpend{6.25, 3.74, 15.44};
constexpr Customer kFirst{2, 30.43, 38.86, 22.35};

TEST(Lifetimes, GiveTheCheckValues) {
  EXPECT_NEAR(chance_alive(kBeta, kFirst), 0.72658, 1e-5);
  EXPECT_NEAR(expected_purchases(kBeta, kFirst, 39), 1.2260, 1e-4);
  EXPECT_NEAR(chance_alive(kPareto, kFirst), 0.86917, 1e-5);
  EXPECT_NEAR(expected_purchases(kPareto, kFirst, 39), 1.4551, 1e-4);
  EXPECT_NEAR(expected_purchases(kPareto, {26, 30.86, 31}, 52), 25.458, 1e-3);
  EXPECT_NEAR(kSpend.expected_spend(kFirst), 24.664, 1e-3);
}

TEST(Lifetimes, StayFiniteForOneTimeBuyersWhalesAndSingularities) {  // T5
  const BgNbd model{0.2, 3, 0.3, 0.4};
  EXPECT_NEAR(expected_purchases(model, {0, 0, 2}, 60), 1.1404961339, 1e-9);
  const Customer whale{2000, 90, 90}, gone{2000, 10, 90};
  // At 21.5 a day, a customer who never left would make 1,290.
  EXPECT_NEAR(expected_purchases(model, whale, 60), 1200, 90);
  EXPECT_NEAR(expected_purchases(kPareto, whale, 60), 1100, 190);
  EXPECT_EQ(expected_purchases(model, gone, 60), 0);
  EXPECT_TRUE(std::isfinite(model.log_likelihood(gone) + kPareto.log_likelihood(gone)));
  EXPECT_NEAR(expected_purchases(BgNbd{1, 3, 1, 2}, kFirst, 39),
              expected_purchases(BgNbd{1, 3, 1 + 1e-7, 2}, kFirst, 39), 1e-6);
  EXPECT_NEAR(expected_purchases(ParetoNbd{1, 3, 1, 2}, kFirst, 39),
              expected_purchases(ParetoNbd{1, 3, 1 + 1e-7, 2}, kFirst, 39), 1e-6);
}

TEST(Lifetimes, ParetoOddsMatchTheirIntegral) {
  for (const ParetoNbd& model :
       {kPareto, ParetoNbd{2, 400, 0.3, 0.05}, ParetoNbd{0.1, 0.02, 5, 3000}}) {
    double odds = 0;
    for (int i = 0; i < 100000; ++i) {
      const double time = 1 + 9 * (i + 0.5) / 1e5;
      odds += 9e-5 * model.s / (model.beta + time) *
              std::pow((model.alpha + 10) / (model.alpha + time), model.r + 3) *
              std::pow((model.beta + 10) / (model.beta + time), model.s);
    }
    EXPECT_NEAR(model.log_odds_gone({3, 1, 10}), std::log(odds), 1e-7);
  }
}

TEST(Lifetimes, FitsFindThePublishedEstimates) {
  const char* folder = std::getenv("BALEEN_DATA");
  if (folder == nullptr) GTEST_SKIP() << "BALEEN_DATA is not set";
  std::ifstream file(message(folder, "/cdnow/sample_summary.csv"));
  std::vector<Customer> customers;
  std::string id;
  char comma = 0;
  std::getline(file, id);
  for (Customer c; std::getline(file, id, ',') >> c.repeats >> comma >> c.recency >> comma >>
                   c.age >> comma >> c.mean_spend;)
    customers.push_back(c);
  const auto log_likelihood = [&](const auto& model) {
    return total(
        generated(customers.size(), [&](int i) { return model.log_likelihood(customers[i]); }));
  };
  const auto beta = fit_purchases<BgNbd>(customers);
  EXPECT_TRUE(close(std::vector{beta.r, beta.alpha, beta.a, beta.b},
                    std::vector{0.243, 4.414, 0.793, 2.426}, 3e-4));
  EXPECT_NEAR(log_likelihood(kBeta), -9582.43, 0.01);
  const auto pareto = fit_purchases<ParetoNbd>(customers);
  EXPECT_TRUE(close(std::vector{pareto.r, pareto.alpha, pareto.s, pareto.beta},
                    std::vector{0.553, 10.578, 0.606, 11.669}, 2e-3));
  EXPECT_NEAR(log_likelihood(kPareto), -9594.97, 0.01);
  const GammaGamma spend = fit_spend(customers);
  EXPECT_TRUE(close(std::vector{spend.p, spend.q, spend.nu}, std::vector{6.25, 3.74, 15.44}, 1e-3));
  std::erase_if(customers, [](const Customer& c) { return c.repeats == 0; });
  EXPECT_NEAR(log_likelihood(kSpend), -4055.92, 0.01);
}

TEST(Lifetimes, AFitRecoversTheProcessThatMadeTheData) {
  Random random(1);
  const auto exponential = [&](double rate) { return -std::log(1 - random.uniform()) / rate; };
  // r = 1 and s = 1 make both gamma distributions exponential.
  const std::vector<Customer> customers = generated(3000, [&](int) {
    const double rate = exponential(5), life = std::min(50.0, exponential(exponential(20)));
    Customer c{.age = 50};
    for (double time = exponential(rate); time < life; time += exponential(rate))
      ++c.repeats, c.recency = std::floor(time) + 0.5;
    return c;
  });
  const auto found = fit_purchases<ParetoNbd>(customers);
  EXPECT_NEAR(found.r / found.alpha, 0.2, 0.02);
  EXPECT_NEAR(std::pow(found.beta / (found.beta + 30), found.s), 0.4, 0.04);
  EXPECT_ERROR(fit_purchases<BgNbd>({{0, 0, 5}, {1, 2, 5}}), "at least two customers");
}

TEST(Plane, FindsTheTwoLongestAxes) {
  Random random(1);
  std::vector<float> rows;
  std::vector<double> longest;
  for (int i = 0; i < 4000; ++i) {
    const double u = longest.emplace_back(3 * random.normal()), v = 2 * random.normal();
    for (const double x : {0.6 * u + 0.8 * v + 7, random.normal(), 0.8 * u - 0.6 * v})
      rows.push_back(static_cast<float>(x));
  }
  const Plane plane(rows, 3);
  EXPECT_NEAR(plane.shares[0], 9.0 / 14, 0.02);
  EXPECT_NEAR(plane.shares[1], 4.0 / 14, 0.02);
  for (int i = 0; i < 10; ++i)
    EXPECT_NEAR(std::abs(plane.coordinates[0][i]), std::abs(longest[i]), 0.4);
}

}  // namespace
}  // namespace baleen::test

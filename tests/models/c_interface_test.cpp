#include <gmock/gmock.h>

#include "baleen/baleen.h"
#include "baleen/serving.hpp"
#include "support/files.hpp"

namespace baleen::test {
namespace {

std::vector<const char*> listed_for_c(const std::vector<std::string>& names) {
  std::vector<const char*> list(names.size() + 1);
  std::ranges::transform(names, list.begin(), &std::string::c_str);
  return list;
}

class FromC : public testing::Test {
 protected:
  ~FromC() override { baleen_close(model); }

  baleen_model* model = baleen_open((kStored / "expltv.baleen").c_str());
  LiveModel live{kStored / "expltv.baleen"};
  std::array<const char*, 2> ltv{"ltv", nullptr};
};

TEST_F(FromC, ScoresAsCppDoesAcrossASwap) {
  const Json inputs = Json::parse(baleen_inputs(model));
  const Binding binding{inputs["numbers"], inputs["texts"]};
  ASSERT_THAT(binding.texts, testing::ElementsAre("country", "platform"));
  baleen_scorer* scorer = baleen_scorer_new(model, listed_for_c(binding.numbers).data(),
                                            listed_for_c(binding.texts).data(), ltv.data());
  Scorer own(live, binding);
  const std::vector<double> numbers(2 * binding.numbers.size(), 2);
  for (const char* next : {"logistic.baleen", "boost.baleen"}) {
    std::array<double, 2> expected{}, plain{}, padded{};
    own.score(numbers, std::array<std::string_view, 4>{"US", "ios", "DE", ""}, expected);
    EXPECT_EQ(baleen_score(scorer, 2, numbers.data(),
                           std::array<const char*, 4>{"US", "ios", "DE"}.data(), plain.data()),
              0);
    EXPECT_EQ(baleen_score_padded(scorer, 2, numbers.data(), "US\0iosDE\0\0\0", 3, padded.data()),
              0);
    EXPECT_EQ(plain, expected);
    EXPECT_EQ(padded, expected);
    EXPECT_EQ(baleen_swap(model, (kStored / next).c_str()), 0);
    live.swap_in(kStored / next);
  }
  EXPECT_EQ(baleen_score(scorer, 1, nullptr, nullptr, nullptr), -1);
  EXPECT_STREQ(baleen_error(), "a null was given for the numbers");
  baleen_scorer_free(scorer);
}

TEST_F(FromC, ScoresEvents) {
  const std::array<const char*, 3> number_names{"time", "amount"},
      text_names{"country", "platform"};
  const std::array numbers{20000.5, 0.0, 20001.5, 9.99};
  const std::array texts{"US", "ios", "US", "ios"};
  const baleen_rows events{2, number_names.data(), numbers.data(), text_names.data(), texts.data()};
  Table table;
  table.add_numbers("time", {20000.5, 20001.5}).add_numbers("amount", {0, 9.99});
  table.add_categories("country", {"US", "US"}).add_categories("platform", {"ios", "ios"});
  baleen_event_scorer* scorer = baleen_event_scorer_new(model, ltv.data());
  double score = 0;
  EXPECT_EQ(baleen_score_events(scorer, &events, 20010 * kDay, nullptr, &score), 0)
      << baleen_error();
  EXPECT_EQ(score, EventScorer(live)(table, 20010 * kDay)[0]);
  baleen_event_scorer_free(scorer);
}

TEST_F(FromC, FailuresSayWhy) {
  EXPECT_EQ(baleen_open("none"), nullptr);
  EXPECT_THAT(baleen_error(), testing::HasSubstr("No such file"));
  EXPECT_EQ(baleen_swap(model, (kStored / "log.csv").c_str()), -1);
  EXPECT_THAT(baleen_error(), testing::HasSubstr("not a Baleen model"));
  EXPECT_EQ(baleen_scorer_new(model, nullptr, nullptr, ltv.data()), nullptr);
  EXPECT_THAT(baleen_error(), testing::HasSubstr("not among the inputs"));
}

}  // namespace
}  // namespace baleen::test

#include <rapidcheck.h>

#include <cstring>

#include "baleen/data/events/user_table.hpp"
#include "baleen/data/synthetic_log.hpp"
#include "support/errors.hpp"
#include "support/samples.hpp"
#include "support/tables.hpp"

namespace baleen::test {
namespace {

using testing::ElementsAre;

constexpr double kOneSecond = 1.0 / 86400;

struct Entry {
  std::string user;
  double day;
  double amount;
  std::string text{};
  double number = kMissing;
};

Table log_of(const std::vector<Entry>& entries) {
  const auto column = [&](auto member) {
    return generated(entries.size(), [&](int i) { return entries[i].*member; });
  };
  Table log;
  log.add_categories("user", column(&Entry::user)).add_numbers("amount", column(&Entry::amount));
  log.add_numbers("time", generated(entries.size(), [&](int i) { return 20000 + entries[i].day; }));
  return log.add_categories("text", column(&Entry::text))
      .add_numbers("number", column(&Entry::number));
}

std::vector<double> values(const UserTable& users, const std::string& name) {
  return {users.table[name].numbers().begin(), users.table[name].numbers().end()};
}

/// Whether all columns but the label have the same bits.
bool have_same_features(const Table& a, const Table& b) {
  return std::ranges::equal(a.columns(), b.columns(), [](const Column& x, const Column& y) {
    if (x.name() != y.name() || x.size() != y.size()) return false;
    if (!x.is_numeric())
      return x.levels() == y.levels() && std::ranges::equal(x.codes(), y.codes());
    return x.name() == "ltv" ||
           std::memcmp(x.numbers().data(), y.numbers().data(), x.numbers().size_bytes()) == 0;
  });
}

class Events : public testing::Test {
 protected:
  UserTable build(const std::vector<Entry>& entries) const {
    return build_features(log_of(entries), recipe, options);
  }

  Recipe recipe{.user = "user",
                .time = "time",
                .amount = "amount",
                .observe = 7 * kDay,
                .horizon = 23 * kDay};
  LogOptions options{.end = 20100 * kDay};
};

TEST_F(Events, WindowsAreHalfOpenAndAYoungUserIsNoZero) {  // T11
  const std::vector<Entry> entries{{"a", 0.5, 1},  {"a", 7.5 - kOneSecond, 2},
                                   {"a", 7.5, 4},  {"a", 30.5, 8},
                                   {"b", 18.5, 0}, {"c", 27, 5}};
  options.end = {};
  UserTable users = build(entries);
  EXPECT_THAT(values(users, "spend"), ElementsAre(3));
  EXPECT_THAT(values(users, "ltv"), ElementsAre(4));
  EXPECT_EQ(users.ledger.immature_users, 2);
  options.keep_immature = true;
  users = build(entries);
  EXPECT_THAT(values(users, "ltv"), ElementsAre(4, testing::IsNan(), testing::IsNan()));
  EXPECT_THAT(generated(3, [&](int row) { return users.is_young(row); }),
              ElementsAre(false, false, true));
  EXPECT_ERROR(duration("7"), "is no duration");
  EXPECT_ERROR(duration("3M"), "is no duration");
  EXPECT_EQ(duration("1.5w"), duration("252h"));
}

TEST_F(Events, RefundsFollowANamedPolicyAndAreReported) {  // T6
  const std::vector<Entry> entries{{"A", 0, 0}, {"A", 1, 20}, {"A", 9, -20},
                                   {"B", 0, 0}, {"B", 8, 5},  {"B", 10, -8}};
  EXPECT_THAT(values(build(entries), "ltv"), ElementsAre(-20, -3));
  EXPECT_EQ(build(entries).ledger.refunds.money, -28);
  recipe.refunds = Refunds::kGross;
  EXPECT_THAT(values(build(entries), "ltv"), ElementsAre(0, 5));
  EXPECT_EQ(build(entries).ledger.fates[Ledger::kIgnoredRefund].rows, 2);
  recipe.refunds = Refunds::kFloored;
  EXPECT_THAT(values(build(entries), "ltv"), ElementsAre(0, 0));
  EXPECT_EQ(build(entries).ledger.floored.money, 23);
}

TEST_F(Events, LabelsAreSpendPayingOrPurchasesWithoutRoundingDust) {
  const std::vector<Entry> entries{{"a", 0, 0},     {"a", 8, 0.1}, {"a", 9, 0.2},
                                   {"a", 10, -0.3}, {"b", 0, 0},   {"b", 8, 9, "", 4}};
  EXPECT_THAT(values(build(entries), "ltv"), ElementsAre(0, 9));
  recipe.refunded = "number";
  EXPECT_THAT(values(build(entries), "ltv"), ElementsAre(0, 5));
  recipe.label = Label::kPays;
  EXPECT_THAT(values(build(entries), "ltv"), ElementsAre(0, 1));
  recipe.label = Label::kPurchases;
  EXPECT_THAT(values(build(entries), "ltv"), ElementsAre(2, 1));
}

TEST_F(Events, AnOrderCountsOnceButItsRefundAndItsNeighboursCount) {  // T12
  recipe.order_id = "text";
  const UserTable users = build({{"a", 1, 4.99, "o7"},
                                 {"a", 2, 0.99, "o8"},
                                 {"a", 2, 0.99, "o9"},
                                 {"a", 8, 4.99, "o7"},
                                 {"a", 9, -4.99, "o7"}});
  EXPECT_THAT(values(users, "spend"), ElementsAre(6.97));
  EXPECT_THAT(values(users, "ltv"), ElementsAre(-4.99));
  EXPECT_EQ(users.ledger.fates[Ledger::kDuplicate].rows, 1);
  EXPECT_ERROR(build({{"a", 1, 3, "o1"}, {"a", 1, 12, "o1"}}), "if they are lines of one order");
}

TEST_F(Events, MinorUnitsFollowTheCurrencyAndMixingNeedsRates) {  // T13
  recipe.currency = "text";
  recipe.minor_units = true;
  const std::vector<Entry> entries{
      {"a", 0, 500, "usd"}, {"b", 0, 500, "JPY"}, {"c", 0, 500, "kwd"}, {"c", 1, 0, ""}};
  EXPECT_ERROR(build(entries), "no rate for: jpy, kwd, usd");
  recipe = build({entries[0]}).recipe;
  EXPECT_ERROR(build({entries[1]}), "no rate for: jpy");
  recipe.rates = {{"USD", 1}, {"jpy", 1}, {"kwd", 2}};
  EXPECT_THAT(values(build(entries), "spend"), ElementsAre(5, 500, 1));
}

TEST_F(Events, InstallsMakeUsersWithoutEventsAndTheLedgerAddsUp) {
  const Table installs = Table()
                             .add_categories("user", {"b", "a", "a"})
                             .add_numbers("since", {20000, 20050, 20001})
                             .add_categories("land", {"JP", "XX", "DE"});
  options.installs = &installs;
  recipe.install = "since";
  recipe.attributes = {"land"};
  recipe.filters = {{"text", {"FAILED"}, true}};
  const UserTable users = build({{"a", 0, 1},
                                 {"a", 2, 2},
                                 {"a", 9, 4},
                                 {"a", 31, 8},
                                 {"z", 2, 16},
                                 {"", 2, 32},
                                 {"a", kMissing, 64},
                                 {"a", 2, 128, "failed"}});
  EXPECT_THAT(users.table["land"].levels(), ElementsAre("DE", "JP"));
  EXPECT_THAT(values(users, "ltv"), ElementsAre(4, 0));
  EXPECT_THAT(generated(Ledger::kFates, [&](int fate) { return users.ledger.fates[fate].money; }),
              ElementsAre(2, 4, 128, 32, 64, 16, 0, 0, 0, 1, 0, 0, 0, 8));
  EXPECT_EQ(users.ledger.read().rows, 8);
}

TEST_F(Events, ACutoffGivesRecencyFrequencyAndMoney) {
  recipe.observe = 0;
  recipe.cutoff = 20050 * kDay;
  const UserTable users = build({{"a", 10, 3},
                                 {"a", 10, 7},
                                 {"a", 25, 20},
                                 {"a", 30, -5},
                                 {"a", 45, 6},
                                 {"a", 48, 0},
                                 {"a", 50, 9},
                                 {"late", 50, 1}});
  const std::vector<std::pair<const char*, double>> expected{{"age", 40},
                                                             {"recency", 2},
                                                             {"purchase_recency", 5},
                                                             {"first_purchase_age", 40},
                                                             {"purchases", 4},
                                                             {"purchase_days", 3},
                                                             {"active_days", 5},
                                                             {"spend", 31},
                                                             {"refunds", 5},
                                                             {"spend_last_7d", 6},
                                                             {"spend_last_30d", 21},
                                                             {"day_spend_mean", 12},
                                                             {"purchase_mean", 9},
                                                             {"repeat_spend_mean", 13},
                                                             {"day_spend_largest", 20},
                                                             {"purchase_amount_s2", 20},
                                                             {"purchase_age_s2", 25},
                                                             {"ltv", 9}};
  for (const auto& [name, value] : expected)
    EXPECT_THAT(values(users, name), ElementsAre(value)) << name;
}

TEST_F(Events, SessionsGiveGapsMomentsTrendsAndDailySeries) {
  recipe.event = "text";
  recipe.numbers = {"number"};
  constexpr double kQuarter = 1.0 / 96;
  const UserTable users = build({{"a", 0, 0, "login"},
                                 {"a", kQuarter, 0, "round", 1},
                                 {"a", 1, 0, "login"},
                                 {"a", 1 + kQuarter, 0, "round", 2},
                                 {"a", 1 + 2 * kQuarter, 5, "round", 3},
                                 {"a", 5, 0, "login"}});
  // The sessions start on days 0, 1 and 5, and their numbers add up to 1, 5 and 0.
  const std::vector<std::pair<const char*, double>> expected{
      {"sessions", 3},
      {"playtime", 3 * kQuarter},
      {"session_gap_last", 4 - 2 * kQuarter},
      {"event_login_count", 3},
      {"event_login_gap_mean", 2.5},
      {"event_login_gap_deviation", 1.5},
      {"event_round_per_session_mean", 1},
      {"number_per_session_deviation", std::sqrt(14.0 / 3)},
      {"number_per_session_trend", -7.0 / 14},
      {"number_last", 3},
      {"event_login_per_session_trend", 0},
      {"spend_d2", 5},
      {"number_d2", 5},
      {"active_d3", 0},
      {"active_d6", 1}};
  for (const auto& [name, value] : expected)
    EXPECT_NEAR(values(users, name)[0], value, 1e-9) << name;
  EXPECT_THAT(values(build({{"a", 0, 0, "login"}}), "session_gap_mean"),
              ElementsAre(testing::IsNan()));
}

TEST_F(Events, TimesAreReadInAnyEpochUnitOrRefused) {  // T10
  const auto time_of = [](double value) {
    return TimeReader(Column::of_numbers("t", {value}), TimeUnit::kAuto).has(0);
  };
  for (const double value :
       {20513.0, 46082.0, 20260301.0, 1772323200.0, 1772323200e3, 1772323200e6, 1772323200e9}) {
    const Column column = Column::of_numbers("t", {value});
    EXPECT_EQ(time_text(TimeReader(column, TimeUnit::kAuto)[0]), "2026-03-01") << value;
  }
  EXPECT_ERROR(time_of(500000), "name the unit");
  EXPECT_ERROR(TimeReader(Column::of_numbers("t", {0, 1772323200}), TimeUnit::kAuto),
               "no range of dates in any one unit");
}

TEST_F(Events, ALogOfDatesEndsWithItsLastDayAndAStrayFutureIsRefused) {
  options.end = {};
  std::vector<Entry> entries =
      generated(3000, [](int i) { return Entry{message(i % 10), 1.0 * (i % 30), 1}; });
  EXPECT_EQ(build(entries).end, 20030 * kDay);
  entries.push_back({"x", 9000, 0});
  EXPECT_ERROR(build(entries), "only 1 of the log's rows lie after");
  entries.resize(20);
  EXPECT_ERROR(build(entries), "no user's horizon of 23d has ended");
}

TEST_F(Events, NoLaterEventAndNoOrderOfTheRowsChangesAFeature) {  // T10, T11
  recipe.event = "text";
  recipe.numbers = recipe.attributes = {"number"};
  EXPECT_TRUE(rc::check([&](std::uint64_t seed, bool by_cutoff) {
    Random random(seed);
    Recipe own = recipe;
    if (by_cutoff) own.observe = 0, own.cutoff = 20007 * kDay;
    // Coarse values make many ties.
    const auto draw = [&](double first_day) {
      return Entry{message(random.below(4)), first_day + static_cast<double>(random.below(14)) / 2,
                   0.1 * static_cast<double>(random.below(6)) - 0.1,
                   message('t', random.below(first_day > 0 ? 12 : 3)),
                   random.below(3) == 0 ? kMissing : 0.1 * static_cast<double>(random.below(4))};
    };
    std::vector<Entry> observed = generated(40, [&](int) { return draw(0); });
    for (int user = 0; user < 4; ++user) observed.push_back({message(user), 0, 0});
    const auto features_with = [&](std::size_t later, int threads) {
      std::vector<Entry> entries = observed;
      for (std::size_t i = 0; i < later; ++i) entries.push_back(draw(7));
      random.shuffle(entries);
      return build_features(log_of(entries), own, {.keep_immature = true, .threads = threads})
          .table;
    };
    RC_ASSERT(have_same_features(features_with(0, 1), features_with(random.below(200), 3)));
  }));
}

TEST_F(Events, UsersAndRowsOutsideTheLogsPeriodAreLeftOut) {
  recipe.install = "number";
  std::vector<Entry> entries =
      generated(300, [](int i) { return Entry{"new", 0.001 * i, 1, "", 20000}; });
  entries.push_back({"old", 0.5, 9, "", 19980});
  EXPECT_THAT(build(entries).table["user"].levels(), ElementsAre("new"));
  options = {.start = 19900 * kDay, .end = 20000 * kDay + kHour, .keep_immature = true};
  entries.push_back({"future", 3, 9, "", 20003});
  EXPECT_THAT(values(build(entries), "spend"), ElementsAre(42, 0));
}

TEST_F(Events, APlaceholderIsNoIdAndADateIsNotBeforeThatDaysInstall) {
  recipe.order_id = "text";
  recipe.install = "number";
  const UserTable users = build(
      {{"a", 0, 1, "(not set)", 20000.4}, {"a", 7, 1, "(not set)", 20000.4}, {"NULL", 0, 500}});
  EXPECT_THAT(values(users, "spend"), ElementsAre(1));
  EXPECT_THAT(values(users, "ltv"), ElementsAre(1));
  const Table installs = Table().add_categories("user", {"7.0"}).add_numbers("number", {20000});
  options.installs = &installs;
  EXPECT_ERROR(build({{"7", 0, 1}}),
               "no user of the log is among the installs, whose ids look like '7.0'");
}

TEST(EarlierHorizons, HaveTheLabelsOfRecipesThatEndThere) {
  Simulation game = simulate({.users = 1500, .seed = 3, .refund_share = 0.3});
  const LogOptions cut{.end = build_features(game.log, game.recipe).end - 65 * kDay,
                       .keep_immature = true};
  for (const Refunds refunds : {Refunds::kSigned, Refunds::kFloored}) {
    Recipe several = game.recipe;
    several.refunds = refunds;
    Recipe one = several;
    several.earlier_horizons = {7 * kDay, 30 * kDay};
    const UserTable users = build_features(game.log, several, cut);
    for (const auto& [days, name] : {std::pair{7, "ltv_by_7d"}, {30, "ltv_by_30d"}, {60, "ltv"}}) {
      one.horizon = days * kDay;
      EXPECT_THAT(values(users, name),
                  testing::Pointwise(testing::NanSensitiveDoubleEq(),
                                     values(build_features(game.log, one, cut), "ltv")));
    }
    const std::size_t rows = build_features(game.log, several, {.end = cut.end}).table.rows();
    EXPECT_EQ(rows, labelled_rows(users.table["ltv_by_7d"]).size());
    EXPECT_GT(rows, labelled_rows(users.table["ltv_by_30d"]).size());
  }
}

TEST(Simulation, IsShapedLikeThePapersGamesAndItsTruthIsTheMean) {
  const Simulation game = simulate({.users = 30000, .seed = 1, .refund_share = 0.05});
  const UserTable users = build_features(game.log, game.recipe);
  ASSERT_EQ(users.table.rows(), 30000);
  std::vector<double> labels = values(users, "ltv");
  EXPECT_NEAR(users.ledger.read().money,
              total(generated(game.log.rows(),
                              [&](int i) {
                                return std::isnan(game.log["amount"].numbers()[i])
                                           ? 0
                                           : game.log["amount"].numbers()[i];
                              })),
              1e-4);
  EXPECT_NEAR(total(labels) / total(game.truth["expected_ltv"].numbers()), 1, 0.03);
  std::ranges::sort(labels, std::greater());
  EXPECT_NEAR(std::ranges::count_if(labels, [](double y) { return y > 0; }) / 30000.0, 0.08, 0.03);
  EXPECT_GT(total(std::span(labels).first(210)) / total(labels), 0.5);
  EXPECT_LT(labels.back(), 0);
  Rows order = all_rows(game.log.rows());
  Random().shuffle(order);
  EXPECT_TRUE(have_same_features(
      build_features(game.log.take(order), game.recipe, {.threads = 3}).table, users.table));
}

}  // namespace
}  // namespace baleen::test

// Trains a preset on a synthetic table and scores it, for sweep.py; or writes that table.
//
// usage: sweep ROWS NUMBERS LEVELS (FILE.csv | PRESET [SETTING...])

#include <fstream>
#include <iostream>

#include "baleen/models/train.hpp"
#include "players.hpp"

namespace baleen::bench {
namespace {

/// `players`, with seven of its numbers as a daily series, a category and a purchase history.
Table users(std::size_t rows, int numbers, int levels) {
  constexpr int kDays = 7, kHistory = 4;
  const Table plain = players(rows, numbers - kHistory, 1);
  Table table;
  for (int i = 0; const Column& column : plain.columns()) {
    const int day = ++i - (numbers - kHistory) / 2;
    table.add_numbers(day >= 1 && day <= kDays ? message("play_d", day) : column.name(),
                      column.numbers());
  }
  Random random(2);
  Column group = Column::of_categories("group");
  std::vector<double> purchases, age, recency, amount;
  for (const double played : table["play_d1"].numbers()) {
    group.append(message('g', random.below(levels)));
    purchases.push_back(1 + played);
    age.push_back(static_cast<double>(30 + random.below(300)));
    recency.push_back(played > 0 ? std::floor(age.back() * random.uniform()) : age.back());
    amount.push_back(played > 0 ? std::ceil(10 * std::exp(random.normal())) : 0);
  }
  table.add(group).add_numbers("purchase_days", purchases).add_numbers("first_purchase_age", age);
  return table.add_numbers("purchase_recency", recency).add_numbers("repeat_spend_mean", amount);
}

void write_csv(const Table& table, const std::string& path) {
  std::ofstream file(path);
  const auto write_line = [&](const auto& text_of) {
    for (const Column& column : table.columns())
      file << text_of(column) << (&column == &table.columns().back() ? '\n' : ',');
  };
  write_line([](const Column& column) { return column.name(); });
  for (std::size_t row = 0; row < table.rows(); ++row)
    write_line([&](const Column& column) { return column.text(row); });
}

}  // namespace
}  // namespace baleen::bench

int main(int count, char** words) try {
  using namespace baleen;
  require(count >= 5, "usage: sweep ROWS NUMBERS LEVELS (FILE.csv | PRESET [SETTING...])");
  const Table table = bench::users(std::stoul(words[1]), std::stoi(words[2]), std::stoi(words[3]));
  const std::string name = words[4];
  if (name.ends_with(".csv")) return bench::write_csv(table, name), 0;
  const Stopwatch watch;
  const Model model =
      train(table, {.target = "y", .model = name, .settings = {words + 5, words + count}});
  const double trained = watch.seconds();
  model.predict(table);
  std::cout << trained << ' ' << watch.seconds() - trained << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

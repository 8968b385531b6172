#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "baleen/core/radix_sort.hpp"
#include "baleen/data/events/recipe.hpp"
#include "baleen/data/table.hpp"

namespace baleen::events {

/// A column as categories, converted only if it must be.
class Texts {
 public:
  Texts() = default;
  Texts(const Table& table, const std::string& name) {
    if (name.empty()) return;
    column_ = &table[name];
    if (column_->is_numeric())
      column_ = (converted_ = std::make_shared<Column>(column_->as_categories())).get();
  }

  bool exists() const { return column_ != nullptr; }
  const Column* operator->() const { return column_; }
  const Column& operator*() const { return *column_; }
  const std::string& operator[](std::size_t row) const {
    return column_->levels()[column_->codes()[row]];
  }

 private:
  const Column* column_ = nullptr;
  std::shared_ptr<Column> converted_;
};

/// Exports write these where there is no id. Taken as one, they would merge all guests into a
/// whale.
inline bool is_no_id(std::string_view id) {
  constexpr std::array<std::string_view, 9> kPlaceholders{
      "",    "NULL",      "null",
      "\\N", "None",      "NaN",
      "nan", "(not set)", "00000000-0000-0000-0000-000000000000"};
  return std::ranges::contains(kPlaceholders, id);
}

/// The places of `texts` in the order of their bytes.
inline Rows text_order(const std::vector<std::string>& texts) {
  using Keyed = std::pair<std::uint64_t, Row>;
  std::vector<Keyed> keyed(texts.size()), scratch;
  // Ids often share a long start, which tells nothing.
  std::size_t shared = texts.empty() ? 0 : std::ranges::max(texts, {}, &std::string::size).size();
  const auto sample =
      std::ranges::find_if(texts, [](const std::string& text) { return !text.empty(); });
  for (const std::string& text : texts) {
    if (!text.empty())
      shared =
          std::min<std::size_t>(shared, std::ranges::mismatch(text, *sample).in1 - text.begin());
  }
  for (Row i = 0; i < texts.size(); ++i) {
    keyed[i].second = i;
    for (std::size_t at = shared; at < shared + 8; ++at)
      keyed[i].first = keyed[i].first << 8U |
                       (at < texts[i].size() ? static_cast<unsigned char>(texts[i][at]) : 0U);
  }
  radix_sort(keyed, scratch, [](const Keyed& each) { return each.first; });
  Rows order(keyed.size());
  std::ranges::transform(keyed, order.begin(), &Keyed::second);
  for (std::size_t first = 0, end = 0; first < keyed.size(); first = end) {
    while (end < keyed.size() && keyed[end].first == keyed[first].first) ++end;
    std::sort(&order[first], order.data() + end, [&](Row a, Row b) { return texts[a] < texts[b]; });
  }
  return order;
}

/// The users, numbered in the order of their ids so that the order of a log's rows cannot matter.
/// They are those of the installs if there are any, else those of the log.
class Population {
 public:
  static constexpr Row kNobody = kNoRow;
  static constexpr Row kStranger = kNobody - 1;

  Population(const Table& log, const Table* installs, const Recipe& recipe)
      : in_log_(log, recipe.user),
        listed_(installs == nullptr ? in_log_ : Texts(*installs, recipe.user)) {
    const std::vector<std::string>& ids = listed_->levels();
    order_ = text_order(ids);
    std::erase_if(order_, [&](Row code) { return is_no_id(ids[code]); });
    user_of_code_.assign(ids.size(), kNobody);
    for (Row user = 0; user < order_.size(); ++user) user_of_code_[order_[user]] = user;
    if (installs != nullptr) read_installs(*installs, recipe);
  }

  std::size_t size() const { return order_.size(); }
  const std::string& id(Row user) const { return listed_->levels()[order_[user]]; }
  /// A user, or kNobody for a row without an id, or kStranger.
  Row user_in_row(std::size_t row) const { return user_of_code_[in_log_->codes()[row]]; }

  /// For each user, the earliest of their rows in the installs, and its time; or both empty.
  Rows install_rows;
  std::vector<Micros> install_times;

 private:
  void read_installs(const Table& installs, const Recipe& recipe) {
    require(!recipe.install.empty(),
            "a table of installs needs the column of install times to be named");
    const TimeReader times(installs[recipe.install], recipe.time_unit);
    install_rows.resize(size());
    install_times.assign(size(), std::numeric_limits<Micros>::max());
    for (Row row = 0; row < installs.rows(); ++row) {
      const Row user = user_of_code_[listed_->codes()[row]];
      require(user != kNobody && times[row] != kNoTime, "row ", row + 1, " of the installs has no ",
              user == kNobody ? "user" : "install time");
      if (times[row] < install_times[user])
        install_times[user] = times[row], install_rows[user] = row;
    }
    Rows of_log_codes;
    for (const std::string& id : in_log_->levels()) {
      const std::int32_t code = listed_->find(id);
      of_log_codes.push_back(is_no_id(id) ? kNobody : code < 0 ? kStranger : user_of_code_[code]);
    }
    user_of_code_ = std::move(of_log_codes);
  }

  Texts in_log_;
  Texts listed_;
  /// Each user's code in `listed_`.
  Rows order_;
  Rows user_of_code_;
};

}  // namespace baleen::events

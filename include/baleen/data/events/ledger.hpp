#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace baleen {

/// Where each row of a log went. The rows and money of all fates add up to those that were read.
struct Ledger {
  enum Fate {
    kObserved,
    kInHorizon,
    kFiltered,
    kNoUser,
    kUndated,
    kUnknownUser,
    kLateUser,
    kEarlyUser,
    kAfterEnd,
    kBeforeInstall,
    kDuplicate,
    kIgnoredRefund,
    kImmature,
    kAfterHorizon,
    kFates,
  };

  static constexpr std::array<std::string_view, kFates> kNames{
      "kept: observed",
      "kept: in the horizon",
      "left out: filtered",
      "left out: no user",
      "left out: no time",
      "left out: user not in the installs",
      "left out: user new after the cutoff",
      "left out: user older than the log",
      "left out: after the end",
      "left out: before the install",
      "left out: duplicate order",
      "left out: refund, under the gross policy",
      "left out: user's horizon has not ended",
      "left out: after the horizon"};

  struct Entry {
    std::size_t rows = 0;
    double money = 0;

    void add(double amount) { ++rows, money += amount; }
    void add(const Entry& other) { rows += other.rows, money += other.money; }
  };

  std::array<Entry, kFates> fates{};
  /// Among the rows that were kept.
  Entry refunds;
  /// What the column of refunded amounts took off the labels.
  Entry refunded_later;
  /// The users whose label was raised to 0, and by how much.
  Entry floored;
  /// The users whose horizon ends after the data does.
  std::size_t immature_users = 0;
  /// The users who started before the log does, so that their observation is not in it.
  std::size_t early_users = 0;

  Entry read() const {
    Entry total;
    for (const Entry& entry : fates) total.add(entry);
    return total;
  }

  void add(const Ledger& other) {
    for (std::size_t i = 0; i < fates.size(); ++i) fates[i].add(other.fates[i]);
    refunds.add(other.refunds);
    refunded_later.add(other.refunded_later);
    floored.add(other.floored);
    immature_users += other.immature_users;
    early_users += other.early_users;
  }
};

}  // namespace baleen

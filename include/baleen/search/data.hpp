#pragma once

// The three parts of a search's table.

#include <algorithm>
#include <string>
#include <utility>

#include "baleen/core/checksum.hpp"
#include "baleen/models/training/setup.hpp"
#include "baleen/search/profile.hpp"
#include "baleen/search/trial.hpp"

namespace baleen::search {

/// Holds out one of every `parts` users, taken in the order of their value, so that the luck of the
/// split hardly moves a total.
inline Split even_split(const Grouping& users, Values labels, std::size_t parts, Random random) {
  std::vector<double> values(users.count);
  for (Row row = 0; row < labels.size(); ++row) values[users.of_row[row]] += labels[row];
  Rows order = all_rows(users.count);
  random.shuffle(order);
  std::ranges::stable_sort(order, {}, [&](Row user) { return -values[user]; });
  require(order.size() >= parts, "a search needs more ", users.noun, " than ", order.size());
  std::vector<bool> is_held_out(users.count);
  for (std::size_t first = 0; first + parts <= order.size(); first += parts)
    is_held_out[order[first + random.below(parts)]] = true;
  Split split;
  for (Row row = 0; row < labels.size(); ++row)
    (is_held_out[users.of_row[row]] ? split.held_out : split.train).push_back(row);
  return split;
}

/// Holds out one of `parts` equal parts: the latest, if there is a time column. An id's rows stay
/// on one side.
inline Split hold_out(const Table& table, const TrainOptions& options, int parts) {
  if (options.time.empty())
    return even_split(Grouping::by(table, options.id), table[options.target].numbers(), parts,
                      Random(options.seed, table.rows()));
  Split split = time_split(table[options.time], 1.0 / parts, options.gap);
  if (!options.id.empty()) keep_groups_apart(split, table[options.id]);
  return split;
}

/// A fifth is sealed for the test, a fifth ranks the candidates, and they train on the rest.
struct Data {
  static constexpr std::size_t kFewestRows = 50;

  /// For `train` on any of the parts.
  TrainOptions options;
  /// The test rows are `held_out`.
  Split sealed{};
  Table training{};
  Table validation{};
  Profile profile{};

  Data(const Table& table, const TrainOptions& given)
      : options(ignoring_row_numbers(table, given)) {
    require(table.rows() >= kFewestRows, "a search needs at least ", kFewestRows,
            " rows, but the table has ", table.rows());
    require(!given.network && !given.loss.slope,
            "a search edits programs, and takes no network or loss of your own");
    require(given.gap == 0 || !given.time.empty(), "a gap needs a time column");
    // Errors here name rows of the whole table; inside a part they would not.
    Labels::of(table, given.target, given.weight, given.exposure);
    sealed = hold_out(table, given, 5);
    const Table open = table.take(sealed.train);
    const Split split = hold_out(open, given, 4);
    training = open.take(split.train);
    validation = open.take(split.held_out);
    const Values labels = validation[given.target].numbers();
    require(std::ranges::max(labels) > std::max(0.0, std::ranges::min(labels)),
            "the validation rows cannot rank candidates: none pays more than another");

    if (!given.time.empty()) options.ignore.push_back(std::exchange(options.time, {}));
    options.gap = 0;
    options.settings = {};
    options.program = {{"base", "boost"}};
    baleen::detail::TrainingSetup setup(training, options);
    setup.choose_features({});
    profile =
        Profile::of(training, setup.model.schema, setup.model.labels, given.target, setup.pool);
    profile.has_exposure = !given.exposure.empty();
  }

  /// Differs if the stored outcomes of one search would not hold in the other.
  std::string fingerprint(const Json& other_choices) const {
    std::uint64_t sum = checksum(
        text_of(Json{other_choices, options.target, options.id, options.weight, options.exposure,
                     options.ignore, options.categorical, options.whale_threshold, options.seed}));
    sum = checksum(validation, checksum(training, checksum(std::span(sealed.held_out), sum)));
    return message(std::hex, sum);
  }
};

}  // namespace baleen::search

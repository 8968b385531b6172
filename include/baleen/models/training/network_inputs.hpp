#pragma once

// What a table offers to networks. Sequences and neighbours cost time and memory, so they are only
// encoded once the networks are built and found to read them.

#include <algorithm>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "baleen/models/training/screening.hpp"
#include "baleen/models/training/setup.hpp"

namespace baleen::detail {

/// Hides the level of a few random rows, so that each category's pooled id has as many training
/// rows as any other. It then stands for an average user, where it would have stayed untrained.
inline void train_pooled_ids(Inputs& inputs, std::span<const Row> rows, int fewest_rows,
                             std::uint64_t seed, const Cluster& cluster) {
  for (std::size_t category = 0; category < inputs.ids.size(); ++category) {
    std::vector<std::int32_t> ids(inputs.ids[category].begin(), inputs.ids[category].end());
    const std::size_t pooled = cluster.count(
        std::ranges::count(rows, CategoryFeature::kPooled, [&](Row row) { return ids[row]; }));
    if (std::cmp_greater_equal(pooled, fewest_rows)) continue;
    Random random(seed, category);
    for (std::size_t left = cluster.share_of(fewest_rows - pooled, rows.size()); left > 0; --left)
      ids[rows[random.below(rows.size())]] = CategoryFeature::kPooled;
    inputs.ids[category] = inputs.hold(std::move(ids));
  }
}

class TrainingFields {
 public:
  explicit TrainingFields(TrainingSetup& setup)
      : setup_(setup), model_(setup.model), settings_(model_.program["features"]) {
    std::tie(fields_.encoder, data_) =
        setup.remembered(message("encoded ", settings_["min_level_rows"], ' ', settings_["clip"]),
                         2 * sizeof(float) * model_.schema.size(), [this] { return encoded(); });
    fields_.days = StepEncoder::of_days(model_.schema, settings_["most_steps"]);
    fields_.purchases = StepEncoder::of_purchases(model_.schema, settings_["most_steps"]);
    add_labels();
    keep_neighbours();
    for (const Part& part : model_.parts) {
      const program::PartRole role = program::role_of(model_.program["parts"][part.name]);
      if (role.gives_embedding) continue;
      fields_.parts.push_back({Part::column(part.name), role.is_chance() ? 1 : model_.labels.unit});
      named_[part.name] = graph::input(Part::column(part.name), 1, false);
    }
  }

  const Dataset& data() const { return data_; }

  /// For a network that trains on `rows`.
  NetworkInputs inputs(const Rows& rows) const {
    constexpr std::size_t kAlwaysKept = 32;
    const std::size_t most =
        std::max(kAlwaysKept, setup_.cluster.count(rows.size()) /
                                  settings_["rows_per_number"].get<std::size_t>());
    const Batch batch(data_);
    std::vector<int> id_counts = model_.schema.id_counts();
    if (id_counts.empty()) id_counts = {1};
    return {.numbers = screened_numbers(data_, batch, setup_.mature(rows), plain_numbers(), most,
                                        setup_.cluster),
            .categories = batch["categories"],
            .id_counts = id_counts,
            .y = batch["y"],
            .labels = model_.labels,
            .nonzero_labels = nonzero_labels_,
            .days = sequence("days", fields_.days),
            .purchases = sequence("purchases", fields_.purchases),
            .neighbours = {batch["numbers"],
                           gather(neighbours_,
                                  graph::input("neighbours", NetworkFields::kNeighbours, true))},
            .named = named_};
  }

  /// Encodes what `outputs` read, and returns the means to do that again.
  NetworkFields complete(const Tensors& outputs) {
    std::set<std::string> read;
    for (const Tensor& x : graph::in_order(outputs)) read.insert(x.node()->name);
    for (const auto& [name, steps] :
         {std::pair{"days", &fields_.days}, {"purchases", &fields_.purchases}}) {
      if (!read.contains(name)) *steps = {};
      steps->fit(*setup_.table, setup_.rows, setup_.pool, setup_.cluster);
    }
    if (!read.contains("neighbours")) fields_.neighbours.values = {};
    fields_.add_others(*setup_.table, setup_.pool, data_, kept_);
    return fields_;
  }

 private:
  std::pair<Encoder, Dataset> encoded() const {
    Inputs inputs = model_.schema.read(*setup_.table);
    train_pooled_ids(inputs, setup_.rows, model_.schema.min_level_rows, setup_.options.seed,
                     setup_.cluster);
    const Encoder encoder = Encoder::fit(model_.schema, inputs, setup_.rows,
                                         {true, settings_["clip"]}, setup_.pool, setup_.cluster);
    return {encoder, encoder.dataset(inputs, setup_.pool)};
  }

  static std::optional<Sequence> sequence(const std::string& name, const StepEncoder& steps) {
    if (steps.steps() == 0) return {};
    const Tensor all = reshape(graph::input(name, steps.width(), false),
                               {kBatch, steps.steps(), steps.channels() + 1});
    return Sequence(slice(all, 0, steps.channels()), column(all, steps.channels()));
  }

  /// The places in "numbers" of the columns that are not left to a sequence.
  Rows plain_numbers() const {
    const program::SequenceKind left = settings_["only_as_sequence"];
    Rows places;
    Row place = 0;
    for (const NumberFeature& feature : model_.schema.numbers) {
      const bool is_left = left != program::SequenceKind::kNone &&
                           (left == program::SequenceKind::kDays ? fields_.days : fields_.purchases)
                               .reads(feature.name);
      for (const Row end = place + (feature.has_gaps ? 2 : 1); place < end; ++place) {
        if (!is_left) places.push_back(place);
      }
    }
    return places.empty() ? Rows{0} : places;
  }

  void add_labels() {
    const Labels& labels = setup_.labels;
    const double unit = model_.labels.unit;
    data_.add_numbers("y", NetworkFields::in_units(labels.values, unit));
    if (!setup_.options.weight.empty())
      data_.add_numbers("weight",
                        NetworkFields::in_units(labels.weights, labels.mean_weight(setup_.rows)));
    for (const Row row : setup_.mature(setup_.rows)) {
      if (labels.values[row] != 0) nonzero_labels_.push_back(labels.values[row] / unit);
    }
    nonzero_labels_ = setup_.cluster.sample(std::move(nonzero_labels_));
    std::ranges::sort(nonzero_labels_);
    if (!setup_.horizons.names.empty()) add_gains(setup_.horizons.gains);
  }

  void add_gains(const std::vector<std::vector<double>>& all) {
    const auto count = static_cast<int>(all.size());
    Floats gains(data_.rows() * count), completed(gains.size());
    std::vector<float> log_odds, means;
    for (int h = 0; h < count; ++h) {
      for (std::size_t row = 0; row < data_.rows(); ++row) {
        completed[row * count + h] = std::isnan(all[h][row]) ? 0 : 1;
        gains[row * count + h] =
            all[h][row] > 0 ? static_cast<float>(all[h][row] / model_.labels.unit) : 0;
      }
      double users = 0, payers = 0, total = 0;
      for (const Row row : setup_.rows) {
        const std::size_t at = std::size_t{row} * count + h;
        users += completed[at], payers += gains[at] > 0 ? 1 : 0, total += gains[at];
      }
      // One made-up payer and one other keep these finite.
      const Cluster& cluster = setup_.cluster;
      users = cluster.sum(users) + 2, payers = cluster.sum(payers) + 1,
      total = cluster.sum(total) + 1;
      log_odds.push_back(static_cast<float>(std::log(payers / (users - payers))));
      means.push_back(static_cast<float>(total / payers));
    }
    data_.add_numbers("y_gains", std::move(gains), count)
        .add_numbers("completed", std::move(completed), count);
    const Batch batch(data_);
    named_ = {{"y_gains", batch["y_gains"]},
              {"completed", batch["completed"]},
              {"horizon_count", count},
              {"gain_log_odds", constant({count}, log_odds)},
              {"gain_means", constant({count}, means)}};
  }

  void keep_neighbours() {
    const Dataset::Field& numbers = data_.field("numbers");
    const Cluster& cluster = setup_.cluster;
    const Rows own =
        drawn_rows(setup_.rows, cluster.share_of(5000, setup_.rows.size()), setup_.options.seed);
    fields_.neighbours.numbers = numbers.width;
    Floats& values = fields_.neighbours.values;
    for (const std::size_t row : own) {
      const float* first = &numbers.numbers[row * numbers.width];
      values.insert(values.end(), first, first + numbers.width);
    }
    values = cluster.joined(std::move(values));
    kept_.assign(cluster.count(own.size()), kNoRow);
    std::ranges::copy(own, kept_.data() + cluster.count_before(own.size()));
    neighbours_ =
        graph::stored(Kind::kConstant, {static_cast<int>(kept_.size()), numbers.width}, values);
  }

  TrainingSetup& setup_;
  const Model& model_;
  const Json& settings_;
  NetworkFields fields_;
  Dataset data_;
  std::vector<double> nonzero_labels_;
  NamedTensors named_;
  /// For each neighbour its row, or kNoRow on another rank.
  Rows kept_;
  Tensor neighbours_;
};

}  // namespace baleen::detail

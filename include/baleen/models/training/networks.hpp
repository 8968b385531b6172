#pragma once

// One network is trained for each fold and stopped on the rows that it did not see, and the model
// is their mean. Those held-out predictions cover every row, so calibrating on them costs no data
// and adds little noise.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "baleen/models/program/definitions.hpp"
#include "baleen/models/training/screening.hpp"
#include "baleen/models/training/setup.hpp"
#include "baleen/nn/fit.hpp"

namespace baleen::detail {

inline FitOptions fit_options(const Json& training, std::size_t rows) {
  const auto optimizer = training["optimizer"].get<std::string>();
  const auto schedule = training["schedule"].get<std::string>();
  require(optimizer == "adamw" || optimizer == "adam" || optimizer == "sgd",
          "the optimizer is adamw, adam or sgd, not '", optimizer, "'");
  require(schedule == "constant" || schedule == "cosine",
          "the schedule is constant or cosine, not '", schedule, "'");
  // A small table gets smaller batches, so that an epoch still takes some steps.
  const int largest_batch = std::max(8, static_cast<int>(rows / 16));
  return {.epochs = training["epochs"],
          .batch_size = std::min(training["batch_size"].get<int>(), largest_batch),
          .optimizer = {.rate = training["rate"],
                        .weight_decay =
                            optimizer == "adamw" ? training["weight_decay"].get<double>() : 0,
                        .clip_norm = training["clip_norm"],
                        .adaptive = optimizer != "sgd"},
          .schedule = schedule == "cosine" ? cosine_decay() : constant_rate(),
          .patience = training["patience"]};
}

/// Hides the level of a few random rows, so that each category's pooled id has as many training
/// rows as any other. It then stands for an average user, where it would have stayed untrained.
inline void train_pooled_ids(Inputs& inputs, std::span<const Row> rows, int fewest_rows,
                             std::uint64_t seed) {
  for (std::size_t category = 0; category < inputs.ids.size(); ++category) {
    std::vector<std::int32_t> ids(inputs.ids[category].begin(), inputs.ids[category].end());
    auto pooled =
        std::ranges::count(rows, CategoryFeature::kPooled, [&](Row row) { return ids[row]; });
    if (pooled >= fewest_rows) continue;
    Random random(seed, category);
    for (; pooled < fewest_rows; ++pooled)
      ids[rows[random.below(rows.size())]] = CategoryFeature::kPooled;
    inputs.ids[category] = inputs.hold(std::move(ids));
  }
}

class NetworkTraining {
 public:
  explicit NetworkTraining(TrainingSetup& setup)
      : setup_(setup),
        options_(setup.options),
        model_(setup.model),
        device_(device_or_cpu(options_.device, options_.threads)) {
    require(options_.exposure.empty(),
            "a network takes no exposure; poisson-tree, poisson and boost do");
    encode();
  }

  void run() {
    std::vector<FitJob> jobs(setup_.splits);
    for (int member = 0; member < setup_.splits; ++member)
      jobs[member] = add_member(member, setup_.split(member));
    for (const FitReport& report : fit_population(jobs, *device_))
      model_.held_out.best_epochs.push_back(report.best_epoch);
    Rows held_out;
    std::vector<double> predictions;
    for (int member = 0; member < setup_.splits; ++member) {
      const Rows& rows = jobs[member].validation.rows;
      const Networks alone{{}, {{{"ltv", networks_.members[member].at("ltv")}}}};
      const std::vector<double> own =
          alone
              .predict(data_, rows, {model_.labels}, std::vector<std::uint8_t>(rows.size()), false,
                       *device_)
              .ltv;
      held_out.insert(held_out.end(), rows.begin(), rows.end());
      predictions.insert(predictions.end(), own.begin(), own.end());
    }
    setup_.calibrate(held_out, predictions, model_.program["calibration"]["match_total"],
                     device_->sorter());
    model_.fitted = std::move(networks_);
  }

 private:
  void encode() {
    Inputs inputs = model_.schema.read(setup_.table);
    train_pooled_ids(inputs, setup_.rows, model_.schema.min_level_rows, options_.seed);
    networks_.encoder = Encoder::fit(model_.schema, inputs, setup_.rows,
                                     {true, model_.program["features"]["clip"]}, setup_.pool);
    data_ = networks_.encoder.dataset(inputs, setup_.pool);
    const auto add = [&](const std::string& name, Values values, double unit) {
      Floats scaled(values.size());
      std::ranges::transform(values, scaled.begin(), [&](double value) { return value / unit; });
      data_.add_numbers(name, std::move(scaled));
    };
    const Labels& labels = setup_.labels;
    add("y", labels.values, model_.labels.unit);
    if (!labels.weights.empty())
      add("weight", labels.weights,
          labels.total_weight(setup_.rows) / static_cast<double>(setup_.rows.size()));
  }

  NamedTensors build_network(int member, const Rows& rows) const {
    constexpr std::size_t kAlwaysKept = 32;
    const std::size_t most =
        std::max(kAlwaysKept,
                 rows.size() / model_.program["features"]["rows_per_number"].get<std::size_t>());
    const Batch batch(data_);
    std::vector<int> id_counts = model_.schema.id_counts();
    if (id_counts.empty()) id_counts = {1};
    const NetworkInputs inputs{screened_numbers(data_, batch, rows, most), batch["categories"],
                               id_counts, batch["y"], model_.labels};
    const WeightSeed seed(options_.seed, member);
    return options_.network ? options_.network(inputs)
                            : program::Definitions(model_.program["network"], inputs).outputs();
  }

  FitJob add_member(int member, Split split) {
    NamedTensors network = build_network(member, split.train);
    require(network.contains("loss"), "the network must give 'loss'");
    Tensor loss = network.extract("loss").mapped();
    check_outputs(network);
    if (data_.contains("weight")) {
      require(loss.shape().batched(),
              "weights need a 'loss' for each row, not one that is already averaged");
      loss = reshape(loss, {kBatch, loss.shape().size()}) * Batch(data_)["weight"];
    }

    FitOptions settings = fit_options(model_.program["training"], split.train.size());
    settings.seed = Random(options_.seed, member).bits();
    if (options_.progress) {
      settings.progress = [this, member](const Progress& fit) {
        setup_.report(member, setup_.splits, fit);
        return true;
      };
    }
    networks_.members.push_back(std::move(network));
    return {mean(loss),
            {&data_, std::move(split.train)},
            {&data_, std::move(split.held_out)},
            settings};
  }

  TrainingSetup& setup_;
  const TrainOptions& options_;
  Model& model_;
  std::shared_ptr<Device> device_;
  Networks networks_;
  Dataset data_;
};

}  // namespace baleen::detail

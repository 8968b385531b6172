#pragma once

// One network is trained for each fold and stopped on the rows that it did not see, and the model
// is their mean. Those held-out predictions cover every row, so calibrating on them costs no data
// and adds little noise.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "baleen/models/program/definitions.hpp"
#include "baleen/models/training/network_inputs.hpp"
#include "baleen/models/training/policy_search.hpp"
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

class NetworkTraining {
 public:
  explicit NetworkTraining(TrainingSetup& setup)
      : setup_(setup),
        options_(setup.options),
        model_(setup.model),
        settings_(model_.program["calibration"]),
        device_(device_or_cpu(options_.device, options_.threads)),
        fields_(setup) {
    for (const std::string& name : setup.horizons.names) networks_.horizons.push_back({name});
  }

  void run() {
    std::vector<FitJob> jobs(setup_.splits);
    Tensors outputs;
    for (int member = 0; member < setup_.splits; ++member) {
      jobs[member] = add_member(member, setup_.split(member));
      if (jobs[member].loss.defined()) outputs.push_back(jobs[member].loss);
      for (const auto& output : networks_.members.back()) outputs.push_back(output.second);
    }
    if (jobs[0].loss.defined()) FitCost::of(jobs[0]).require_within(options_.limit);
    networks_.fields = fields_.complete(outputs);
    if (jobs[0].loss.defined()) {
      for (const FitReport& report : fit_population(jobs, *device_))
        model_.held_out.best_epochs.push_back(report.best_epoch);
    }
    setup_.stop_if_cancelled();
    calibrate(hold_out(jobs));
    model_.fitted = std::move(networks_);
  }

 private:
  NamedTensors build_network(int member, const Rows& rows) const {
    const NetworkInputs inputs = fields_.inputs(rows);
    const WeightSeed seed(options_.seed, member);
    const WeightLimit limit(options_.limit.bytes / sizeof(float) / setup_.splits);
    return options_.network ? options_.network(inputs)
                            : program::Definitions(model_.program["network"], inputs).outputs();
  }

  /// A network without weights, such as a formula over parts, needs no loss.
  FitJob add_member(int member, Split split) {
    NamedTensors network = build_network(member, split.train);
    Tensor loss = network.contains("loss") ? network.extract("loss").mapped() : Tensor();
    require(loss.defined() || (network.contains("ltv") && parameters_of({network["ltv"]}).empty()),
            "the network must give 'loss'");
    check_outputs(network, networks_.horizons.size(), settings_["policy"]);
    const Dataset& data = fields_.data();
    if (loss.defined() && data.contains("weight")) {
      require(loss.shape().batched(),
              "weights need a 'loss' for each row, not one that is already averaged");
      loss = reshape(loss, {kBatch, loss.shape().size()}) * Batch(data)["weight"];
    }

    const Cluster& cluster = setup_.cluster;
    FitOptions settings =
        fit_options(model_.program["training"], cluster.count(split.train.size()));
    settings.cluster = &cluster;
    settings.checkpoint = setup_.checkpoint;
    settings.seed = Random(options_.seed, member).bits();
    if (options_.progress) {
      settings.progress = [this, member](const Progress& fit) {
        return setup_.report(member, setup_.splits, fit);
      };
    }
    networks_.members.push_back(std::move(network));
    return {loss.defined() ? mean(loss) : loss, Subset::of(&data, std::move(split.train), cluster),
            Subset::of(&data, std::move(split.held_out), cluster), settings};
  }

  /// Each network's values of the rows that it did not see.
  NamedValues hold_out(std::span<const FitJob> jobs) {
    NamedValues all;
    for (std::size_t member = 0; member < jobs.size(); ++member) {
      const Rows& rows = jobs[member].validation.rows;
      setup_.held_out.append_range(rows);
      for (const auto& [name, own] : network_values(networks_.members[member], fields_.data(), rows,
                                                    model_.labels.unit, *device_))
        all[name].insert(all[name].end(), own.begin(), own.end());
    }
    return all;
  }

  std::vector<double> scores_of(NamedValues values) const {
    std::vector<std::uint8_t> flags(setup_.held_out.size());
    networks_.finish(Networks::Amounts(values), model_.labels, model_.calibration, flags);
    return std::move(values["ltv"]);
  }

  void calibrate(NamedValues values) {
    if (!networks_.horizons.empty()) return calibrate_horizons(std::move(values));
    if (settings_["policy"]) choose_policy(values);
    setup_.calibrate(scores_of(values), model_.labels.smallest);
    setup_.judge(scores_of(std::move(values)), device_->sorter());
  }

  void choose_policy(const NamedValues& values) {
    // Every policy is sorted once, and this many rows tell them apart.
    constexpr std::size_t kMostRows = 50000;
    const Cluster& cluster = setup_.cluster;
    const std::size_t own = setup_.held_out.size();
    const Rows chosen = drawn_rows(all_rows(own), cluster.share_of(kMostRows, own), options_.seed);
    const Rows rows = picked<Row>(setup_.held_out, chosen);
    const auto output = [&](const char* name) {
      return cluster.joined(picked<double>(values.at(name), chosen));
    };
    const Values labels = setup_.labels.values;
    const std::vector<OutputPolicy> grid = policy_grid(cluster.sample(picked(labels, setup_.rows)));
    networks_.policy = best_policy(
        grid,
        {{cluster.joined(picked(labels, rows)), output("ltv"),
          cluster.joined(setup_.weights_of(rows))},
         output("low_quantile"),
         output("negative_probability")},
        [&](const CalibrationRows& seen) { return setup_.calibration_for(seen, {}); }, setup_.pool);
  }

  /// Each gain is matched to its own total, on the users who have completed its horizon. A loss
  /// comes off the gains before it, so that the last total holds.
  void calibrate_horizons(NamedValues values) {
    require(!settings_["line"] && !settings_["policy"] && settings_["most_false_positives"] == 1,
            "a model of several horizons is calibrated only by match_total");
    const std::size_t count = networks_.horizons.size();
    double loss = 0;
    for (std::size_t h = count; h-- > 0 && settings_["match_total"];) {
      double users = 0, actual = 0, predicted = 0;
      for (std::size_t i = 0; i < setup_.held_out.size(); ++i) {
        const double gain = setup_.horizons.gains[h][setup_.held_out[i]];
        const double weight = setup_.labels.weight(setup_.held_out[i]);
        if (std::isnan(gain)) continue;
        users += weight, actual += weight * gain,
            predicted += weight * std::max(values["gains"][i * count + h], 0.0);
      }
      for (double* sum : {&users, &actual, &predicted}) *sum = setup_.cluster.sum(*sum);
      if (predicted == 0) continue;
      actual -= loss * users;
      loss = std::max(-actual, 0.0) / users;
      networks_.horizons[h].factor = std::max(actual, 0.0) / predicted;
    }
    std::vector<double> by_row(setup_.labels.values.size());
    const std::vector<double> scores = scores_of(std::move(values));
    for (std::size_t i = 0; i < scores.size(); ++i) by_row[setup_.held_out[i]] = scores[i];
    setup_.held_out = setup_.mature(setup_.held_out);
    setup_.judge(picked<double>(by_row, setup_.held_out), device_->sorter());
  }

  TrainingSetup& setup_;
  const TrainOptions& options_;
  Model& model_;
  const Json& settings_;
  std::shared_ptr<Device> device_;
  TrainingFields fields_;
  Networks networks_;
};

}  // namespace baleen::detail

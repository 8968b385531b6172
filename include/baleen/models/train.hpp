#pragma once

// From a table to a model. One network is trained for each fold, stopped on the rows that it did
// not see, and the model is their mean. Those held-out predictions cover every row, so calibrating
// on them costs no data and adds little noise.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "baleen/data/splits.hpp"
#include "baleen/models/model.hpp"
#include "baleen/models/program/definitions.hpp"
#include "baleen/models/program/program.hpp"
#include "baleen/models/screening.hpp"
#include "baleen/nn/fit.hpp"

namespace baleen {

struct TrainProgress {
  /// Counted from 1.
  int member = 0;
  int members = 0;
  Progress fit;
};

struct TrainOptions {
  std::string target;
  /// Never a feature. Rows with one id stay on one side of each inner split.
  std::string id{};
  std::vector<std::string> ignore{};
  /// Columns of numbers that name categories.
  std::vector<std::string> categorical{};
  /// A preset, or the path of a .json program.
  std::string model = "expltv";
  /// A program to use in place of `model`.
  Json program{};
  /// A network of your own, in place of the program's.
  NetworkBuilder network{};
  /// Changes to the program, each "name=value".
  std::vector<std::string> settings{};
  /// The label from which a user is a whale; 0 chooses it from the data.
  double whale_threshold = 0;
  /// If given, the latest fifth of the rows by this column is held out, in place of random folds,
  /// and training stops `gap` before it. The column is not a feature.
  std::string time{};
  double gap = 0;
  std::uint64_t seed = 0;
  /// 0 uses every processor. The model does not depend on it.
  int threads = 0;
  /// Null is the CPU; baleen::cuda() gives a GPU, where the folds train side by side.
  std::shared_ptr<Device> device{};
  /// Returning false makes `train` throw.
  std::function<bool(const TrainProgress&)> progress{};
};

/// The program that `options` ask for, with every setting filled in.
inline Json program_of(const TrainOptions& options) {
  Json result = options.program.is_null() ? program::find(options.model)
                                          : program::completed(options.program);
  if (options.network) result.update({{"name", "custom"}, {"network", Json::object()}});
  for (const std::string& setting : options.settings) program::set(result, setting);
  return result;
}

namespace detail {

inline constexpr std::size_t kFewestTrainingRows = 10;
/// Above this, one fold holds out enough rows, and only one network is trained.
inline constexpr std::size_t kMostRowsForAllFolds = 1'000'000;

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

class Training {
 public:
  Training(const Table& table, const TrainOptions& options)
      : table_(table),
        options_(options),

        device_(device_or_cpu(options.device, options.threads)) {
    require(table.rows() >= kFewestTrainingRows, "training needs at least ", kFewestTrainingRows,
            " rows, but the table has ", table.rows());
    require(options.id != options.target, "the id and the target cannot be one column");
    require(options.gap == 0 || !options.time.empty(), "a gap needs a time column");
    labels_ = checked_labels(table[options.target]);
    model_.program = program_of(options);
    model_.target = options.target;
    model_.id = options.id;
    choose_splits();
    encode();
  }

  Model run() {
    std::vector<FitJob> jobs(members_);
    for (int member = 0; member < members_; ++member) {
      jobs[member] = add_member(member, folds_ ? folds_->split(member) : std::move(by_time_));
    }
    for (const FitReport& report : fit_population(jobs, *device_))
      model_.held_out.best_epochs.push_back(report.best_epoch);
    for (int member = 0; member < members_; ++member)
      score_held_out(model_.ensemble.members[member], jobs[member].validation.rows);
    calibrate();
    return std::move(model_);
  }

 private:
  void choose_splits() {
    if (!options_.time.empty()) {
      by_time_ = time_split(table_[options_.time], 0.2, options_.gap);
      if (!options_.id.empty()) keep_groups_apart(by_time_, table_[options_.id]);
      return;
    }
    const int count = model_.program["training"]["folds"];
    folds_ = options_.id.empty() ? Folds::of_rows(table_.rows(), count, options_.seed)
                                 : Folds::of_groups(table_[options_.id], count, options_.seed);
    if (table_.rows() <= kMostRowsForAllFolds) members_ = count;
  }

  void encode() {
    const Rows rows = folds_ ? all_rows(table_.rows()) : by_time_.train;
    const Json& features = model_.program["features"];
    EncoderOptions settings{options_.ignore, options_.categorical, features["min_level_rows"],
                            features["clip"]};
    for (const std::string& name : {options_.target, options_.id, options_.time}) {
      if (!name.empty()) settings.exclude.push_back(name);
    }
    model_.ensemble.labels =
        LabelSummary::of(table_[options_.target], rows, options_.whale_threshold);
    model_.encoder = Encoder::fit(table_, rows, settings);
    // Find out now, and not when saving, that a name cannot be stored.
    with_json_errors("column names and levels must be UTF-8",
                     [&] { return Json(model_.encoder).dump(); });

    ThreadPool pool(options_.threads);
    Encoded encoded = model_.encoder.encode(table_, pool);
    model_.encoder.train_pooled_ids(encoded, rows, options_.seed);
    data_ = model_.encoder.dataset(std::move(encoded));
    Floats y(labels_.size());
    std::ranges::transform(labels_, y.begin(),
                           [&](double label) { return label / model_.ensemble.labels.unit; });
    data_.add_numbers("y", std::move(y));
  }

  NamedTensors build_network(int member, const Rows& rows) const {
    constexpr std::size_t kAlwaysKept = 32;
    const std::size_t most =
        std::max(kAlwaysKept,
                 rows.size() / model_.program["features"]["rows_per_number"].get<std::size_t>());
    const Batch batch(data_);
    const NetworkInputs inputs{screened_numbers(data_, batch, rows, most), batch["categories"],
                               model_.encoder.id_counts(), batch["y"], model_.ensemble.labels};
    const WeightSeed seed(options_.seed, member);
    return options_.network ? options_.network(inputs)
                            : program::Definitions(model_.program["network"], inputs).outputs();
  }

  FitJob add_member(int member, Split split) {
    NamedTensors network = build_network(member, split.train);
    require(network.contains("loss"), "the network must give 'loss'");
    const Tensor loss = mean(network.extract("loss").mapped());
    check_outputs(network);

    FitOptions settings = fit_options(model_.program["training"], split.train.size());
    settings.seed = Random(options_.seed, member).bits();
    if (options_.progress) {
      settings.progress = [this, member](const Progress& fit) {
        require(options_.progress({member + 1, members_, fit}), "training was cancelled");
        return true;
      };
    }
    model_.ensemble.members.push_back(std::move(network));
    return {loss, {&data_, std::move(split.train)}, {&data_, std::move(split.held_out)}, settings};
  }

  void score_held_out(const NamedTensors& network, const Rows& rows) {
    const Ensemble alone{{{{"ltv", network.at("ltv")}}}, model_.ensemble.labels};
    const std::vector<double> predicted =
        alone.predict(data_, rows, std::vector<std::uint8_t>(rows.size()), false, *device_).ltv;
    held_out_predictions_.insert(held_out_predictions_.end(), predicted.begin(), predicted.end());
    for (const Row row : rows) held_out_labels_.push_back(labels_[row]);
  }

  /// Matches the signed total, so refunds lower every score although no score is negative.
  void calibrate() {
    model_.held_out.rows = held_out_labels_.size();
    model_.held_out.gini =
        gini({held_out_labels_, device_->sorter()}, {held_out_predictions_, device_->sorter()})
            .value_or(0);
    if (!model_.program["calibration"]["match_total"].get<bool>()) return;
    const ErrorSums totals = errors(held_out_labels_, held_out_predictions_);
    require(totals.actual > 0 && totals.predicted > 0, "cannot calibrate: on held-out rows '",
            options_.target, "' adds up to ", totals.actual, " and the predictions to ",
            totals.predicted,
            ", but both must be above 0; the setting match_total=false skips calibration");
    model_.ensemble.calibration = totals.actual / totals.predicted;
  }

  const Table& table_;
  const TrainOptions& options_;
  Values labels_;
  std::shared_ptr<Device> device_;
  Model model_;
  Dataset data_;
  std::optional<Folds> folds_;
  Split by_time_;
  int members_ = 1;
  std::vector<double> held_out_labels_;
  std::vector<double> held_out_predictions_;
};

}  // namespace detail

inline Model train(const Table& table, const TrainOptions& options) {
  return detail::Training(table, options).run();
}

}  // namespace baleen

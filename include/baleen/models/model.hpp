#pragma once

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "baleen/models/ensemble.hpp"
#include "baleen/nn/cpu_device.hpp"

namespace baleen {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NumberFeature, name, scale, mean, deviation, lowest, highest,
                                   marks_missing)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CategoryFeature, name, levels)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DailySeries, days)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Encoder, series, numbers, categories, clip, min_level_rows,
                                   unused)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LabelSummary, rows, payers, negative_rows, positive_total,
                                   negative_total, smallest, largest, unit, log_deviation,
                                   whale_threshold)

/// What training found on the rows that it held out. Those rows also chose the epoch and the
/// calibration, so judge a model on other rows.
struct HeldOut {
  std::size_t rows = 0;
  /// 0 where it is undefined.
  double gini = 0;
  std::vector<int> best_epochs;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HeldOut, rows, gini, best_epochs)

struct PredictOptions {
  bool embeddings = false;
  /// 0 uses every processor.
  int threads = 0;
  /// Null is the CPU. A model scores on either device, wherever it was trained.
  std::shared_ptr<Device> device{};
};

/// A trained pipeline, from a table's columns to scores. Any number of threads may score with one.
struct Model {
  /// The program that was trained, with every setting filled in.
  Json program;
  std::string target;
  /// Empty if training was given no id column.
  std::string id;
  Encoder encoder;
  Ensemble ensemble;
  HeldOut held_out;

  Predictions predict(const Table& table, const PredictOptions& options = {}) const {
    ThreadPool pool(options.threads);
    Encoded encoded = encoder.encode(table, pool);
    std::vector<std::uint8_t> flags = std::move(encoded.flags);
    return ensemble.predict(encoder.dataset(std::move(encoded)), all_rows(table.rows()),
                            std::move(flags), options.embeddings,
                            *device_or_cpu(options.device, options.threads));
  }

  /// Every metric, on a table that has the target column.
  Evaluation evaluate(const Table& table, const PredictOptions& options = {}) const {
    const Values labels = checked_labels(table[target]);
    return evaluate_scores(labels, predict(table, options).scores(),
                           ensemble.labels.whale_threshold, {},
                           device_or_cpu(options.device, options.threads)->sorter());
  }

  void save(const std::filesystem::path& path) const {
    Archive archive;
    archive.description = {
        {"program", program},  {"target", target},          {"id", id},
        {"encoder", encoder},  {"labels", ensemble.labels}, {"calibration", ensemble.calibration},
        {"held_out", held_out}};
    write_networks(ensemble.members, archive);
    archive.save(path);
  }

  static Model load(const std::filesystem::path& path) {
    return Archive::load(path, [](const Archive& archive) {
      const Json& stored = archive.description;
      require(stored.contains("encoder"), "it holds a bare network, which load_network opens");
      Model model{stored.at("program"),
                  stored.at("target"),
                  stored.at("id"),
                  stored.at("encoder"),
                  {read_networks(archive), stored.at("labels"), stored.at("calibration")},
                  stored.at("held_out")};
      model.check();
      return model;
    });
  }

 private:
  void check() const {
    for (const NamedTensors& member : ensemble.members) check_outputs(member);
    const LabelSummary& labels = ensemble.labels;
    bool sound = encoder.clip > 0 && labels.unit > 0 && labels.smallest <= 0 && labels.largest > 0;
    for (const NumberFeature& feature : encoder.numbers) {
      sound =
          sound && feature.scale > 0 && feature.deviation > 0 && feature.lowest <= feature.highest;
    }
    for (const DailySeries& series : encoder.series) sound = sound && !series.days.empty();
    require(sound, "it is damaged: a scale or bound is impossible");
  }
};

}  // namespace baleen

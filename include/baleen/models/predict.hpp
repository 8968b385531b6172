#pragma once

// Scores a whole table, on any device. serving/ scores a few rows at a time by the same formulas.

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "baleen/models/fitted_model.hpp"
#include "baleen/models/predictions.hpp"
#include "baleen/nn/fit.hpp"

namespace baleen {

struct PredictOptions {
  bool embeddings = false;
  /// 0 uses every processor.
  int threads = 0;
  /// Null is the CPU. Networks score on either device, wherever they were trained; other learners
  /// always use the CPU.
  std::shared_ptr<Device> device{};
};

inline NamedValues network_values(const NamedTensors& network, const Dataset& data,
                                  std::span<const Row> rows, double unit, Device& device) {
  const NamedTensors outputs = without_embedding(network);
  const OutputValues computed = device.evaluate(tensors_of(outputs), data, rows);
  NamedValues values;
  for (const auto& [name, output] : outputs) {
    const std::vector<float>& own = computed[values.size()];
    values[name].resize(own.size());
    OutputReader(name, output, unit).read(own.data(), rows, values[name].data());
  }
  return values;
}

namespace detail {

/// Embeddings are the first member's.
inline Predictions predict_by_networks(const FittedModel& model, const Dataset& data,
                                       std::vector<std::uint8_t> flags, bool with_embeddings,
                                       Device& device) {
  const auto& networks = std::get<Networks>(model.fitted);
  const Rows rows = all_rows(data.rows());
  NamedValues means;
  for (const NamedTensors& member : networks.members) {
    NamedValues own = network_values(member, data, rows, model.labels.unit, device);
    networks.finish(Networks::Amounts(own), model.labels, model.calibration, flags);
    for (const auto& [name, values] : own) {
      means[name].resize(values.size());
      networks.add_share(values, means[name].data());
    }
  }
  const std::vector<double> gains = std::move(means["gains"]);
  Predictions result = Predictions::of(std::move(means), std::move(flags));
  for (std::size_t h = 0, count = networks.horizons.size(); h + 1 < count; ++h) {
    std::vector<double>& own =
        result.earlier_ltv.emplace_back(networks.horizons[h].name, rows.size()).second;
    for (const Row row : rows) own[row] = gains[row * count + h];
  }
  if (with_embeddings) {
    const Tensor& embedding = networks.members[0].at("embedding");
    result.embedding = std::move(device.evaluate({embedding}, data, rows)[0]);
    result.embedding_width = embedding.shape().size();
  }
  return result;
}

}  // namespace detail

/// `outputs` are those of the part's model.
inline void add_part_columns(const Part& part, const Predictions& outputs, std::size_t rows,
                             Table& to) {
  if (!part.model || !part.gives_embedding)
    to.add_numbers(Part::column(part.name),
                   part.model ? outputs.ltv : std::vector(rows, part.constant));
  for (int i = 0; i < outputs.embedding_width; ++i) {
    std::vector<double> values(rows);
    for (std::size_t row = 0; row < rows; ++row)
      values[row] = outputs.embedding[row * outputs.embedding_width + i];
    to.add(Column::of_numbers(part.embedding_column(i), std::move(values)));
  }
}

inline Predictions predict(const FittedModel& model, const Table& table,
                           const PredictOptions& options);

/// The learner's table, if it is not the given one. Adds the parts' flags to `flags`.
inline std::optional<Table> derived_table(const FittedModel& model, const Table& table,
                                          PredictOptions options, ThreadPool& pool,
                                          std::vector<std::uint8_t>& flags) {
  if (!model.derived) return {};
  Table result = model.derived->table_for(table, pool);
  for (const Part& part : model.parts) {
    options.embeddings = part.gives_embedding;
    const Predictions outputs = part.model ? predict(*part.model, table, options) : Predictions();
    add_part_columns(part, outputs, table.rows(), result);
    for (std::size_t row = 0; row < outputs.flags.size(); ++row)
      flags[row] |= Part::passed_on(outputs.flags[row]);
  }
  return result;
}

inline Predictions predict(const FittedModel& model, const Table& table,
                           const PredictOptions& options) {
  require(!options.embeddings || model.embedding() != nullptr,
          "this model gives no user embeddings");
  ThreadPool pool(options.threads);
  std::vector<std::uint8_t> flags(table.rows());
  const std::optional<Table> made = derived_table(model, table, options, pool, flags);
  const Table& features = made ? *made : table;
  const Inputs inputs = model.schema.read(features);
  std::ranges::transform(flags, model.schema.flags(inputs, pool), flags.begin(), std::bit_or());
  if (const auto* networks = std::get_if<Networks>(&model.fitted)) {
    return detail::predict_by_networks(model, networks->fields.dataset(features, inputs, pool),
                                       std::move(flags), options.embeddings,
                                       *device_or_cpu(options.device, options.threads));
  }
  const FittedLearner& learner = *model.learner();
  const Values exposures =
      model.exposure.empty() ? Values() : checked_sizes(table[model.exposure], "exposure");
  NamedValues values =
      learner.finish(learner.outputs(inputs, pool), model.calibration, exposures, flags);
  return Predictions::of(std::move(values), std::move(flags));
}

}  // namespace baleen

#pragma once

// The stages of a model's networks.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "baleen/serving/feature_stages.hpp"

namespace baleen::serving {

/// As NetworkFields::dataset.
inline const Dataset& encode_fields(const Plan& plan, const Inputs& inputs, const Scope& scope,
                                    Frame& frame) {
  const NetworkFields& fields = std::get<Networks>(plan.model->fitted).fields;
  auto& data = frame.make<Dataset>();
  const auto add_numbers = [&](const std::string& name, int width) {
    return data.add_numbers(name, Floats(kBlock * width), width).numbers_in(name);
  };
  const auto add_ids = [&](const std::string& name, const std::vector<int>& counts) {
    Ids ids(kBlock * counts.size());
    std::ranges::transform(counts, ids.begin(), [](int count) { return count - 1; });
    return data.add_ids(name, std::move(ids), plan::count_of(counts)).ids_in(name);
  };

  const int width = std::max(1, fields.encoder.width());
  float* numbers = add_numbers("numbers", width);
  std::int32_t* ids =
      add_ids("categories", inputs.ids.empty() ? std::vector{1} : plan.model->schema.id_counts());
  frame.then([encoder = fields.encoder.row_encoder(), &inputs, width, numbers,
              ids](std::size_t rows) mutable {
    encoder.write(inputs, first_rows(rows), width, numbers);
    inputs.write_ids(0, rows, ids);
  });
  for (const auto& [name, encoder] :
       {std::pair{"days", &fields.days}, {"purchases", &fields.purchases}}) {
    if (encoder->steps() == 0) continue;
    frame.then([&fields, steps = encoder, view = StepEncoder::View(*encoder, scope),
                to = add_numbers(name, encoder->width())](std::size_t rows) {
      std::fill_n(to, rows * steps->width(), 0.0F);
      steps->write(view, 0, rows, fields.encoder.clip, to);
    });
  }
  for (const PlainColumn& part : fields.parts) {
    frame.then([&part, values = scope.start_of(part.name),
                to = add_numbers(part.name, 1)](std::size_t rows) {
      NetworkFields::write_in_units({values, rows}, part.unit, to);
    });
  }
  if (!plan.neighbours) return data;

  constexpr int kCount = NetworkFields::kNeighbours;
  auto& directions = frame.keep(classic::Points{width, 0, Floats(kBlock * width)});
  frame.then([&directions, numbers](std::size_t rows) {
    std::copy_n(numbers, rows * directions.width(), directions.values.data());
    NetworkFields::make_directions(directions, rows);
  });
  const Row* nearest = find_nearest(*plan.neighbours, directions, kCount, frame);
  frame.then(
      [nearest,
       to = add_ids("neighbours", std::vector(kCount, static_cast<int>(plan.neighbours->count())))](
          std::size_t rows) {
        std::transform(nearest, nearest + rows * kCount, to, NetworkFields::neighbour_id);
      });
  return data;
}

/// The mean of the members' finished values.
inline NamedOutputs run_members(const Plan& plan, const Dataset& data, std::uint8_t* flags,
                                Frame& frame) {
  struct Value {
    OutputReader reader;
    std::size_t width;
    double* own;
    double* mean;
  };
  const FittedModel& model = *plan.model;
  const auto& networks = std::get<Networks>(model.fitted);
  auto& own = frame.make<NamedValues>();
  std::vector<Value> values;
  NamedOutputs outputs;
  for (const auto& [name, output] : without_embedding(networks.members[0])) {
    const std::size_t width = output.shape().size();
    own[name].resize(kBlock * width);
    values.push_back(
        {{name, output, model.labels.unit}, width, own[name].data(), frame.column(width)});
    if (name != "gains" && name != "low_quantile") outputs[name] = {values.back().mean};
    for (std::size_t h = 0; name == "gains" && h + 1 < width; ++h)
      outputs.try_emplace(networks.horizons[h].name, Output{values.back().mean + h, width});
  }
  std::vector<GraphRunner*> members;
  members.reserve(plan.members.size());
  for (const RowCode& code : plan.members) members.push_back(&frame.make<GraphRunner>(code, data));

  frame.then([&model, &networks, values, members, flags,
              amounts = Networks::Amounts(own)](std::size_t rows) {
    for (const Value& value : values) std::fill_n(value.mean, rows * value.width, 0.0);
    for (GraphRunner* member : members) {
      member->run(rows);
      for (std::size_t i = 0; i < values.size(); ++i)
        values[i].reader.read(member->output(i), first_rows(rows), values[i].own);
      networks.finish(amounts, model.labels, model.calibration, {flags, rows});
      for (const Value& value : values)
        networks.add_share({value.own, rows * value.width}, value.mean);
    }
  });
  return outputs;
}

/// A column for each place of the embedding.
inline std::vector<const double*> embed(const Plan& plan, const Dataset& data, Frame& frame) {
  std::vector<double*> columns(plan.model->embedding()->shape().size());
  for (double*& column : columns) column = frame.column();
  frame.then([columns, &graph = frame.make<GraphRunner>(*plan.embedding, data)](std::size_t rows) {
    graph.run(rows);
    const float* value = graph.output(0);
    for (std::size_t row = 0; row < rows; ++row) {
      for (double* column : columns) column[row] = *value++;
    }
  });
  return {columns.begin(), columns.end()};
}

}  // namespace baleen::serving

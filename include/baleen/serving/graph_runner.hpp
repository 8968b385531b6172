#pragma once

#include <algorithm>
#include <vector>

#include "baleen/cpu/one_row/kernel.hpp"
#include "baleen/serving/frame.hpp"
#include "baleen/serving/row_code.hpp"

namespace baleen::serving {

/// Computes a graph for the first rows of a data set that is refilled in place: a few rows one by
/// one, and more in tiles.
class GraphRunner {
 public:
  /// `data` has kBlock rows, and holds the largest ids that it ever will.
  GraphRunner(const RowCode& code, const Dataset& data)
      : code_(code), data_(data), tiles_(code.outputs, kBlock, alone_), values_(code.constants) {
    plan::check_data(tiles_.plan(), data, {});
    values_.resize(values_.size() + code.places);
    for (const Tensor& source : code.sources) {
      const bool is_input = source.node()->kind == Kind::kInput;
      if (is_input)
        number_fields_.emplace_back(sources_.size(), &plan::matching_field(data, *source.node()));
      sources_.push_back(is_input ? nullptr : source.values().data());
    }
    for (const Tensor& input : code.id_inputs) {
      id_fields_.push_back(&plan::matching_field(data, *input.node()));
      ids_.resize(ids_.size() + input.shape().size());
    }
    for (const Tensor& output : code.outputs) outputs_.emplace_back(kBlock * output.shape().size());
  }

  void run(std::size_t rows) {
    if (rows < kFewestInTiles) {
      const cpu::FlushDenormals flush;
      for (std::size_t row = 0; row < rows; ++row) run_alone(row);
      return;
    }
    tiles_.run(data_, first_rows(rows));
    for (int i = 0; i < plan::count_of(outputs_); ++i) tiles_.copy_output(i, outputs_[i].data());
  }

  /// Row after row.
  const float* output(std::size_t index) const { return outputs_[index].data(); }

 private:
  static constexpr std::size_t kFewestInTiles = 16;

  void run_alone(std::size_t row) {
    for (const auto& [source, field] : number_fields_)
      sources_[source] = &field->numbers[row * field->width];
    std::int32_t* ids = ids_.data() + 1;
    for (const Dataset::Field* field : id_fields_)
      ids = std::copy_n(&field->ids[row * field->width], field->width, ids);
    float* values = values_.data() + code_.constants.size();
    kernel_({code_.operations.data(), code_.operations.data() + code_.operations.size(),
             code_.arguments.data(), code_.weights.data(), sources_.data(), ids_.data(), values});
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      float* to = &outputs_[i][row * code_.output_places[i].size()];
      for (const int place : code_.output_places[i]) *to++ = values[place];
    }
  }

  const RowCode& code_;
  const Dataset& data_;
  ThreadPool alone_{1};
  Executor tiles_;
  cpu::RowKernel kernel_ = cpu::row_kernel();
  Floats values_;
  std::vector<const float*> sources_;
  std::vector<std::pair<std::size_t, const Dataset::Field*>> number_fields_;
  std::vector<const Dataset::Field*> id_fields_;
  std::vector<std::int32_t> ids_{0};
  std::vector<std::vector<float>> outputs_;
};

}  // namespace baleen::serving

#pragma once

#include <algorithm>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "baleen/tensor/operators/leaves.hpp"
#include "baleen/tensor/plan/plan.hpp"

namespace baleen::gpu {

/// The places in one model's arena, which its training and validation programs share. Parameters
/// come first, so one copy keeps them all; tables lead, so the dense ones are staged as one range.
class Layout {
 public:
  explicit Layout(const Tensors& outputs) {
    Tensors parameters = parameters_of(outputs);
    const auto tables = graph::tables_of(outputs);
    std::ranges::stable_partition(parameters,
                                  [&](const Tensor& x) { return tables.contains(x.node()); });
    for (const Tensor& each : parameters) place_of(each);
    parameters_size_ = size_;
  }

  /// The place of a parameter or a constant.
  int place_of(const Tensor& stored) {
    if (!places_.contains(stored.node())) {
      places_[stored.node()] = reserve(stored.shape().size());
      stored_.push_back(stored);
    }
    return places_.at(stored.node());
  }

  int reserve(std::size_t count) {
    // Tensor cores want rows that start on 16 bytes.
    const auto padded = plan::round_up<std::size_t>(count, 4);
    require(std::cmp_less_equal(padded, kMaxSize - size_),
            "on a GPU, a model's weights and gradients hold at most ", kMaxSize, " values");
    return std::exchange(size_, size_ + static_cast<int>(padded));
  }

  /// The number of a data set's field.
  int field_of(const std::string& name) {
    if (!std::ranges::contains(fields_, name)) fields_.push_back(name);
    return static_cast<int>(std::ranges::find(fields_, name) - fields_.begin());
  }

  int size() const { return size_; }
  int parameters_size() const { return parameters_size_; }
  const Tensors& stored() const { return stored_; }
  const std::vector<std::string>& fields() const { return fields_; }

 private:
  int size_ = 0;
  int parameters_size_ = 0;
  Tensors stored_;
  std::unordered_map<const Node*, int> places_;
  std::vector<std::string> fields_;
};

}  // namespace baleen::gpu

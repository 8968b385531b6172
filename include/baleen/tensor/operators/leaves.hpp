#pragma once

// Where values enter a graph: constants, parameters and the fields of a data set.

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "baleen/core/dataset.hpp"
#include "baleen/tensor/graph.hpp"

namespace baleen {

inline Tensor constant(const Shape& shape, const std::vector<float>& values) {
  return graph::stored(Kind::kConstant, shape, {values.begin(), values.end()});
}

/// A tensor that training changes.
inline Tensor parameter(const Shape& shape, const std::vector<float>& values) {
  return graph::stored(Kind::kParameter, shape, {values.begin(), values.end()});
}

/// While it lives, the layers that this thread makes can have only so many weights in all.
class WeightLimit {
 public:
  explicit WeightLimit(double most) : most_(most), outer_(std::exchange(current(), this)) {}
  WeightLimit(const WeightLimit&) = delete;
  WeightLimit& operator=(const WeightLimit&) = delete;
  ~WeightLimit() { current() = outer_; }

  static void count(int weights) {
    WeightLimit* limit = current();
    if (limit == nullptr) return;
    limit->made_ += weights;
    if (limit->made_ > limit->most_)
      throw OverLimit(message("the network has more than ", limit->most_, " weights"));
  }

 private:
  static WeightLimit*& current() {
    thread_local WeightLimit* limit = nullptr;
    return limit;
  }

  double most_;
  double made_ = 0;
  WeightLimit* outer_;
};

inline Tensor filled_parameter(const Shape& shape, float value) {
  WeightLimit::count(shape.size());
  return graph::stored(Kind::kParameter, shape, Floats(shape.size(), value));
}

/// Every parameter that `outputs` depend on.
inline Tensors parameters_of(const Tensors& outputs) {
  Tensors found = graph::in_order(outputs);
  std::erase_if(found, [](const Tensor& x) { return x.node()->kind != Kind::kParameter; });
  return found;
}

/// Stands for any batch of rows from data sets with the same fields.
class Batch {
 public:
  explicit Batch(const Dataset& like) {
    for (const Dataset::Field& field : like.fields()) {
      fields_[field.name] = graph::input(field.name, field.width, field.holds_ids());
    }
  }

  bool contains(const std::string& name) const { return fields_.contains(name); }

  /// The field as a tensor [batch, width].
  Tensor operator[](const std::string& name) const {
    if (contains(name)) return fields_.at(name);
    std::vector<std::string> names;
    names.reserve(fields_.size());
    for (const auto& field : fields_) names.push_back(field.first);
    fail("the batch has no field '", name, "'; it has: ", listed(names));
  }

 private:
  std::map<std::string, Tensor> fields_;
};

}  // namespace baleen

#pragma once

// One step's gradient over all ranks. Dense parameters are added up; of an embedding table, only
// the rows that some batch touched are sent.

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "baleen/core/cluster.hpp"
#include "baleen/tensor/graph.hpp"
#include "baleen/tensor/run/memory.hpp"

namespace baleen {

class SharedGradients {
 public:
  /// It gives every rank the first one's weights.
  SharedGradients(const Tensor& loss, const Tensors& parameters, const Cluster& cluster)
      : cluster_(cluster) {
    const auto tables = graph::tables_of({loss});
    std::size_t dense = 0;
    for (const Tensor& parameter : parameters) {
      const Shape& shape = parameter.shape();
      const bool is_table = tables.contains(parameter.node());
      Place& place = places_.emplace_back(Place{is_table ? shape[1] : 1, shape.size(), dense});
      is_table ? place.touched.slots.assign(shape[0], run::SparseRows::kUntouched)
               : void(dense += shape.size());
      std::vector<float> first;
      from_bytes(cluster.of_first(to_bytes(parameter.values())), first);
      require(first.size() == parameter.values().size(), "the ranks have different networks");
      std::ranges::copy(first, parameter.mutable_values().begin());
    }
    dense_.resize(dense + 2);
  }

  /// Takes the means over this rank's `rows`, where gradient_of(parameter, width) is as
  /// Executor::output_rows, and returns the mean loss over all.
  template <class GradientOf>
  float combine(std::size_t rows, float loss, const GradientOf& gradient_of) {
    const auto weight = static_cast<float>(rows);
    std::ranges::fill(dense_, 0);
    ids_.assign(places_.size(), {});
    values_.clear();
    for (int i = 0; i < plan::count_of(places_) && rows > 0; ++i) {
      const cpu::RowGradients own = gradient_of(i, places_[i].width);
      if (places_[i].is_table()) {
        list_touched(own, weight, ids_[i]);
      } else {
        std::transform(own.values, own.values + own.count, &dense_[places_[i].first],
                       [=](float g) { return g * weight; });
      }
    }
    dense_.end()[-2] = weight;
    dense_.back() = loss * weight;
    cluster_.add_up(std::span<float>(dense_));
    const float share = 1 / std::max(1.0F, dense_.end()[-2]);
    for (float& sum : dense_) sum *= share;
    if (std::ranges::any_of(places_, &Place::is_table)) merge_tables(share);
    return dense_.back();
  }

  cpu::RowGradients of(int parameter) const {
    const Place& place = places_[parameter];
    if (!place.is_table()) return {&dense_[place.first], nullptr, place.size, 1};
    return {place.touched.values.data(), place.touched.rows.data(), place.touched.count,
            place.width};
  }

 private:
  struct Place {
    int width;
    int size;
    std::size_t first;
    run::SparseRows touched{};

    bool is_table() const { return !touched.slots.empty(); }
  };

  void list_touched(const cpu::RowGradients& own, float weight, std::vector<std::uint32_t>& ids) {
    for (int i = 0; i < own.count; ++i) {
      const std::span<const float> row(own.values + std::size_t{1} * i * own.width, own.width);
      if (std::ranges::all_of(row, [](float g) { return g == 0; })) continue;
      ids.push_back(own.rows == nullptr ? i : own.rows[i]);
      for (const float g : row) values_.push_back(g * weight);
    }
  }

  /// In the order of the ranks, so that all get the same bits.
  void merge_tables(float share) {
    for (Place& place : places_) place.touched.count = 0, place.touched.values.clear();
    for (const std::string& bytes : cluster_.gather(to_bytes(ids_, values_))) {
      from_bytes(bytes, ids_, values_);
      const float* value = values_.data();
      for (std::size_t i = 0; i < places_.size(); ++i) {
        run::SparseRows& touched = places_[i].touched;
        const std::size_t width = places_[i].width;
        touched.rows.resize(touched.count + ids_[i].size());
        slots_.resize(ids_[i].size());
        touched.find_slots(ids_[i].data(), plan::count_of(ids_[i]), slots_.data());
        touched.values.resize(touched.count * width);
        for (const std::size_t slot : slots_) {
          for (std::size_t k = 0; k < width; ++k)
            touched.values[slot * width + k] += share * *value++;
        }
      }
    }
    for (Place& place : places_) place.touched.forget_slots();
  }

  const Cluster& cluster_;
  std::vector<Place> places_;
  /// The dense gradients, the number of rows and the loss.
  Floats dense_;
  /// A message: each parameter's touched rows, and all their values.
  std::vector<std::vector<std::uint32_t>> ids_;
  std::vector<float> values_;
  std::vector<std::uint32_t> slots_;
};

}  // namespace baleen

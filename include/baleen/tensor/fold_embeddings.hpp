#pragma once

// An embedding that feeds a matrix product: gather(E, ids) W equals gather(E W, ids). Where the
// table has far fewer rows than the batch, the second form does far less arithmetic, forward and
// backward. It rounds differently, so it is used in training only: a user's score must not depend
// on the size of the batch.

#include <algorithm>
#include <unordered_map>
#include <utility>
#include <vector>

#include "baleen/tensor/operators.hpp"

namespace baleen {
namespace detail {

/// One value of a tensor.
struct Place {
  const Node* node = nullptr;
  int index = 0;

  bool operator==(const Place&) const = default;
};

/// Where each value of a node was computed, looking through rearrangements.
class Origins {
 public:
  const std::vector<Place>& of(const Node& node) {
    if (const auto known = places_.find(&node); known != places_.end()) return known->second;
    std::vector<Place> places(node.shape.size());
    std::vector<int> arrivals(places.size());
    for (const Run& run : node.runs) {
      const std::vector<Place>& source = of(*node.inputs[run.input].node());
      for (int i = 0; i < run.count; ++i) {
        places[run.target(i)] = source[run.source(i)];
        ++arrivals[run.target(i)];
      }
    }
    for (int index = 0; index < node.shape.size(); ++index) {
      if (arrivals[index] != 1) places[index] = {&node, index};
    }
    return places_[&node] = std::move(places);
  }

 private:
  std::unordered_map<const Node*, std::vector<Place>> places_;
};

/// Whether one whole embedding starts at `first`, and is cheaper to multiply before the look-up.
inline bool starts_foldable(const std::vector<Place>& places, int first, int batch_size) {
  const Node& node = *places[first].node;
  if (node.kind != Kind::kGather || node.inputs.size() != 2) return false;
  const int width = node.shape[-1];
  if (node.shape.size() != width || std::cmp_greater(first + width, places.size())) return false;
  for (int i = 0; i < width; ++i) {
    if (places[first + i] != Place{&node, i}) return false;
  }
  // In multiply-adds for each output. Moving a long row to and from its table costs about eight,
  // and the tables' own products are short and run at half speed.
  const double folded = 8 + 2.0 * width * node.inputs[0].shape()[0] / batch_size;
  return folded < width;
}

inline Tensor fold_product(const Tensor& product, int batch_size, Origins& origins) {
  const Node& node = *product.node();
  if (node.kind != Kind::kMatmul || node.transposed) return product;
  if (!node.shape.batched() || node.shape.rank() != 2) return product;
  const Tensor& x = node.inputs[0];
  const Tensor& weights = node.inputs[1];
  const std::vector<Place>& places = origins.of(*x.node());
  Tensors lookups;
  Tensors other_inputs;
  Tensors other_weights;
  const int count = x.shape().size();
  for (int begin = 0, end = 0; begin < count; begin = end) {
    if (starts_foldable(places, begin, batch_size)) {
      const Node& lookup = *places[begin].node;
      end = begin + lookup.shape.size();
      lookups.push_back(matmul(lookup.inputs[0], slice(weights, begin, end, 0)));
      lookups.push_back(reshape(lookup.inputs[1], {kBatch}));
    } else {
      for (end = begin + 1; end < count && !starts_foldable(places, end, batch_size);) ++end;
      other_inputs.push_back(slice(x, begin, end));
      other_weights.push_back(slice(weights, begin, end, 0));
    }
  }
  if (lookups.empty()) return product;
  if (other_inputs.empty()) return graph::gather(lookups);
  return matmul(concat(other_inputs), concat(other_weights, 0)) + graph::gather(lookups);
}

}  // namespace detail

/// A graph with the value of `output`, in which products are moved into small embedding tables.
inline Tensor fold_embeddings(const Tensor& output, int batch_size) {
  std::unordered_map<const Node*, Tensor> rewritten;
  detail::Origins origins;
  Tensors copies;  // Origins knows nodes by address, so none may be freed early.
  for (const Tensor& tensor : graph::in_order({output})) {
    Tensor copy = tensor;
    if (!tensor.node()->inputs.empty()) {
      Node node = *tensor.node();
      for (Tensor& input : node.inputs) input = rewritten.at(input.node());
      copy = copies.emplace_back(graph::make(std::move(node)));
    }
    rewritten[tensor.node()] = detail::fold_product(copy, batch_size, origins);
  }
  return rewritten.at(output.node());
}

}  // namespace baleen

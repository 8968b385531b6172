#pragma once

#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "baleen/core/aligned.hpp"
#include "baleen/tensor/runs.hpp"
#include "baleen/tensor/shape.hpp"

namespace baleen {

struct Node;

/// A value in a recorded graph. Copies share the node; `evaluate` computes it.
class Tensor {
 public:
  Tensor() = default;
  /// A scalar constant, so that numbers mix with tensors.
  Tensor(double value);
  explicit Tensor(std::shared_ptr<Node> node) : node_(std::move(node)) {}

  bool defined() const { return node_ != nullptr; }
  const Shape& shape() const;

  /// The numbers that a parameter or a constant holds.
  std::span<const float> values() const;
  /// A parameter's numbers, to change in place.
  std::span<float> mutable_values() const;

  const Node* node() const {
    require(defined(), "a default-constructed tensor was used");
    return node_.get();
  }

 private:
  std::shared_ptr<Node> node_;
};

using Tensors = std::vector<Tensor>;

/// What a node computes. graph.hpp makes each kind and states its rule.
enum class Kind {
  kConstant,
  kParameter,
  kInput,
  kNoise,
  kTraining,
  kRowShare,
  kStopGradient,
  kMap,
  kRemap,
  kMatmul,
  kOuter,
  kSpread,
  kBatchSum,
  kGather,
  kScatter,
};

struct Node {
  Kind kind = Kind::kConstant;
  Shape shape{};
  Tensors inputs{};
  /// kMap: an index into math::Primitives.
  int primitive = 0;
  /// kMatmul: whether the weights are read transposed.
  bool transposed = false;
  /// Whether the values are integer ids, which can only be rearranged and looked up.
  bool holds_ids = false;
  /// kInput: the field of the data set.
  std::string name{};
  /// kConstant and kParameter.
  Floats values{};
  /// kRemap.
  Runs runs{};
  /// The longest path to a leaf.
  int depth = 0;
};

inline Tensor::Tensor(double value)
    : node_(std::make_shared<Node>(Node{.values = {static_cast<float>(value)}})) {}

inline const Shape& Tensor::shape() const { return node()->shape; }

inline std::span<const float> Tensor::values() const {
  require(!node()->values.empty(), "only a parameter or a constant holds values; call evaluate");
  return node_->values;
}

inline std::span<float> Tensor::mutable_values() const {
  require(node()->kind == Kind::kParameter, "only a parameter's values can be changed");
  return node_->values;
}

}  // namespace baleen

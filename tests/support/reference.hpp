#pragma once

// A slow, obvious float64 interpreter: one node at a time, the whole batch at once.

#include <map>
#include <vector>

#include "baleen/core/random.hpp"
#include "baleen/tensor/operators.hpp"

namespace baleen::test {

using Doubles = std::vector<double>;

class Reference {
 public:
  Reference(const Dataset& data, Rows rows) : data_(data), rows_(std::move(rows)) {}
  explicit Reference(const Dataset& data) : Reference(data, all_rows(data.rows())) {}

  /// Whether noise is on. It is not the noise that the kernels draw.
  bool training = true;

  /// Makes a parameter read as `values`.
  void set(const Tensor& parameter, Doubles values) {
    known_[parameter.node()] = std::move(values);
  }

  const Doubles& operator()(const Tensor& x) {
    if (!known_.contains(x.node())) {
      alive_.push_back(x);
      Doubles values = compute(*x.node());
      known_[x.node()] = std::move(values);
    }
    return known_[x.node()];
  }

 private:
  Doubles compute(const Node& node) {
    const std::size_t size = node.shape.size();
    Doubles y(node.shape.batched() ? size * rows_.size() : size);
    std::vector<Doubles> x;
    for (const Tensor& input : node.inputs) x.push_back((*this)(input));
    switch (node.kind) {
      case Kind::kConstant:
      case Kind::kParameter: return {node.values.begin(), node.values.end()};
      case Kind::kRowShare: return {1 / static_cast<double>(rows_.size())};
      case Kind::kTraining: return Doubles(y.size(), training ? 1 : 0);
      case Kind::kStopGradient: return x[0];
      case Kind::kNoise:
        for (std::size_t i = 0; i < y.size(); ++i) y[i] = Random(i).uniform();
        break;
      case Kind::kInput: {
        const Dataset::Field& field = data_.field(node.name);
        for (std::size_t i = 0; i < y.size(); ++i) {
          const std::size_t at = rows_[i / size] * size + i % size;
          y[i] = node.holds_ids ? static_cast<double>(field.ids[at]) : field.numbers[at];
        }
        break;
      }
      case Kind::kMap:
        math::Primitives::visit(node.primitive, [&]<class Primitive>(Primitive) {
          for (std::size_t i = 0; i < y.size(); ++i) {
            y[i] = math::value_of<Primitive>([&](int k) { return x[k][i]; });
          }
        });
        break;
      case Kind::kRemap:
        for (std::size_t row = 0; row < y.size() / size; ++row) {
          for (const Run& run : node.runs) {
            const std::size_t from = row * node.inputs[run.input].shape().size();
            for (int i = 0; i < run.count; ++i) {
              y[row * size + run.target(i)] += x[run.input][from + run.source(i)];
            }
          }
        }
        break;
      case Kind::kMatmul: {
        const std::size_t width = node.shape[-1], depth = node.inputs[0].shape()[-1];
        for (std::size_t i = 0; i < y.size(); ++i) {
          for (std::size_t k = 0, n = i % width; k < depth; ++k) {
            y[i] +=
                x[0][i / width * depth + k] * x[1][node.transposed ? n * depth + k : k * width + n];
          }
        }
        break;
      }
      case Kind::kOuter: {
        const std::size_t height = node.shape[0], width = node.shape[1];
        for (std::size_t row = 0; row < x[0].size() / height; ++row) {
          for (std::size_t i = 0; i < size; ++i) {
            y[i] += x[0][row * height + i / width] * x[1][row * width + i % width];
          }
        }
        break;
      }
      case Kind::kSpread:
        for (std::size_t i = 0; i < y.size(); ++i) y[i] = x[0][i % size];
        break;
      case Kind::kBatchSum:
        for (std::size_t i = 0; i < x[0].size(); ++i) y[i % size] += x[0][i];
        break;
      case Kind::kGather:
      case Kind::kScatter:
        for (std::size_t pair = 0, width = node.shape[-1]; pair < x.size(); pair += 2) {
          for (std::size_t i = 0; i < x[pair + 1].size() * width; ++i) {
            const auto cell = static_cast<std::size_t>(x[pair + 1][i / width]) * width + i % width;
            node.kind == Kind::kGather ? y[i] += x[pair][cell] : y[cell] += x[pair][i];
          }
        }
        break;
    }
    return y;
  }

  const Dataset& data_;
  Rows rows_;
  Tensors alive_;
  std::map<const Node*, Doubles> known_;
};

}  // namespace baleen::test

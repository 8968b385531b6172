#pragma once

// Cuts matrix products and weight gradients into pieces for warps, or leaves them to cuBLASLt.

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "baleen/gpu/pieces.hpp"

namespace baleen::gpu {

/// A product with fewer weights is done in the tile, where it costs no launch.
inline constexpr int kSmallestLibraryProduct = 2048;

class ProductCutter {
 public:
  ProductCutter(const plan::Steps& steps, const Setting& setting, PieceList& pieces)
      : setting_(setting), pieces_(pieces) {
    for (const plan::Step& step : steps) {
      if (step.kind == StepKind::kOuter) ++outer_of(step).parts;
    }
  }

  void add(const plan::Step& step, const List& reads) {
    if (step.kind == StepKind::kMatmul)
      return goes_to_library(step) ? library_matmul(step, reads) : matmul(step, reads);
    goes_to_library(step) ? library_outer(step, reads) : outer(step, reads);
  }

 private:
  using StepKind = plan::StepKind;

  /// A weight gradient, to which several parts of a row may add.
  struct Outer {
    int parts = 0;
    std::vector<List> reads;
  };

  bool goes_to_library(const plan::Step& step) const {
    if (step.kind == StepKind::kOuter) return !step.in_shard;
    return !setting_.fused && step.kind == StepKind::kMatmul &&
           step.reads.size() * step.writes.size() > kSmallestLibraryProduct;
  }

  /// Zeros that the planner dropped from between a product's inputs come back.
  static List inputs_of(const plan::Step& step, const List& reads) {
    const int apart = step.transposed ? 1 : step.stride;
    const int first = step.read_places.front();
    List inputs((step.read_places.back() - first) / apart + 1, plan::kZeroColumn);
    for (std::size_t k = 0; k < reads.size(); ++k)
      inputs[(step.read_places[k] - first) / apart] = reads[k];
    return inputs;
  }

  void matmul(const plan::Step& step, const List& reads) {
    List inputs = inputs_of(step, as_columns(reads));
    const int depth = plan::count_of(inputs);
    inputs.resize(plan::round_up(depth, kProductDepth), plan::kZeroColumn);
    const auto [first, stride] =
        setting_.staging.matrix(setting_.places.of(step.address), step.stride);
    const int count = plan::count_of(step.writes);
    const int width = count > kProductWidth * setting_.warps / 2 ? kMatmulColumns : kProductWidth;
    for (int begin = 0, end = 0; begin < count; begin = end) {
      const int start = step.read_places.front() + step.write_places[begin];
      const int offset = start / step.stride * stride + start % step.stride;
      Piece piece{{.kind = ItemKind::kMatmul,
                   .option = step.transposed ? stride : 1,
                   .out = first < 0 ? first - offset : first + offset,
                   .b = depth,
                   .d = step.transposed ? 1 : stride},
                  inputs};
      for (; end < count && step.writes[end] - step.writes[begin] < width; ++end) {
        piece.writes.push_back(step.writes[end]);
        piece.outputs.push_back({step.writes[end] - step.writes[begin]});
      }
      piece.item.n = piece.outputs.back().index + 1;
      pieces_.push(std::move(piece));
    }
  }

  void library_matmul(const plan::Step& step, const List& reads) {
    const auto spread = [](const List& operands, const List& places, int apart) {
      List all(places.back() / apart + 1, plan::kZeroColumn);
      for (std::size_t i = 0; i < operands.size(); ++i) all[places[i] / apart] = operands[i];
      return all;
    };
    pieces_.push(
        {.item = {},
         .reads = spread(reads, step.read_places, step.transposed ? 1 : step.stride),
         .writes = spread(step.writes, step.write_places, step.transposed ? step.stride : 1),
         .product =
             LibraryProduct{setting_.places.of(step.address), step.stride, step.transposed}});
  }

  Outer& outer_of(const plan::Step& step) {
    return outers_[{step.address.buffer, step.address.offset}];
  }

  /// One piece adds all parts, so that a tile writes each sum once.
  void outer(const plan::Step& step, const List& reads) {
    Outer& outer = outer_of(step);
    outer.reads.push_back(as_columns(reads));
    if (plan::count_of(outer.reads) < outer.parts) return;
    const auto of_all_parts = [&](int first, int count) {
      List columns;
      for (const List& each : outer.reads) columns = joined(columns, part(each, first, count));
      return columns;
    };
    const int height = plan::count_of(reads) - step.width;
    const int warps_down = std::max(1, setting_.warps / plan::blocks_of(step.width, kOuterColumns));
    const int rows = plan::round_up(plan::blocks_of(height, warps_down), kProductHeight);
    for (int top = 0; top < height; top += rows) {
      for (int left = 0; left < step.width; left += kOuterColumns) {
        const Item item{.kind = ItemKind::kOuter,
                        .option = outer.parts,
                        .out = step.address.offset + top * step.width + left,
                        .b = std::min(rows, height - top),
                        .d = step.width,
                        .n = std::min(kOuterColumns, step.width - left)};
        pieces_.push(
            {item, joined(of_all_parts(top, item.b), of_all_parts(height + left, item.n))});
      }
    }
  }

  void library_outer(const plan::Step& step, const List& reads) {
    pieces_.push({.item = {},
                  .reads = reads,
                  .product = LibraryProduct{.place = setting_.places.of(step.address),
                                            .stride = step.width,
                                            .height = plan::count_of(reads) - step.width}});
  }

  static List joined(List first, const List& second) {
    first.append_range(second);
    return first;
  }

  /// Products read only columns.
  List as_columns(List operands) {
    std::map<int, int> copies;
    for (int& operand : operands) {
      if (operand >= 0) continue;
      if (!copies.contains(operand)) {
        copies[operand] = pieces_.new_columns(1)[0];
        pieces_.push({{.kind = ItemKind::kCopy}, {operand}, {copies[operand]}});
      }
      operand = copies[operand];
    }
    return operands;
  }

  const Setting& setting_;
  PieceList& pieces_;
  std::map<std::pair<int, int>, Outer> outers_;
};

}  // namespace baleen::gpu

#pragma once

// Plans the operators whose operands have no batch axis, as tasks of a useful size.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "baleen/tensor/plan/plan.hpp"

namespace baleen::plan {

inline constexpr int kFloatsPerTask = 1 << 14;

/// How far into its first operand a node's values lie, if they are there already.
inline std::optional<int> alias_offset(const Node& node) {
  if (node.kind == Kind::kStopGradient) return 0;
  if (node.kind != Kind::kRemap || node.runs.size() != 1) return std::nullopt;
  const Run& run = node.runs[0];
  if (run.input != 0 || !run.is_copy() || run.count != node.shape.size()) return std::nullopt;
  return run.from;
}

namespace detail {

inline void add_map(const Node& node, Address result, std::vector<Address> operands,
                    std::vector<Task>& tasks) {
  for (int left = node.shape.size(); left > 0; left -= kFloatsPerTask) {
    const int count = std::min(left, kFloatsPerTask);
    tasks.emplace_back(MapTask{result, count, node.primitive, operands});
    result = result + count;
    for (Address& operand : operands) operand = operand + count;
  }
}

inline void add_remap(const Node& node, Address result, const std::vector<Address>& operands,
                      std::vector<Task>& tasks) {
  const int size = node.shape.size();
  std::vector<RemapTask> parts;
  for (int left = size; left > 0; left -= kFloatsPerTask) {
    parts.push_back({result + (size - left), std::min(left, kFloatsPerTask), operands});
  }
  for (Run rest : node.runs) {
    while (rest.count > 0) {
      Run inside = rest;
      inside.to %= kFloatsPerTask;
      if (rest.to_step > 0) {
        inside.count = std::min(rest.count, (kFloatsPerTask - 1 - inside.to) / rest.to_step + 1);
      }
      parts[rest.to / kFloatsPerTask].runs.push_back(inside);
      rest.count -= inside.count;
      if (rest.count == 0) break;
      rest.from = rest.source(inside.count);
      rest.to = rest.target(inside.count);
    }
  }
  for (RemapTask& part : parts) tasks.emplace_back(std::move(part));
}

inline void add_product(const Node& node, Address result, const std::vector<Address>& operands,
                        std::vector<Task>& tasks) {
  constexpr int kBlockHeight = 240;
  const int width = node.shape[-1];
  const int height = node.shape.size() / width;
  const int depth = node.inputs[1].shape().size() / width;
  const Matrix left =
      node.kind == Kind::kOuter ? Matrix{operands[0], 1, height} : Matrix{operands[0], depth, 1};
  const Matrix right =
      node.transposed ? Matrix{operands[1], 1, depth} : Matrix{operands[1], width, 1};
  for (int top = 0; top < height; top += kBlockHeight) {
    const Matrix rows{left.first + top * left.row_step, left.row_step, left.column_step};
    tasks.emplace_back(ProductTask{result + top * width, std::min(kBlockHeight, height - top),
                                   depth, width, rows, right});
  }
}

}  // namespace detail

/// Adds the tasks that compute `node`, and returns roughly how many floats they touch.
inline std::int64_t add_buffer_tasks(const Node& node, Address result,
                                     const std::vector<Address>& operands,
                                     std::vector<Task>& tasks) {
  if (node.kind == Kind::kMap) {
    detail::add_map(node, result, operands, tasks);
  } else if (node.kind == Kind::kRemap) {
    detail::add_remap(node, result, operands, tasks);
  } else {
    detail::add_product(node, result, operands, tasks);
  }
  std::int64_t work = node.shape.size();
  for (const Tensor& input : node.inputs) work += input.shape().size();
  return work;
}

}  // namespace baleen::plan

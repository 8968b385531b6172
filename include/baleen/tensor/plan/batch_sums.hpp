#pragma once

// Plans what leaves a tile: sums over the batch, weight gradients, scatters and batched outputs.

#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "baleen/tensor/plan/scratch.hpp"
#include "baleen/tensor/plan/spills.hpp"
#include "baleen/tensor/plan/tile_program.hpp"

namespace baleen::plan {

/// The batch sums of one stage: steps for its tile program, and the tasks that follow it.
class BatchSums {
 public:
  BatchSums(const Columns& columns, const Options& options, TileProgram& program, Spills& spills,
            Plan& plan)
      : columns_(columns), options_(options), program_(program), spills_(spills), plan_(plan) {}

  /// Plans a node that sums over the batch, and says where its result will be.
  Address add(const Node& node, int sparse_output) {
    if (node.kind == Kind::kBatchSum) return total(node);
    if (options_.for_gpu) {
      return node.kind == Kind::kOuter
                 ? outer_of_columns(node, node.shape.size() <= options_.largest_shard_product)
                 : scatter_of_columns(node, sparse_output);
    }
    // The parts of a row share their sums, but each would need its own room in the stash.
    const int parts = node.kind == Kind::kOuter ? parts_of(node) : 1;
    const int size = blocks_of(node.shape.size(), parts);
    const bool fits_shard = size <= options_.largest_shard_product &&
                            shard_size_ / parts + size <= options_.largest_shard;
    if (node.kind == Kind::kOuter)
      return fits_shard ? outer_in_shard(node) : outer_from_stash(node);
    // A table goes into the shards if all their copies are smaller than the rows would be.
    const int shards = shards_for(blocks_of(options_.batch_size, options_.tile_rows));
    const bool is_short = node.shape[0] * std::int64_t{shards} < options_.batch_size &&
                          node.shape[1] <= workspace_columns(options_.tile_rows);
    return fits_shard && is_short ? scatter_in_shard(node)
                                  : scatter_from_stash(node, sparse_output);
  }

  StashedRows store(const Columns::List& row) {
    const int stride = round_up(count_of(row), 4);
    return store(row, stride);
  }

  int shard_size() const { return shard_size_; }

  std::vector<Task> finish() {
    constexpr int kSumsPerTask = 2048;
    for (int first = 0; first < shard_size_; first += kSumsPerTask) {
      tasks_.emplace_back(
          ShardSumTask{sums_ + first, first, std::min(kSumsPerTask, shard_size_ - first)});
    }
    return std::move(tasks_);
  }

 private:
  using List = Columns::List;

  Address reserve_sums(int count) {
    if (shard_size_ == 0) sums_ = plan_.add_buffer(0);
    const Address first = sums_ + shard_size_;
    shard_size_ += round_up(count, options_.lanes);
    plan_.buffers[sums_.buffer].size = shard_size_;
    return first;
  }

  Address total(const Node& node) {
    const Address result = reserve_sums(node.shape.size());
    Step step{.kind = StepKind::kTotal, .reads = columns_.of(node.inputs[0])};
    for (int i = 0; i < node.shape.size(); ++i) step.read_places.push_back(result.offset + i);
    program_.append(std::move(step));
    return result;
  }

  /// Columns first ... first + count - 1 of each part of a row whose parts are `width` long.
  List part_of(const Tensor& x, int part, int first, int count) const {
    const auto begin = columns_.of(x).begin() + part * x.shape()[-1] + first;
    return {begin, begin + count};
  }

  /// A kOuter step for rows top ... top + height - 1 of the result, which `first` locates.
  Step outer_step(const Node& node, int part, int top, int height, int first, int width) const {
    Step step{.kind = StepKind::kOuter, .stride = round_up(width, options_.lanes), .width = width};
    const List left = part_of(node.inputs[0], part, top, height);
    for (int k = 0; k < height; ++k) {
      if (left[k] == kZeroColumn) continue;
      step.reads.push_back(left[k]);
      step.read_places.push_back(first + k * node.shape[1]);
    }
    return step;
  }

  static int parts_of(const Node& outer) { return outer.inputs[0].shape().size() / outer.shape[0]; }

  Address outer_in_shard(const Node& node) {
    const Address result = reserve_sums(node.shape.size());
    for (int part = 0; part < parts_of(node); ++part) {
      for (int left = 0; left < node.shape[1]; left += options_.tile_rows) {
        const int width = std::min(options_.tile_rows, node.shape[1] - left);
        Step step = outer_step(node, part, 0, node.shape[0], result.offset + left, width);
        program_.append(
            rows_step(StepKind::kPack, part_of(node.inputs[1], part, left, width), step.stride));
        program_.append(std::move(step));
      }
    }
    return result;
  }

  Address outer_from_stash(const Node& node) {
    constexpr int kBlockHeight = 96;
    const Address result = plan_.add_buffer(node.shape.size());
    const int stride = node.shape[1];
    for (const int column : columns_.of(node.inputs[0])) spills_.keep(column);
    for (int top = 0; top < node.shape[0]; top += kBlockHeight) {
      for (int left = 0; left < stride; left += options_.tile_rows) {
        OuterTask task{.result = result + top * stride + left,
                       .height = std::min(kBlockHeight, node.shape[0] - top),
                       .width = std::min(options_.tile_rows, stride - left),
                       .stride = stride};
        for (int part = 0; part < parts_of(node); ++part) {
          Step step = outer_step(node, part, top, task.height, 0, task.width);
          step.place = store(part_of(node.inputs[1], part, left, task.width), step.stride).place;
          for (int& read : step.reads) read = spills_.keep(read);
          task.steps.push_back(std::move(step));
        }
        tasks_.emplace_back(std::move(task));
      }
    }
    return result;
  }

  /// Calls visit(columns, id column) for each look-up whose gradient a scatter adds up.
  template <class Visit>
  void for_each_lookup(const Node& scatter, const Visit& visit) const {
    for (std::size_t at = 0; at < scatter.inputs.size(); at += 2) {
      const List& ids = columns_.of(scatter.inputs[at + 1]);
      for (int part = 0; part < count_of(ids); ++part) {
        visit(part_of(scatter.inputs[at], part, 0, scatter.shape[1]), columns_[ids[part]].index);
      }
    }
  }

  Address scatter_in_shard(const Node& node) {
    const Address result = reserve_sums(node.shape.size());
    const int stride = round_up(node.shape[1], 4);
    for_each_lookup(node, [&](const List& row, int id_column) {
      program_.append(rows_step(StepKind::kPack, row, stride));
      program_.append({.kind = StepKind::kScatter,
                       .place = result.offset,
                       .stride = stride,
                       .width = node.shape[1],
                       .id_column = id_column});
    });
    return result;
  }

  Address scatter_from_stash(const Node& node, int sparse_output) {
    ScatterTask task{
        .sparse_output = sparse_output, .height = node.shape[0], .width = node.shape[1]};
    if (sparse_output < 0) task.result = plan_.add_buffer(node.shape.size());
    for_each_lookup(node, [&](const List& row, int id_column) {
      task.parts.push_back({store(row), id_column});
    });
    tasks_.emplace_back(task);
    return task.result;
  }

  Address outer_of_columns(const Node& node, bool in_shard) {
    const Address result =
        in_shard ? reserve_sums(node.shape.size()) : plan_.add_buffer(node.shape.size());
    for (int part = 0; part < parts_of(node); ++part) {
      List reads = part_of(node.inputs[0], part, 0, node.shape[0]);
      const List right = part_of(node.inputs[1], part, 0, node.shape[1]);
      reads.append_range(right);
      program_.append({.kind = StepKind::kOuter,
                       .reads = reads,
                       .address = result,
                       .width = node.shape[1],
                       .in_shard = in_shard});
    }
    return result;
  }

  Address scatter_of_columns(const Node& node, int sparse_output) {
    ScatterTask task{.sparse_output = sparse_output,
                     .height = node.shape[0],
                     .width = node.shape[1],
                     .number = plan_.scatters++};
    if (sparse_output < 0) task.result = plan_.add_buffer(node.shape.size());
    for_each_lookup(node, [&](const List& row, int id_column) {
      program_.append({.kind = StepKind::kScatter,
                       .reads = row,
                       .place = task.number,
                       .stride = task.width,
                       .id_column = id_column});
      task.parts.push_back({{}, id_column});
    });
    tasks_.emplace_back(task);
    return task.result;
  }

  static Step rows_step(StepKind kind, List row, int stride) {
    row.resize(stride, kZeroColumn);
    return {.kind = kind, .reads = std::move(row), .stride = stride};
  }

  StashedRows store(const List& row, int stride) {
    Step step = rows_step(StepKind::kStore, row, stride);
    const auto [known, is_new] = stored_.try_emplace(step.reads);
    if (is_new) {
      known->second = step.place = reserve_stash(plan_, stride * options_.tile_rows);
      program_.append(std::move(step));
    }
    return {known->second, stride};
  }

  const Columns& columns_;
  const Options& options_;
  TileProgram& program_;
  Spills& spills_;
  Plan& plan_;
  std::vector<Task> tasks_;
  Address sums_;
  int shard_size_ = 0;
  std::map<List, int> stored_;
};

}  // namespace baleen::plan

#pragma once

// Orders a graph into phases and lays out the arena. Each stage is: the unbatched operators that
// are ready, level by level; one tile program; the tasks that finish its sums over the batch.

#include <algorithm>
#include <cstdint>
#include <map>
#include <ranges>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "baleen/core/precompiled.hpp"
#include "baleen/tensor/graph.hpp"
#include "baleen/tensor/plan/batch_sums.hpp"
#include "baleen/tensor/plan/buffer_tasks.hpp"

namespace baleen::plan {
namespace detail {

class Planner {
 public:
  Planner(const Tensors& outputs, const Options& options)
      : options_(options), outputs_(outputs), columns_(options.training) {
    plan_.row_share = plan_.add_buffer(1);
    lifetimes_[plan_.row_share.buffer] = {0, kForever};
    for (const Tensor& output : outputs) {
      graph::require_numbers(output, "evaluate");
      plan_.outputs.push_back({output.shape()});
    }
    sort_into_stages();
    take_apart_rows();
    plan_.constants = columns_.constants();
    Spills spills(plan_, columns_.size(), options.tile_rows);
    std::vector<Steps> programs;
    std::vector<int> program_phases;
    for (const Stage& stage : stages_) {
      for (const Tensors& level : stage.levels) add_level(level);
      program_phases.push_back(count_of(plan_.phases));
      programs.push_back(add_rows(stage.rows, spills));
    }
    spills.link(programs);
    if (!options.for_gpu) assign_scratch(programs, columns_, plan_, options.tile_rows);
    for (int stage = 0; stage < count_of(programs); ++stage) {
      plan_.phases[program_phases[stage]].tile_program = std::move(programs[stage]);
    }
    for (int output = 0; output < count_of(outputs); ++output) {
      if (outputs[output].shape().batched()) continue;
      plan_.outputs[output].address = addresses_.at(outputs[output].node());
      keep(outputs[output], kForever);
    }
    lay_out_arena();
    std::erase_if(plan_.phases, [](const Phase& phase) {
      return phase.tile_program.empty() && phase.tasks.empty();
    });
  }

  Plan take() { return std::move(plan_); }

 private:
  static constexpr int kForever = kMaxSize;
  /// Below this many floats, handing tasks to other threads costs more than it saves.
  static constexpr std::int64_t kParallelWork = 1 << 13;

  struct Stage {
    /// Unbatched nodes; those of one level do not depend on each other.
    std::vector<Tensors> levels;
    /// Batched nodes and sums over the batch.
    Tensors rows;
  };

  void sort_into_stages() {
    using Ready = std::pair<int, int>;  // The stage, and the level within it.
    std::unordered_map<const Node*, Ready> ready;
    std::vector<std::pair<Tensor, int>> rows;
    for (const Tensor& tensor : graph::in_order(outputs_)) {
      const Node& node = *tensor.node();
      Ready start{0, 0};
      for (const Tensor& input : node.inputs) {
        start = std::max(start, ready.at(input.node()));
        read_.insert(input.node());
      }
      const auto [stage, level] = start;
      if (stage == count_of(stages_)) stages_.emplace_back();
      if (node.shape.batched() || graph::reduces_batch(node)) {
        rows.emplace_back(tensor, stage);
        ready[&node] = node.shape.batched() ? start : Ready{stage + 1, 0};
      } else {
        if (level == count_of(stages_[stage].levels)) stages_[stage].levels.emplace_back();
        stages_[stage].levels[level].push_back(tensor);
        ready[&node] = {stage, node.inputs.empty() || alias_offset(node) ? level : level + 1};
      }
    }
    put_off(rows);
    for (const auto& [tensor, stage] : rows) stages_[stage].rows.push_back(tensor);
  }

  /// Moves each batched node to the stage of its first reader. Otherwise the parts of derivatives
  /// that need no gradient would be computed with the forward pass, and stashed beside it.
  static void put_off(std::vector<std::pair<Tensor, int>>& rows) {
    std::unordered_map<const Node*, int> due;
    for (auto& [tensor, stage] : std::views::reverse(rows)) {
      if (tensor.shape().batched() && due.contains(tensor.node())) stage = due[tensor.node()];
      for (const Tensor& input : tensor.node()->inputs) {
        int& first = due.try_emplace(input.node(), stage).first->second;
        first = std::min(first, stage);
      }
    }
  }

  void take_apart_rows() {
    Columns::List roots;
    const auto add_root = [&](const Tensor& x) {
      if (!x.shape().batched() || x.node()->holds_ids) return;
      roots.append_range(columns_.of(x));
    };
    for (const Stage& stage : stages_) {
      for (const Tensor& tensor : stage.rows) {
        const Node& node = *tensor.node();
        if (node.shape.batched()) columns_.add(node);
        if (graph::reduces_batch(node)) std::ranges::for_each(node.inputs, add_root);
        note_ids(tensor);
      }
    }
    std::ranges::for_each(outputs_, add_root);
    columns_.optimize(roots);
    plan_.columns = columns_.size();
    plan_.id_columns = columns_.id_columns();
  }

  /// Records the id fields, and the tables that bound their ids.
  void note_ids(const Tensor& tensor) {
    const Node& node = *tensor.node();
    if (node.kind == Kind::kInput && node.holds_ids) {
      plan_.id_fields.push_back({tensor, columns_[columns_.of(tensor)[0]].index,
                                 std::vector<int>(node.shape.size(), kMaxSize)});
    }
    if (node.kind != Kind::kGather && node.kind != Kind::kScatter) return;
    for (std::size_t at = 0; at < node.inputs.size(); at += 2) {
      const int height = (node.kind == Kind::kGather ? node.inputs[at].shape() : node.shape)[0];
      for (const int column : columns_.of(node.inputs[at + 1])) {
        const int id_column = columns_[column].index;
        IdField& field = *std::prev(
            std::ranges::upper_bound(plan_.id_fields, id_column, {}, &IdField::first_id_column));
        int& bound = field.table_heights[id_column - field.first_id_column];
        bound = std::min(bound, height);
      }
    }
  }

  void add_level(const Tensors& level) {
    const int now = count_of(plan_.phases);
    Phase phase;
    std::int64_t work = 0;
    for (const Tensor& tensor : level) {
      const Node& node = *tensor.node();
      std::vector<Address> operands;
      for (const Tensor& input : node.inputs) {
        operands.push_back(addresses_.at(input.node()));
        keep(input, now);
      }
      Address& result = addresses_[&node];
      if (node.kind == Kind::kRowShare) {
        result = plan_.row_share;
      } else if (node.inputs.empty()) {
        result = plan_.add_buffer(node.shape.size(), tensor);
      } else if (const auto offset = alias_offset(node)) {
        result = operands[0] + *offset;
      } else {
        result = plan_.add_buffer(node.shape.size());
        keep(tensor, now);
        work += add_buffer_tasks(node, result, operands, phase.tasks);
      }
    }
    phase.parallel = work >= kParallelWork;
    plan_.phases.push_back(std::move(phase));
  }

  /// Adds two phases, for a tile program and its sums, and returns the program.
  Steps add_rows(const Tensors& rows, Spills& spills) {
    const int now = count_of(plan_.phases);
    TileProgram program(columns_, addresses_, options_.tile_rows);
    BatchSums sums(columns_, options_, program, spills, plan_);
    for (const Tensor& tensor : rows) {
      const Node& node = *tensor.node();
      if (graph::reduces_batch(node)) {
        addresses_[&node] = sums.add(node, sparse_output(node));
        keep(tensor, now);
        keep(tensor, now + 1);
        continue;
      }
      if (node.kind == Kind::kInput && !node.holds_ids) {
        addresses_[&node] = plan_.add_buffer(0, tensor);
      }
      for (const Tensor& input : node.inputs) {
        if (!input.shape().batched()) keep(input, now);
      }
      program.compute(node);
      for (int output = 0; output < count_of(outputs_); ++output) {
        if (outputs_[output].node() != &node) continue;
        plan_.outputs[output].rows = sums.store(columns_.of(tensor));
      }
    }
    plan_.phases.push_back({.shard_size = sums.shard_size()});
    plan_.phases.push_back({.tasks = sums.finish(), .parallel = true});
    return program.finish();
  }

  /// The output that a scatter is, if nothing needs its whole table; else -1.
  int sparse_output(const Node& node) const {
    if (!options_.sparse_outputs || node.kind != Kind::kScatter || read_.contains(&node)) return -1;
    if (!options_.for_gpu && node.shape[0] / 2 <= options_.batch_size) return -1;
    if (std::ranges::count(outputs_, &node, &Tensor::node) != 1) return -1;
    return static_cast<int>(std::ranges::find(outputs_, &node, &Tensor::node) - outputs_.begin());
  }

  /// Extends the life of the buffer that holds `x` to `phase`.
  void keep(const Tensor& x, int phase) {
    const int buffer = addresses_.at(x.node()).buffer;
    if (buffer < 0 || plan_.buffers[buffer].owner.defined()) return;
    int& last = lifetimes_.try_emplace(buffer, phase, phase).first->second.second;
    last = std::max(last, phase);
  }

  /// A buffer takes the place of an equally large one whose life has ended.
  void lay_out_arena() {
    constexpr std::size_t kCacheLine = 16;
    std::map<std::size_t, std::multimap<int, std::size_t>> places_by_size;
    for (const auto& [number, life] : lifetimes_) {
      Buffer& buffer = plan_.buffers[number];
      const auto size = round_up<std::size_t>(buffer.size, kCacheLine);
      auto& places = places_by_size[size];
      if (!places.empty() && places.begin()->first < life.first) {
        buffer.arena_offset = places.extract(places.begin()).mapped();
      } else {
        buffer.arena_offset = std::exchange(plan_.arena_size, plan_.arena_size + size);
      }
      places.emplace(life.second, buffer.arena_offset);
    }
  }

  const Options& options_;
  const Tensors& outputs_;
  Plan plan_;
  Columns columns_;
  Addresses addresses_;
  std::vector<Stage> stages_;
  std::unordered_set<const Node*> read_;
  /// For each arena buffer, the first and the last phase that use it.
  std::map<int, std::pair<int, int>> lifetimes_;
};

}  // namespace detail

// NOLINTNEXTLINE(misc-definitions-in-headers)
BALEEN_PRECOMPILED Plan make_plan(const Tensors& outputs, const Options& options) {
  return detail::Planner(outputs, options).take();
}

}  // namespace baleen::plan

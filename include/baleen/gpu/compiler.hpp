#pragma once

// From a graph to GPU code. The CPU's planner does the fusing; this chooses the path. A model is
// fused if its tile and the weights that the tile reads fit in one block's shared memory.

#include <algorithm>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "baleen/gpu/task_code.hpp"
#include "baleen/gpu/tile_code.hpp"
#include "baleen/tensor/plan/planner.hpp"

namespace baleen::gpu {

struct Goal {
  enum class Kind {
    kOutputs,  ///< leave the outputs in the stash and the arena
    kLoss,     ///< record the only output for each step
    kTrain,    ///< the outputs are the gradients of `parameters`, then the loss
  };

  Kind kind = Kind::kOutputs;
  Tensors outputs;
  int batch_size = 1;
  Tensors parameters{};
  bool clips = false;
};

struct Compiled {
  plan::Plan plan;
  Code code;
  /// For Kind::kOutputs: the place of each output that has no batch axis.
  std::vector<int> output_places;
};

namespace detail {

class Compiler {
 public:
  Compiler(const Goal& goal, Layout& layout, bool fused)
      : goal_(goal),
        layout_(layout),
        result_{make_plan(goal, fused), {}, {}},
        places_(result_.plan, layout),
        setting_{places_, fused, plan::round_up(goal.batch_size, kTileRows),
                 {},      {},    plan::kMaxColumns * 4} {
    code_.fused = fused;
    code_.program = {.stash_size = plan_.stash_size,
                     .padded_rows = setting_.padded_rows,
                     .row_share = places_.of(plan_.row_share)};
    place_constants();
    place_ids_and_cells();
  }

  /// Nothing if the program is to be fused and does not fit.
  std::optional<Compiled> compile(std::size_t shared_bytes) {
    if (code_.fused) stage_shared_values();
    if (code_.fused && code_.shared_bytes(false) > shared_bytes) return {};
    TileCode tiles(code_);
    TaskCode tasks(code_, places_, setting_.cells);
    for (const plan::Phase& phase : plan_.phases) {
      if (!phase.tile_program.empty())
        tiles.add_stage(Cutter::cut(phase.tile_program, setting_), phase.shard_size);
      if (&phase != merged_phase()) tasks.add_phase(phase);
    }
    if (code_.fused && code_.shared_bytes(false) > shared_bytes) return {};
    end_step(tasks);
    code_.program.code_is_shared = code_.fused && code_.shared_bytes(true) <= shared_bytes;
    return std::move(result_);
  }

 private:
  static plan::Plan make_plan(const Goal& goal, bool fused) {
    const bool trains = goal.kind == Goal::Kind::kTrain;
    return plan::make_plan(goal.outputs,
                           {.tile_rows = kTileRows,
                            .lanes = 4,
                            .for_gpu = true,
                            .training = trains,
                            .batch_size = goal.batch_size,
                            .sparse_outputs = trains,
                            .largest_shard_product = fused ? kMaxSize : kSmallestLibraryProduct,
                            .largest_shard = kMaxSize});
  }

  void place_constants() {
    const int first = layout_.reserve(plan_.constants.size());
    for (const auto [column, value] : plan_.constants) {
      const int place = first + plan::count_of(code_.constants);
      setting_.constants[column] = ~place;
      code_.constants.emplace_back(place, value);
    }
  }

  void place_ids_and_cells() {
    for (const plan::IdField& field : plan_.id_fields) {
      const int width = plan::count_of(field.table_heights);
      for (int i = 0; i < width; ++i)
        code_.id_columns.push_back({layout_.field_of(field.input.node()->name), width, i});
    }
    for (const plan::Phase& phase : plan_.phases) {
      for (const plan::Task& task : phase.tasks) {
        const auto* scatter = std::get_if<plan::ScatterTask>(&task);
        if (scatter == nullptr) continue;
        const int size = scatter->height * scatter->width;
        require(size <= kMaxSize - code_.cells, "on a GPU, embedding tables hold at most ",
                kMaxSize, " values");
        Result& cells = sparse_[scatter->sparse_output] = {Source::kCells, code_.cells};
        for (const auto& part : scatter->parts) cells.id_columns.push_back(part.id_column);
        setting_.cells[scatter->number] = std::exchange(code_.cells, code_.cells + size);
      }
    }
  }

  /// Ranges that nearly touch are joined, since each costs a trip to memory.
  void stage_shared_values() {
    constexpr int kSmallGap = 64;
    std::map<int, int> ends;
    const auto note = [&](int first, int count) {
      ends[first] = std::max(ends[first], first + count);
    };
    for (const auto& constant : code_.constants) note(constant.first, 1);
    for (const plan::Phase& phase : plan_.phases) {
      for (const plan::Step& step : phase.tile_program) {
        if (step.kind != plan::StepKind::kMatmul && step.kind != plan::StepKind::kSplat) continue;
        note(places_.of(step.address),
             1 + step.write_places.back() + (step.reads.empty() ? 0 : step.read_places.back()));
      }
    }
    int& size = code_.program.staged_size;
    for (const auto& [first, end] : ends) {
      if (code_.staged.empty() ||
          first > code_.staged.back().from + code_.staged.back().count + kSmallGap) {
        code_.staged.push_back({first, size, 0});
      }
      StagedRange& range = code_.staged.back();
      range.count = std::max(range.count, end - range.from);
      size = range.to + range.count;
    }
    size = plan::round_up(size, 4);
  }

  /// The last phase, if it only collects sums. The end of the step then reads the shards itself,
  /// which saves a barrier.
  const plan::Phase* merged_phase() const {
    if (goal_.kind == Goal::Kind::kOutputs || plan_.phases.empty()) return nullptr;
    const auto only_collects = [](const plan::Task& task) {
      const auto* scatter = std::get_if<plan::ScatterTask>(&task);
      return scatter != nullptr ? scatter->sparse_output >= 0
                                : std::holds_alternative<plan::ShardSumTask>(task);
    };
    return std::ranges::all_of(plan_.phases.back().tasks, only_collects) ? &plan_.phases.back()
                                                                         : nullptr;
  }

  Result result_of(int output) const {
    if (sparse_.contains(output)) return sparse_.at(output);
    const plan::Address address = plan_.outputs[output].address;
    const auto fills_its_buffer = [&](const plan::Task& task) {
      const auto* sum = std::get_if<plan::ShardSumTask>(&task);
      return sum != nullptr && sum->result.buffer == address.buffer;
    };
    const bool in_shards =
        merged_phase() != nullptr && std::ranges::any_of(merged_phase()->tasks, fills_its_buffer);
    return in_shards ? Result{Source::kShards, address.offset}
                     : Result{Source::kBuffer, places_.of(address)};
  }

  void end_step(TaskCode& tasks) {
    if (goal_.kind == Goal::Kind::kOutputs) {
      for (const plan::Output& output : plan_.outputs) {
        result_.output_places.push_back(output.shape.batched() ? 0 : places_.of(output.address));
      }
      return;
    }
    const Tensors& parameters = goal_.parameters;
    const int count = plan::count_of(parameters);
    for (int i = 0; goal_.clips && i < count; ++i)
      tasks.add_norm(result_of(i), parameters[i].shape().size());
    tasks.end_pass();
    tasks.add_finish(result_of(count));
    for (int i = 0; i < count; ++i)
      tasks.add_update(result_of(i), parameters[i].shape(), layout_.place_of(parameters[i]));
    tasks.end_pass();
  }

  const Goal& goal_;
  Layout& layout_;
  Compiled result_;
  const plan::Plan& plan_ = result_.plan;
  Code& code_ = result_.code;
  Places places_;
  Setting setting_;
  std::map<int, Result> sparse_;
};

}  // namespace detail

inline Compiled compile(const Goal& goal, Layout& layout, std::size_t shared_bytes) {
  Layout trial = layout;
  if (std::optional<Compiled> fused = detail::Compiler(goal, trial, true).compile(shared_bytes)) {
    layout = std::move(trial);
    return std::move(*fused);
  }
  return detail::Compiler(goal, layout, false).compile(shared_bytes).value();
}

}  // namespace baleen::gpu

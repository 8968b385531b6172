#pragma once

// From a graph to GPU code. The CPU's planner does the fusing; this chooses the path. A model is
// fused if its tile fits in one block's shared memory and its products are not too large. Their
// weights are staged there too if they fit, and else read from L2.

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "baleen/gpu/cutter.hpp"
#include "baleen/gpu/graph_code.hpp"
#include "baleen/gpu/options.hpp"
#include "baleen/gpu/task_code.hpp"
#include "baleen/gpu/tile_code.hpp"
#include "baleen/tensor/graph.hpp"
#include "baleen/tensor/plan/make_plan.hpp"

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

/// What one block has.
struct BlockLimits {
  static BlockLimits of(const Runtime::Limits& limits, const CudaOptions& options) {
    return {limits.warps, options.shared_bytes, static_cast<std::size_t>(limits.shared_bytes)};
  }

  int warps = 0;
  /// For a fused model, and for a pass of any other.
  std::size_t fused_bytes = 0;
  std::size_t pass_bytes = 0;
};

struct Compiled {
  plan::Plan plan;
  Code code;
  /// For Kind::kOutputs: the place of each output that has no batch axis.
  std::vector<int> output_places;
};

namespace detail {

enum class Path { kStaged, kFused, kGraph };

/// Every tile of a fused model reads all its weights, and every shard holds their gradients.
inline constexpr int kMostFusedWeights = 1 << 18;

class Compiler {
 public:
  Compiler(const Goal& goal, Layout& layout, const BlockLimits& block, Path path)
      : goal_(goal),
        layout_(layout),
        block_(block),
        path_(path),
        result_{make_plan(goal, path != Path::kGraph), {}, {}},
        places_(result_.plan, layout),
        staging_(plan_, places_, code_),
        setting_{places_,
                 staging_,
                 path != Path::kGraph,
                 block.warps,
                 plan::round_up(goal.batch_size, kTileRows),
                 plan_.columns} {
    code_.fused = setting_.fused;
    code_.program = {.stash_size = plan_.stash_size,
                     .padded_rows = setting_.padded_rows,
                     .row_share = places_.of(plan_.row_share)};
  }

  /// Nothing if the program is to be fused and does not fit.
  std::optional<Compiled> compile() {
    if (code_.fused && staging_.weights() > kMostFusedWeights) return {};
    if (path_ == Path::kStaged) staging_.stage_weights();
    if (!fits()) return {};
    place_constants();
    place_cells();
    for (const plan::IdField& field : plan_.id_fields) {
      setting_.id_fields.push_back({layout_.field_of(field.input.node()->name),
                                    field.first_id_column, plan::count_of(field.table_heights)});
    }
    TaskCode tasks(code_, places_, setting_.cells);
    code_.fused ? add_phases(TileCode(code_, setting_), tasks)
                : add_phases(GraphCode(code_, setting_, block_.pass_bytes), tasks);
    // The zeros are there even without a tile.
    code_.program.columns = std::max(code_.program.columns, 1);
    if (!fits()) return {};
    end_step(tasks);
    code_.lists.resize(code_.lists.size() + kListSlack);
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
                            .largest_shard_product = fused ? kMaxSize : kSmallestLibraryProduct});
  }

  template <class StageCode>
  void add_phases(StageCode&& stages, TaskCode& tasks) {
    for (const plan::Phase& phase : plan_.phases) {
      if (!phase.tile_program.empty()) stages.add_stage(Cutter::cut(phase.tile_program, setting_));
      code_.program.shard_size = std::max(code_.program.shard_size, phase.shard_size);
      if (&phase != merged_phase()) tasks.add_phase(phase);
    }
  }

  bool fits() const { return !code_.fused || code_.least_shared_bytes() <= block_.fused_bytes; }

  void place_constants() {
    const int first = layout_.reserve(plan_.constants.size());
    for (const auto [column, value] : plan_.constants) {
      if (column == plan::kZeroColumn) continue;
      const int place = first + plan::count_of(code_.constants);
      setting_.constants[column] = staging_.operand(place);
      code_.constants.emplace_back(place, value);
    }
  }

  void place_cells() {
    for (const plan::Phase& phase : plan_.phases) {
      for (const plan::Task& task : phase.tasks) {
        const auto* scatter = std::get_if<plan::ScatterTask>(&task);
        if (scatter == nullptr) continue;
        const int size = scatter->height * scatter->width;
        require(size <= kMaxSize - kQuad - code_.cells, "on a GPU, embedding tables hold at most ",
                kMaxSize, " values");
        if (scatter->sparse_output >= 0) sparse_[scatter->sparse_output] = sparse_result(*scatter);
        setting_.cells[scatter->number] = code_.cells;
        code_.cells += plan::round_up(size, kQuad);
      }
    }
  }

  /// A table is visited by the batch's ids where those are fewer than its rows.
  Result sparse_result(const plan::ScatterTask& scatter) {
    Result result{Source::kCells, code_.cells, code_.batch_ids};
    std::set<int> id_columns;
    for (const auto& part : scatter.parts) id_columns.insert(part.id_column);
    if (std::int64_t{setting_.padded_rows} * plan::count_of(id_columns) >= scatter.height)
      return result;
    for (const int column : id_columns) {
      setting_.batch_ids[{scatter.number, column}] = code_.batch_ids;
      code_.batch_ids += setting_.padded_rows;
    }
    result.ids = code_.batch_ids - result.first_id;
    return result;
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
  BlockLimits block_;
  Path path_;
  Compiled result_;
  const plan::Plan& plan_ = result_.plan;
  Code& code_ = result_.code;
  Places places_;
  Staging staging_;
  Setting setting_;
  std::map<int, Result> sparse_;
};

}  // namespace detail

inline Compiled compile(const Goal& goal, Layout& layout, const BlockLimits& block) {
  for (const detail::Path path : {detail::Path::kStaged, detail::Path::kFused}) {
    Layout trial = layout;
    if (std::optional<Compiled> fused = detail::Compiler(goal, trial, block, path).compile()) {
      layout = std::move(trial);
      return std::move(*fused);
    }
  }
  return detail::Compiler(goal, layout, block, detail::Path::kGraph).compile().value();
}

}  // namespace baleen::gpu

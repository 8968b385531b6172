#pragma once

// Writes the passes of tasks: a plan's own, and the end of a training or validation step.

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>
#include <variant>
#include <vector>

#include "baleen/gpu/code.hpp"

namespace baleen::gpu {

/// A gradient or a loss, as a task reads it.
struct Result {
  Source source = Source::kBuffer;
  int place = 0;
  /// For cells: the batch's ids that name their rows, if those are kept.
  int first_id = 0;
  int ids = 0;
};

class TaskCode {
 public:
  TaskCode(Code& code, const Places& places, const std::map<int, int>& cells)
      : code_(code), places_(places), cells_(cells) {}

  void add_phase(const plan::Phase& phase) {
    for (const plan::Task& task : phase.tasks)
      std::visit([this](const auto& each) { this->add(each); }, task);
    end_pass();
  }

  void add_norm(const Result& gradient, int size) {
    push({TaskKind::kNorm, size, gradient.source, 0, 0, gradient.place});
  }

  void add_update(const Result& gradient, const Shape& shape, int weights) {
    Task task{TaskKind::kUpdate,        shape.size(), gradient.source,
              shape.rank() > 1 ? 1 : 0, weights,      gradient.place};
    const int run = gradient.source == Source::kCells ? shape[1] : shape.size();
    if (run % kQuad == 0 && gradient.place % kQuad == 0) task.pack = kQuad;
    if (gradient.ids > 0) {
      task.kind = TaskKind::kUpdateRows;
      task.count = gradient.ids * run;
      task.b = run / task.pack;
      task.c = gradient.first_id;
    } else if (gradient.source != Source::kCells) {
      task.c = code_.dense_weights;
      code_.dense_weights += plan::round_up(shape.size(), kQuad);
    }
    task.count /= task.pack;
    push(task);
  }

  void add_finish(const Result& loss) {
    push({TaskKind::kFinish, 1, loss.source, 0, 0, loss.place});
  }

  void end_pass() {
    const int end = plan::count_of(code_.tasks);
    if (end > first_)
      code_.schedule.emplace_back(Pass{.first = first_, .end = end, .parts = chunks_});
    first_ = end;
    chunks_ = 0;
  }

 private:
  void add(const plan::ShardSumTask& task) {
    push({TaskKind::kCollect, task.count, Source::kShards, 0, places_.of(task.result), task.first});
  }

  void add(const plan::ScatterTask& task) {
    if (task.sparse_output >= 0) return;
    push({TaskKind::kCollect, task.height * task.width, Source::kCells, 0, places_.of(task.result),
          cells_.at(task.number)});
  }

  /// A plan for the GPU has none: its tile program holds every weight gradient.
  static void add(const plan::OuterTask& /*task*/) {}

  void add(const plan::MapTask& task) {
    const std::vector<plan::Address>& x = task.operands;
    push({TaskKind::kMap, task.count, Source::kBuffer, task.primitive, places_.of(task.result),
          places_.of(x[0]), places_.of(x[x.size() / 2]), places_.of(x.back())});
  }

  /// Runs send values; a thread must fetch them, so that each sum has one order.
  void add(const plan::RemapTask& task) {
    std::vector<int> starts(task.count + 1);
    for (const Run& run : task.runs) {
      for (int i = 0; i < run.count; ++i) ++starts[run.target(i) + 1];
    }
    const bool sums_are_long = *std::ranges::max_element(starts) >= 2 * kLanes;
    starts[0] = plan::count_of(code_.task_lists) + task.count + 1;
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    const Task remap{TaskKind::kRemap,        task.count,  Source::kBuffer, sums_are_long ? 1 : 0,
                     places_.of(task.result), list(starts)};
    code_.task_lists.resize(starts.back());
    for (const Run& run : task.runs) {
      const int operand = places_.of(task.operands[run.input]);
      for (int i = 0; i < run.count; ++i)
        code_.task_lists[starts[run.target(i)]++] = operand + run.source(i);
    }
    push(remap, sums_are_long ? task.count : 0);
  }

  void add(const plan::ProductTask& task) {
    const int sizes = list({task.height, task.depth, task.width, places_.of(task.left.first),
                            task.left.row_step, task.left.column_step, places_.of(task.right.first),
                            task.right.row_step, task.right.column_step});
    push({.kind = TaskKind::kProduct, .out = places_.of(task.result), .a = sizes},
         plan::blocks_of(task.height, kProductHeight) * plan::blocks_of(task.width, kProductWidth));
  }

  /// Unless `chunks` is given, a lane takes one of the task's values.
  void push(Task task, int chunks = 0) {
    task.first_chunk = chunks_;
    chunks_ += chunks > 0 ? chunks : (task.count - 1) / kLanes + 1;
    code_.tasks.push_back(task);
  }

  int list(const std::vector<int>& values) {
    code_.task_lists.append_range(values);
    return plan::count_of(code_.task_lists) - plan::count_of(values);
  }

  Code& code_;
  const Places& places_;
  const std::map<int, int>& cells_;
  int first_ = 0;
  int chunks_ = 0;
};

}  // namespace baleen::gpu

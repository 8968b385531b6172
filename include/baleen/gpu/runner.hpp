#pragma once

// Puts compiled code on the device and launches it.

#include <algorithm>
#include <functional>
#include <span>
#include <utility>
#include <variant>
#include <vector>

#include "baleen/cuda/sums.hpp"
#include "baleen/gpu/compiler.hpp"
#include "baleen/gpu/memory.hpp"
#include "baleen/math/batches.hpp"

namespace baleen::gpu {

/// An arena that holds the layout's parameters and constants.
inline float* make_arena(Memory& memory, Layout& layout) {
  auto* arena = memory.zeros<float>(layout.size());
  for (const Tensor& each : layout.stored()) {
    memory.transfer(arena + layout.place_of(each), each.values().data(), each.values().size());
  }
  return arena;
}

inline void check_cells(std::uint32_t overflowed) {
  require(overflowed == 0, "an embedding's gradient is not finite, or is above ", kLargestCell,
          " for one row: lower the learning rate, or scale the loss down");
}

class Runner {
 public:
  Runner(Runtime& runtime, const Code& code, float* arena, bool strict)
      : runtime_(runtime),
        memory_(runtime),
        code_(code),
        multiprocessors_(runtime.limits().multiprocessors) {
    Program& program = member.program = code.program;
    std::vector<Pass> passes;
    for (const auto& entry : code.schedule) {
      if (const auto* pass = std::get_if<Pass>(&entry)) passes.push_back(*pass);
    }
    program.items = memory_.array_of(code.items);
    program.lists = memory_.array_of(code.lists);
    program.tasks = memory_.array_of(code.tasks);
    program.task_lists = memory_.array_of(code.task_lists);
    program.passes = memory_.array_of(passes);
    program.shares = memory_.array_of(code.shares);
    program.staged = memory_.array_of(code.staged);
    program.uniforms = memory_.array_of(code.uniforms);
    for (const auto& [place, value] : code.constants) memory_.transfer(arena + place, &value, 1);

    const std::size_t rows = program.padded_rows;
    member.strict = strict;
    member.arena = arena;
    member.scratch = memory_.zeros<float>(code.fused ? 0 : rows * program.columns);
    member.stash = memory_.zeros<float>(rows / kTileRows * program.stash_size);
    member.shards = memory_.zeros<float>(std::size_t{1} * shards() * program.shard_size);
    member.batch_ids = memory_.zeros<int>(code.batch_ids);
    member.cells = memory_.zeros<Cells>(code.cells / kQuad);
    on_device_ = memory_.zeros<Member>(1);
    for (const Pass& pass : passes) useful_blocks_ = std::max(useful_blocks_, blocks_for(pass));
  }

  /// The owner fills in the feed, `overflowed`, and what training needs.
  Member member;

 private:
  friend class Launcher;

  int shards() const { return shards_for(code_.program.padded_rows / kTileRows, false); }

  int blocks_for(const Pass& pass) const {
    // A multiprocessor issues from four warps at a time.
    return pass.over_tiles ? shards() * pass.parts : shards() + plan::blocks_of(pass.parts, 4);
  }

  std::size_t shared_bytes_with_code() const {
    const auto room = []<class... T>(const Array<T>&... arrays) {
      return (shared_room(arrays.size * sizeof(T)) + ...);
    };
    const Program& program = member.program;
    return code_.least_shared_bytes() + room(member.feed.fields, program.passes, program.tasks,
                                             program.items, program.lists, program.staged,
                                             program.uniforms);
  }

  /// A step that records a loss sets the next step's share on the device.
  void set_row_share() {
    if (member.losses != nullptr && std::exchange(has_started_, true)) return;
    const Feed& feed = member.feed;
    const float share =
        1 / static_cast<float>(math::batch_size(feed.row_count, feed.steps, feed.first_step));
    memory_.transfer(member.arena + member.program.row_share, &share, 1);
  }

  void replay_steps() {
    memory_.transfer(on_device_, &member, 1);
    if (!step_) step_ = runtime_.record([this] { give_step(); });
    for (int step = member.feed.first_step; step < member.feed.end_step; ++step) step_();
  }

  Gemm resolved(const PlannedGemm& gemm) const {
    const auto of = [&](const PlannedGemm::Matrix& matrix) {
      const std::size_t index = matrix.first.index;
      return Gemm::Matrix{matrix.first.in_scratch
                              ? member.scratch + index * code_.program.padded_rows
                              : member.arena + index,
                          matrix.stride, matrix.transposed};
    };
    return {gemm.m, gemm.n, gemm.k, of(gemm.a), of(gemm.b), of(gemm.c)};
  }

  /// The pass at `entry` of the schedule, if it is so few tasks that one block does as well as
  /// many.
  bool is_tiny(std::size_t entry) const {
    const Pass* pass =
        entry < code_.schedule.size() ? std::get_if<Pass>(&code_.schedule[entry]) : nullptr;
    return pass != nullptr && !pass->over_tiles && pass->parts <= runtime_.limits().warps;
  }

  void give_step() const {
    int passes_before = 0;
    for (std::size_t entry = 0; entry < code_.schedule.size(); ++entry) {
      const auto* pass = std::get_if<Pass>(&code_.schedule[entry]);
      if (pass == nullptr) {
        std::vector<Gemm> gemms;
        for (const PlannedGemm& gemm : std::get<1>(code_.schedule[entry]))
          gemms.push_back(resolved(gemm));
        runtime_.multiply(gemms, member.strict);
        continue;
      }
      Launch launch{
          .mode = Launch::Mode::kOnePass,
          .members = on_device_,
          .blocks = is_tiny(entry) ? 1 : std::clamp(blocks_for(*pass), 1, multiprocessors_),
          .shared_bytes = pass->shared_bytes,
          .pass = *pass,
          .next_pass = ++passes_before};
      for (; is_tiny(entry) && is_tiny(entry + 1); ++entry) ++passes_before;
      launch.end_pass = passes_before;
      runtime_.launch(launch);
    }
    runtime_.launch({.mode = Launch::Mode::kNextStep, .members = on_device_});
  }

  Runtime& runtime_;
  Memory memory_;
  const Code& code_;
  int multiprocessors_;
  Member* on_device_ = nullptr;
  bool has_started_ = false;
  int useful_blocks_ = 1;
  std::function<void()> step_;
};

/// Runs the steps of several runners' feeds: the fused ones side by side in one launch.
class Launcher {
 public:
  Launcher(Runtime& runtime, std::size_t most_runners, std::size_t shared_bytes)
      : runtime_(runtime),
        memory_(runtime),
        members_(memory_.zeros<Member>(most_runners)),
        multiprocessors_(runtime.limits().multiprocessors),
        shared_bytes_(shared_bytes) {}

  void run(std::span<Runner* const> runners) const {
    std::vector<Member> fused;
    Launch launch{.members = members_};
    for (Runner* runner : runners) {
      runner->set_row_share();
      if (!runner->code_.fused) {
        runner->replay_steps();
        continue;
      }
      fused.push_back(runner->member);
      launch.team = std::max(launch.team, runner->useful_blocks_);
    }
    if (fused.empty()) return;
    launch.team = std::clamp(multiprocessors_ / plan::count_of(fused), 1, launch.team);
    launch.blocks = launch.team * plan::count_of(fused);
    for (const Runner* runner : runners) {
      if (!runner->code_.fused) continue;
      std::size_t bytes = runner->shared_bytes_with_code();
      if (bytes > shared_bytes_) launch.mode = Launch::Mode::kFusedLongCode;
      if (launch.team == 1) bytes += runner->member.program.shard_size * sizeof(float);
      bytes = std::min(bytes, shared_bytes_);
      launch.shared_bytes = std::max(launch.shared_bytes, static_cast<int>(bytes));
    }
    memory_.transfer(members_, fused.data(), fused.size());
    runtime_.launch(launch);
  }

 private:
  Runtime& runtime_;
  Memory memory_;
  Member* members_;
  int multiprocessors_;
  std::size_t shared_bytes_;
};

}  // namespace baleen::gpu

#pragma once

// What one warp does for one chunk of a task.

#include <cstddef>
#include <cstdint>

#include "baleen/cuda/items.hpp"
#include "baleen/math/batches.hpp"

namespace baleen::gpu {

/// One step of one member.
struct Step {
  BALEEN_FORMULA Step(const Member& of, int in_epoch)
      : member(of),
        index(in_epoch),
        number(of.steps_before + in_epoch + 1),
        first_position(math::batch_start(of.feed.row_count, of.feed.steps, in_epoch)),
        rows(math::batch_size(of.feed.row_count, of.feed.steps, in_epoch)),
        tiles(of.program.padded_rows / kTileRows),
        shards(tiles < kMostShards ? tiles : kMostShards) {}

  const Member& member;
  int index;
  /// Counted from 1 over all epochs.
  std::uint32_t number;
  int first_position;
  int rows;
  /// Fixed by the largest batch, so the last tile of a smaller one may be empty.
  int tiles;
  int shards;

  BALEEN_FORMULA unsigned long long* norm_bins(std::uint32_t of_step) const {
    return member.norm_bins + of_step % 2 * kNormBins;
  }
};

BALEEN_FORMULA inline float read_source(const Step& step, const Task& task, int i) {
  const Member& member = step.member;
  if (task.source == Source::kBuffer) return member.arena[task.a + i];
  if (task.source == Source::kCells) return from_cell(member.cells[task.a + i]);
  const float* sums = member.shards + task.a + i;
  float total = 0;
#ifdef __CUDA_ARCH__
#pragma unroll 16
#endif
  for (std::size_t shard = 0; shard < static_cast<std::size_t>(step.shards); ++shard)
    total += sums[shard * member.program.shard_size];
  return total;
}

/// An embedding weight moves only if it has a gradient, and first catches up.
template <class Block>
BALEEN_FORMULA void update_weight(const Step& step, const Task& task, const math::UpdateRule& rule,
                                  int i) {
  const Member& member = step.member;
  const bool is_lazy = task.source == Source::kCells;
  // Several rows of the batch may name this cell; the exchange gives it to one.
  const float gradient = is_lazy
                             ? from_cell(Block::atomic_exchange(member.cells + task.a + i, 0ULL))
                             : read_source(step, task, i);
  if (is_lazy && gradient == 0) return;
  float* value = member.arena + task.out + i;
  float* moments = member.moments + 2 * (static_cast<std::size_t>(task.out) + i);
  math::Weight<float> weight{*value, moments[0], moments[1]};
  if (is_lazy) {
    const auto pause = static_cast<int>(step.number - member.last_step[task.a + i] - 1);
    member.last_step[task.a + i] = step.number;
    math::catch_up(rule,
                   pause < member.lags.size ? member.lags.data[pause] : math::lag_of(rule, pause),
                   weight);
  }
  math::update(rule, gradient, weight);
  *value = weight.value;
  moments[0] = weight.mean;
  moments[1] = weight.root;
}

template <class Block>
BALEEN_FORMULA void update_chunk(const Block& block, const Step& step, const Task& task,
                                 int first) {
  const Member& member = step.member;
  math::UpdateRule rule = member.rules[step.index];
  if (task.option == 0) rule.decay = 0;
  if (member.clip_norm > 0) {
    rule.gradient_scale =
        fminf(1, member.clip_norm / sqrtf(total_of_bins(block, step.norm_bins(step.number))));
  }
  block.lanes([&](int lane) {
    int i = first + lane;
    if (i >= task.count) return;
    if (task.kind == TaskKind::kUpdateRows) {
      const int padded_rows = member.program.padded_rows;
      const int row = i / task.b % padded_rows;
      if (row >= step.rows) return;
      const std::size_t id_column =
          member.program.task_lists.data[task.c + i / task.b / padded_rows];
      i = member.batch_ids[id_column * padded_rows + row] * task.b + i % task.b;
    }
    update_weight<Block>(step, task, rule, i);
  });
}

/// The list holds the height, depth and width, then the place and two steps of each factor.
template <class Block>
BALEEN_FORMULA void product_chunk(const Block& block, const Member& member, const Task& task,
                                  int chunk) {
  const int* list = member.program.task_lists.data + task.a;
  const int height = list[0];
  const int width = list[2];
  const int across = (width + kProductWidth - 1) / kProductWidth;
  const int top = chunk / across * kProductHeight;
  const int left = chunk % across * kProductWidth;
  float* arena = member.arena;
  block.product(
      member.strict, list[1],
      [&](int m, int k) {
        return top + m < height ? arena[list[3] + (top + m) * list[4] + k * list[5]] : 0.0F;
      },
      [&](int k, int n) {
        return left + n < width ? arena[list[6] + k * list[7] + (left + n) * list[8]] : 0.0F;
      },
      [&](int m, int n, float value) {
        if (top + m < height && left + n < width)
          arena[task.out + (top + m) * width + left + n] = value;
      });
}

/// The sum of every `step`th place of output i, from the `first` on.
BALEEN_FORMULA inline float remapped(const Member& member, const Task& task, int i, int first,
                                     int step) {
  const int* lists = member.program.task_lists.data;
  float total = 0;
  for (int at = lists[task.a + i] + first; at < lists[task.a + i + 1]; at += step)
    total += member.arena[lists[at]];
  return total;
}

BALEEN_FORMULA inline void finish_step(const Step& step, const Task& task, int lane) {
  const Member& member = step.member;
  if (member.clip_norm > 0) step.norm_bins(step.number + 1)[lane] = 0;
  if (lane > 0) return;
  member.losses[step.index] = read_source(step, task, 0);
  const int next_rows = math::batch_size(member.feed.row_count, member.feed.steps,
                                         (step.index + 1) % member.feed.steps);
  member.arena[member.program.row_share] = 1 / static_cast<float>(next_rows);
}

BALEEN_FORMULA inline void compute_value(const Step& step, const Task& task, int i) {
  float* arena = step.member.arena;
  if (task.kind == TaskKind::kMap) {
    arena[task.out + i] =
        apply_primitive(task.option, arena[task.a + i], arena[task.b + i], arena[task.c + i]);
  } else if (task.kind == TaskKind::kRemap) {
    arena[task.out + i] = remapped(step.member, task, i, 0, 1);
  } else {
    arena[task.out + i] = read_source(step, task, i);
    if (task.source == Source::kCells) step.member.cells[task.a + i] = 0;
  }
}

template <class Block>
BALEEN_FORMULA void run_chunk(const Block& block, const Step& step, const Task& task, int chunk) {
  if (task.kind == TaskKind::kProduct) return product_chunk(block, step.member, task, chunk);
  if (task.kind == TaskKind::kFinish)
    return block.lanes([&](int lane) { finish_step(step, task, lane); });
  if (task.kind == TaskKind::kRemap && task.option != 0) {
    const float total =
        block.sum([&](int lane) { return remapped(step.member, task, chunk, lane, kLanes); });
    return block.lanes([&](int lane) {
      if (lane == 0) step.member.arena[task.out + chunk] = total;
    });
  }
  const int first = chunk * kLanes;
  if (task.kind == TaskKind::kUpdate || task.kind == TaskKind::kUpdateRows)
    return update_chunk(block, step, task, first);
  if (task.kind == TaskKind::kNorm) {
    const float squares = block.sum([&](int lane) {
      return first + lane < task.count ? math::square(read_source(step, task, first + lane)) : 0.0F;
    });
    return block.lanes([&](int lane) {
      if (lane == 0) add_to_bins<Block>(step.norm_bins(step.number), squares);
    });
  }
  block.lanes([&](int lane) {
    if (first + lane < task.count) compute_value(step, task, first + lane);
  });
}

}  // namespace baleen::gpu

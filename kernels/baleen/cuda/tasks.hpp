#pragma once

// What one warp does for one chunk of a task.

#include <cstddef>
#include <cstdint>

#include "baleen/cuda/fragments.hpp"
#include "baleen/cuda/updates.hpp"
#include "baleen/math/primitives.hpp"

namespace baleen::gpu {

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
  const int depth = list[1];
  using Own = Fragments<1, 1, 1>;
  block.template product<Own>(
      member.strict, (depth + kProductDepth - 1) / kProductDepth,
      [&](Own& own, int step) {
        for (int half = 0; half < 2; ++half) {
          const int k = step * kProductDepth + own.place + 4 * half;
          const int n = left + own.group;
          own.right[0][0][half] =
              k < depth && n < width ? arena[list[6] + k * list[7] + n * list[8]] : 0.0F;
          for (int i = 0; i < 2; ++i) {
            const int m = top + own.group + 8 * i;
            own.left[0][0][2 * half + i] =
                k < depth && m < height ? arena[list[3] + m * list[4] + k * list[5]] : 0.0F;
          }
        }
      },
      [&](const Own& own) {
        for (int i = 0; i < 4; ++i) {
          const int m = top + own.group + 8 * (i / 2);
          const int n = left + 2 * own.place + i % 2;
          if (m < height && n < width) arena[task.out + m * width + n] = own.sums[0][0][i];
        }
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
  member.losses[step.index] = read_source<1>(step, task, 0)[0];
  const int next_rows = math::batch_size(member.feed.row_count, member.feed.steps,
                                         (step.index + 1) % member.feed.steps);
  member.arena[member.program.row_share] = 1 / static_cast<float>(next_rows);
}

BALEEN_FORMULA inline void compute_value(const Step& step, const Task& task, int i) {
  float* arena = step.member.arena;
  if (task.kind == TaskKind::kMap) {
    const float operands[] = {arena[task.a + i], arena[task.b + i], arena[task.c + i]};
    math::Primitives::visit(task.option, [&](auto each) {
      arena[task.out + i] = math::value_of<decltype(each)>([&](int k) { return operands[k]; });
    });
  } else if (task.kind == TaskKind::kRemap) {
    arena[task.out + i] = remapped(step.member, task, i, 0, 1);
  } else {
    arena[task.out + i] = read_source<1>(step, task, i)[0];
    if (task.source == Source::kCells) *cell_at(step.member.cells, task.a + i) = 0;
  }
}

template <class Block>
BALEEN_FORMULA void run_chunk(const Block& block, const Step& step, const math::UpdateRule& rule,
                              const Task& task, int chunk) {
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
    return update_chunk(block, step, rule, task, first);
  if (task.kind == TaskKind::kNorm) {
    const float squares = block.sum([&](int lane) {
      return first + lane < task.count ? math::square(read_source<1>(step, task, first + lane)[0])
                                       : 0.0F;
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

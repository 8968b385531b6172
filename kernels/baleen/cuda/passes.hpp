#pragma once

// What one block does in a launch.

#include <cstddef>
#include <cstdint>

#include "baleen/cuda/items.hpp"
#include "baleen/cuda/tasks.hpp"

namespace baleen::gpu {

/// The blocks that share a pass. Their barrier has two halves, so that what does not depend on the
/// last pass is done in between.
template <class Block>
struct Team {
  const Block& block;
  int rank;
  int size;
  std::uint32_t* arrivals;
  std::uint32_t expected = 0;
  bool is_waiting = false;

  BALEEN_FORMULA void arrive() {
    wait();
    block.sync();
    if (size == 1) return;
    block.signal(arrivals);
    expected += size;
    is_waiting = true;
  }

  BALEEN_FORMULA void wait() {
    if (!is_waiting) return;
    block.await_signals(arrivals, expected);
    block.sync();
    is_waiting = false;
  }
};

/// Calls work(i) for each i below `count`, on all threads of the block.
template <class Block, class Work>
BALEEN_FORMULA void share_out(const Block& block, int count, const Work& work) {
  block.lanes([&](int lane) {
    for (int i = block.warp() * kLanes + lane; i < count; i += block.warps() * kLanes) work(i);
  });
}

/// Shared memory holds the Member, the staged weights, the operands that all rows share, the
/// columns, and then the code and the sums if they have room.
BALEEN_FORMULA inline float* shared_weights(float* shared) {
  return shared + kSharedMemberBytes / sizeof(float);
}

BALEEN_FORMULA inline float* shared_columns(float* shared, const Program& program) {
  return shared_weights(shared) + kQuad * (program.staged.size + program.uniforms.size);
}

/// What the compiler must know of a launch to address shared memory as such.
template <Launch::Mode Mode>
inline constexpr bool kIsFused =
    Mode == Launch::Mode::kFused || Mode == Launch::Mode::kFusedLongCode;

template <Launch::Mode Mode, class T>
BALEEN_FORMULA const T* code_of(const Array<T>& code, const float* shared) {
  if (Mode != Launch::Mode::kFused) return code.data;
  return reinterpret_cast<const T*>(shared + code.shared_place);
}

/// The data do not depend on the last pass, so they are fetched before the team's wait.
template <Launch::Mode Mode, class Block>
BALEEN_FORMULA void load_tile(Team<Block>& team, const Tile& tile, const Pass& pass, bool stages,
                              int shards, float* shared) {
  const Block& block = team.block;
  const Program& program = tile.member.program;
  for (int i = pass.first + block.warp(); i < pass.first_look_up; i += block.warps()) {
    const Item item = code_of<Mode>(program.items, shared)[i];
    const void* field = code_of<Mode>(tile.member.feed.fields, shared)[item.option];
    block.lanes([&](int lane) {
      load_field(block, tile, item, field, lane);
      prefetch_field<Block>(tile, item, field, shards * kTileRows, lane);
    });
  }
  block.await_fetches();
  team.is_waiting ? team.wait() : block.sync();
  for (int i = pass.first_look_up + block.warp(); i < pass.end; i += block.warps()) {
    const Item item = code_of<Mode>(program.items, shared)[i];
    block.lanes([&](int lane) { look_up(block, tile, item, lane); });
  }
  if (stages) {
    float* to = shared_weights(shared);
    const float* arena = tile.member.arena;
    const int* places = code_of<Mode>(program.staged, shared);
    share_out(block, program.staged.size,
              [&](int i) { block.template fetch<kQuad>(to + kQuad * i, arena + places[i]); });
    to = tile.columns - 1;
    places = code_of<Mode>(program.uniforms, shared);
    share_out(block, kQuad * program.uniforms.size,
              [&](int i) { block.template fetch<1>(to - i, arena + places[i / kQuad]); });
  }
  block.await_fetches();
  block.sync();
}

/// Starts copying a share's inputs, and its code if that has room, to shared memory.
template <class Block>
BALEEN_FORMULA void fetch_share(const Block& block, const Share& share, Tile& tile,
                                const Item*& items) {
  const auto fetch_all = [&](float* to, const void* from, int floats) {
    share_out(block, floats / kQuad, [&](int i) {
      block.template fetch<kQuad>(to + kQuad * i, static_cast<const float*>(from) + kQuad * i);
    });
    return to;
  };
  const int* inputs = tile.lists + share.input_list;
  float* const copies = tile.columns + share.first_input_place * kSharedStride;
  if (share.staged_items > 0) {
    float* to = copies + share.inputs * kSharedStride;
    tile.lists = reinterpret_cast<const int*>(fetch_all(to, tile.lists, share.staged_lists));
    items = reinterpret_cast<const Item*>(fetch_all(
        to + share.staged_lists, items, share.staged_items * int{sizeof(Item) / sizeof(float)}));
  }
  // A lane takes one quad of rows from four columns, so it reads the list once for all.
  constexpr int kQuads = kTileRows / kQuad;
  share_out(block, (share.inputs + kQuad - 1) / kQuad * kQuads, [&](int i) {
    const int first = i / kQuads * kQuad;
    const int row = i % kQuads * kQuad;
    const auto homes = read_pack<kQuad>(inputs + first);
    for (int k = 0; k < kQuad; ++k) {
      if (first + k >= share.inputs) break;
      block.template fetch<kQuad>(copies + (first + k) * kSharedStride + row,
                                  tile.homes + std::size_t{tile.stride} * homes[k] + row);
    }
  });
}

/// A unit of work is one part of the items for the tiles of one shard.
template <Launch::Mode Mode, class Block>
BALEEN_FORMULA void run_tiles(Team<Block>& team, const Step& step, const Pass& pass,
                              float* shared) {
  const Block& block = team.block;
  const Member& member = step.member;
  const Program& program = member.program;
  constexpr bool kFused = kIsFused<Mode>;
  const int parts = kFused ? 1 : pass.parts;
  if (team.rank >= step.shards * parts) return;
  const Feed& feed = member.feed;
  const int first_position = math::batch_start(feed.row_count, feed.steps, step.index);
  const int rows = math::batch_size(feed.row_count, feed.steps, step.index);
  for (int unit = team.rank; unit < step.shards * parts; unit += team.size) {
    const int shard = unit / parts;
    const Share share =
        kFused ? Share{.streams = pass.streams} : program.shares.data[pass.streams + unit % parts];
    for (int index = shard; index < step.tiles; index += step.shards) {
      const int first_row = index * kTileRows;
      Tile tile{member,
                kFused,
                code_of<Mode>(program.lists, shared) + share.first_list,
                kFused ? shared_weights(shared) : nullptr,
                kFused ? shared_columns(shared, program) : shared,
                first_row,
                smaller(rows - first_row, kTileRows),
                rows,
                first_position,
                member.shards + static_cast<std::size_t>(shard) * program.shard_size,
                index > shard,
                step.number};
      const Item* items = code_of<Mode>(program.items, shared) + share.first_item;
      if constexpr (!kFused) {
        tile.homes = member.scratch + first_row;
        tile.stride = program.padded_rows;
        tile.arena = member.arena;
        fetch_share(block, share, tile, items);
      }
      load_tile<Mode>(team, tile, pass, kFused && index == team.rank, step.shards, shared);
      run_stream(block, tile, items + tile.lists[share.streams + block.warp()]);
    }
  }
}

template <Launch::Mode Mode, class Block>
BALEEN_FORMULA void run_tasks(Team<Block>& team, const Step& step, const Pass& pass,
                              const float* shared) {
  const Block& block = team.block;
  const Task* tasks = code_of<Mode>(step.member.program.tasks, shared);
  // Blocks that carry tiles are spared if the others suffice, and fetch their next rows meanwhile.
  const int spared = (team.size - step.shards) * block.warps() >= pass.parts ? step.shards : 0;
  const int workers = team.size - spared;
  if (team.rank < spared) return;
  const math::UpdateRule rule =
      step.member.rules == nullptr ? math::UpdateRule{} : step.member.rules[step.index];
  for (int chunk = block.warp() * workers + team.rank - spared, low = pass.first;
       chunk < pass.parts; chunk += workers * block.warps()) {
    for (int high = pass.end; high - low > 1;) {
      const int middle = (low + high) / 2;
      (tasks[middle].first_chunk <= chunk ? low : high) = middle;
    }
    const Task task = tasks[low];
    team.wait();
    run_chunk(block, step, rule, task, chunk - task.first_chunk);
  }
}

template <Launch::Mode Mode, class Block>
BALEEN_FORMULA void run_pass(Team<Block>& team, const Step& step, const Pass& pass, float* shared) {
  pass.over_tiles ? run_tiles<Mode>(team, step, pass, shared)
                  : run_tasks<Mode>(team, step, pass, shared);
}

/// Each team barrier empties L1, so what a block reads in every step moves to shared memory.
template <class Block>
BALEEN_FORMULA const Member& move_in(const Block& block, const Member& original,
                                     const Launch& launch, float* shared) {
  auto* const bytes = reinterpret_cast<char*>(shared);
  // The counters at the Member's end are changing.
  share_out(block, offsetof(Member, arrivals),
            [&](int i) { bytes[i] = reinterpret_cast<const char*>(&original)[i]; });
  share_out(block, kTileRows, [&](int row) { shared_columns(shared, original.program)[row] = 0; });
  block.sync();

  const Program& program = original.program;
  Member& member = *reinterpret_cast<Member*>(shared);
  float* next = shared_columns(shared, program) + kSharedStride * program.columns;
  const auto move = [&]<class T>(const Array<T>& from, Array<T>& to) {
    share_out(block, from.size, [&](int i) { reinterpret_cast<T*>(next)[i] = from.data[i]; });
    share_out(block, 1, [&](int /*first*/) { to.shared_place = static_cast<int>(next - shared); });
    next += shared_room(from.size * sizeof(T)) / sizeof(float);
  };
  if (launch.mode == Launch::Mode::kFused) {
    move(original.feed.fields, member.feed.fields);
    move(program.passes, member.program.passes);
    move(program.tasks, member.program.tasks);
    move(program.items, member.program.items);
    move(program.lists, member.program.lists);
    move(program.staged, member.program.staged);
    move(program.uniforms, member.program.uniforms);
  }
  const bool has_room = (next - shared + program.shard_size) * sizeof(float) <=
                        static_cast<unsigned>(launch.shared_bytes);
  if (has_room && launch.team == 1 && shards_for(program.padded_rows / kTileRows, true) == 1)
    share_out(block, 1, [&](int /*first*/) { member.shards = next; });
  block.sync();
  return member;
}

template <Launch::Mode Mode, class Block>
BALEEN_FORMULA void run_block(const Block& block, const Launch& launch, int index, float* shared) {
  if constexpr (kIsFused<Mode>) {
    Member& original = launch.members[index / launch.team];
    const Member& member = move_in(block, original, launch, shared);
    Team<Block> team{block, index % launch.team, launch.team, &original.arrivals};
    for (int in_epoch = member.feed.first_step; in_epoch < member.feed.end_step; ++in_epoch) {
      const Step step(member, in_epoch, team.size == 1);
      for (int i = 0; i < member.program.passes.size; ++i) {
        run_pass<Mode>(team, step, Pass(code_of<Mode>(member.program.passes, shared)[i]), shared);
        team.arrive();
      }
    }
  } else if constexpr (Mode == Launch::Mode::kNextStep) {
    share_out(block, 1, [&](int /*first*/) { ++launch.members->steps_done; });
  } else {
    const Member& member = *launch.members;
    Team<Block> team{block, index, launch.blocks, nullptr};
    const Step step(member, member.feed.first_step + member.steps_done, false);
    if (launch.pass.over_tiles) return run_tiles<Mode>(team, step, launch.pass, shared);
    Pass pass = launch.pass;
    for (int next = launch.next_pass;; pass = member.program.passes.data[next++]) {
      run_tasks<Mode>(team, step, pass, shared);
      if (next == launch.end_pass) break;
      block.sync();
    }
  }
}

}  // namespace baleen::gpu

#pragma once

// How a warp moves one chunk of the weights.

#include <cstddef>
#include <cstdint>

#include "baleen/cuda/pack.hpp"
#include "baleen/cuda/sums.hpp"
#include "baleen/math/batches.hpp"

namespace baleen::gpu {

/// One step of one member.
struct Step {
  BALEEN_FORMULA Step(const Member& of, int in_epoch, bool on_one_block)
      : member(of),
        index(in_epoch),
        number(of.steps_before + in_epoch + 1),
        tiles(of.program.padded_rows / kTileRows),
        shards(shards_for(tiles, on_one_block)) {}

  const Member& member;
  int index;
  /// Counted from 1 over all epochs.
  std::uint32_t number;
  /// Fixed by the largest batch, so the last tile of a smaller one may be empty.
  int tiles;
  int shards;

  BALEEN_FORMULA unsigned long long* norm_bins(std::uint32_t of_step) const {
    return member.norm_bins + of_step % 2 * kNormBins;
  }
};

/// Pack number i of a task's gradient or loss.
template <int Size>
BALEEN_FORMULA Pack<float, Size> read_source(const Step& step, const Task& task, int i) {
  const Member& member = step.member;
  const int place = task.a + i * Size;
  if (task.source == Source::kBuffer) return read_pack<Size>(member.arena + place);
  Pack<float, Size> total{};
  if (task.source == Source::kCells) {
    const auto cells = read_pack<Size>(cell_at(member.cells, place));
    for (int j = 0; j < Size; ++j) total[j] = from_cell(cells[j]);
    return total;
  }
  const float* sums = member.shards + place;
  const std::size_t apart = member.program.shard_size;
  BALEEN_DEVICE_UNROLL(16)
  for (int shard = 0; shard < step.shards; ++shard) {
    const auto part = read_pack<Size>(sums + shard * apart);
    for (int j = 0; j < Size; ++j) total[j] += part[j];
  }
  return total;
}

/// A float whose quotient and root may be two units off in the last place. Exact ones branch, so a
/// lane's weights would take turns.
struct Rough {
  BALEEN_FORMULA explicit Rough(float of) : value(of) {}

  BALEEN_FORMULA friend Rough operator+(Rough a, Rough b) { return Rough(a.value + b.value); }
  BALEEN_FORMULA friend Rough operator-(Rough a, Rough b) { return Rough(a.value - b.value); }
  BALEEN_FORMULA friend Rough operator*(Rough a, Rough b) { return Rough(a.value * b.value); }
#ifdef __CUDA_ARCH__
  __device__ friend Rough operator/(Rough a, Rough b) {
    return Rough(__fdividef(a.value, b.value));
  }
  __device__ friend Rough sqrt(Rough x) {
    asm("sqrt.approx.f32 %0, %0;" : "+f"(x.value));
    return x;
  }
#else
  BALEEN_FORMULA friend Rough operator/(Rough a, Rough b) { return Rough(a.value / b.value); }
  BALEEN_FORMULA friend Rough sqrt(Rough x) { return Rough(sqrtf(x.value)); }
#endif

  float value;
};

/// Pack number i of a task's weights, with its moments.
template <int Size>
class Weights {
 public:
  BALEEN_FORMULA Weights(const Member& member, const Task& task, int i, float* first_moment)
      : first_value_(member.arena + task.out + i * Size),
        first_moment_(first_moment),
        values_(read_pack<Size>(first_value_)),
        moments_(read_pack<2 * Size>(first_moment_)) {}

  /// Calls change(j, weight j) for each, and writes them back.
  template <class Change>
  BALEEN_FORMULA void change(const Change& change) {
    for (int j = 0; j < Size; ++j) {
      math::Weight<Rough> weight{Rough(values_[j]), Rough(moments_[2 * j]),
                                 Rough(moments_[2 * j + 1])};
      change(j, weight);
      values_[j] = weight.value.value;
      moments_[2 * j] = weight.mean.value;
      moments_[2 * j + 1] = weight.root.value;
    }
    pack_at<Size>(first_value_) = values_;
    pack_at<2 * Size>(first_moment_) = moments_;
  }

 private:
  float* first_value_;
  float* first_moment_;
  Pack<float, Size> values_;
  Pack<float, 2 * Size> moments_;
};

template <int Size>
BALEEN_FORMULA void update_dense(const Step& step, const Task& task, const math::UpdateRule& rule,
                                 int i) {
  Weights<Size> weights(step.member, task, i,
                        step.member.moments + std::size_t{2} * (task.c + i * Size));
  const auto gradient = read_source<Size>(step, task, i);
  weights.change([&](int j, auto& weight) { math::update(rule, Rough(gradient[j]), weight); });
}

/// A pack of an embedding moves only if it has a gradient, and first catches up. Says if it did.
template <int Size>
BALEEN_FORMULA bool update_lazily(const Step& step, const Task& task, const math::UpdateRule& rule,
                                  int i, std::uint32_t last_step) {
  const Member& member = step.member;
  const unsigned cell = task.a + i * Size;
  Weights<Size> weights(member, task, i, member.cells[cell / kQuad].moments + 2 * (cell % kQuad));
  const auto gradient = read_source<Size>(step, task, i);
  const auto pause = static_cast<int>(step.number - last_step - 1);
  math::Lag lag = member.lags.data[smaller(pause, member.lags.size - 1)];
  bool has_gradient = false;
  for (int j = 0; j < Size; ++j) has_gradient |= gradient[j] != 0;
  if (!has_gradient) return false;
  if (pause >= member.lags.size) lag = math::lag_of(rule, pause);
  pack_at<Size>(cell_at(member.cells, cell)) = {};
  weights.change([&](int j, auto& weight) {
    math::catch_up(rule, lag, weight);
    math::update(rule, Rough(gradient[j]), weight);
  });
  return true;
}

template <int Size, class Block>
BALEEN_FORMULA void update_pack(const Step& step, const Task& task, const math::UpdateRule& rule,
                                int i) {
  if (task.source != Source::kCells) return update_dense<Size>(step, task, rule, i);
  if (task.kind == TaskKind::kUpdateRows) {
    const int id = step.member.batch_ids[task.c + i / task.b];
    if (id < 0) return;
    i = id * task.b + i % task.b;
  }
  std::uint32_t* last_step = step.member.last_step + task.a + i;
  if (task.kind == TaskKind::kUpdate) {
    if (update_lazily<Size>(step, task, rule, i, *last_step)) *last_step = step.number;
    return;
  }
  Block::prefetch(step.member.arena + task.out + i * Size);
  Block::prefetch(step.member.cells[(task.a + i * Size) / kQuad].moments);
  // Several rows of the batch may name this pack; the exchange gives it to one.
  const std::uint32_t before = Block::atomic_exchange(last_step, step.number);
  if (before != step.number && !update_lazily<Size>(step, task, rule, i, before))
    Block::atomic_exchange(last_step, before);
}

template <class Block>
BALEEN_FORMULA void update_chunk(const Block& block, const Step& step, math::UpdateRule rule,
                                 const Task& task, int first) {
  const Member& member = step.member;
  if (task.option == 0) rule.decay = 0;
  if (member.clip_norm > 0) {
    rule.gradient_scale =
        fminf(1, member.clip_norm / sqrtf(total_of_bins(block, step.norm_bins(step.number))));
  }
  block.lanes([&](int lane) {
    if (first + lane >= task.count) return;
    task.pack == kQuad ? update_pack<kQuad, Block>(step, task, rule, first + lane)
                       : update_pack<1, Block>(step, task, rule, first + lane);
  });
}

}  // namespace baleen::gpu

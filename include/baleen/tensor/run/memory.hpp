#pragma once

// Everything that a plan reads and writes while it runs, allocated once.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "baleen/core/aligned.hpp"
#include "baleen/core/dataset.hpp"
#include "baleen/cpu/kernel_table.hpp"
#include "baleen/cpu/prefetch.hpp"
#include "baleen/tensor/plan/plan.hpp"

namespace baleen::run {

/// The touched rows of a scatter's table, in the order in which the batch first named them.
struct alignas(64) SparseRows {
  static constexpr std::uint32_t kUntouched = ~std::uint32_t{0};

  /// For each row of the table, its place among the touched ones.
  std::vector<std::uint32_t> slots;
  std::vector<std::uint32_t> rows;
  Floats values;
  int count = 0;

  /// Writes the slot of each id to `found`. Whether an id is new cannot be predicted, so this
  /// does not branch on it.
  const std::uint32_t* find_slots(const std::uint32_t* ids, int length, std::uint32_t* found) {
    std::uint32_t next = count;
    for (int i = 0; i < length; ++i) {
      const std::uint32_t slot = std::min(slots[ids[i]], next);
      found[i] = slots[ids[i]] = slot;
      rows[next] = ids[i];
      next += slot == next ? 1 : 0;
    }
    count = static_cast<int>(next);
    return found;
  }

  void forget_slots() {
    for (const std::uint32_t row : std::span(rows).first(count)) slots[row] = kUntouched;
  }
};

class Memory {
 public:
  Memory(const plan::Plan& plan, int tile_rows, int max_rows, int threads)
      : plan_(plan),
        tile_rows_(tile_rows),
        arena_(plan.arena_size),
        scratch_(threads, Floats(plan.scratch_size)),
        id_fields_(plan.id_fields.size()),
        sparse_(plan.outputs.size()) {
    const int tiles = plan::blocks_of(max_rows, tile_rows);
    stash_.resize(std::size_t{1} * tiles * plan.stash_size);
    ids_.resize(std::size_t{1} * tiles * plan.id_columns * tile_rows);
    for (const plan::Buffer& buffer : plan.buffers) {
      buffers_.push_back(buffer.owner.defined() ? buffer.owner.node()->values.data()
                                                : arena_.data() + buffer.arena_offset);
    }
    for (Floats& scratch : scratch_) {
      for (const auto [place, value] : plan.constants) {
        std::fill_n(scratch.data() + place, tile_rows, value);
      }
    }
    for (const plan::Phase& phase : plan.phases) {
      shard_size_ = std::max<std::size_t>(shard_size_, phase.shard_size);
      for (const plan::Task& task : phase.tasks) {
        const auto* scatter = std::get_if<plan::ScatterTask>(&task);
        if (scatter != nullptr && scatter->sparse_output >= 0) reserve_sparse(*scatter, max_rows);
      }
    }
    for (int column = 0; column < plan.id_columns; ++column)
      id_places_.push_back(column * tile_rows);
    bound_.reserve(buffers_.size() + id_fields_.size());
    shards_.resize(plan::shards_for(tiles) * shard_size_);
  }

  /// Points the inputs at `data`, which plan::check_data has passed.
  void bind(const Dataset& data) {
    bound_.clear();
    for (std::size_t i = 0; i < buffers_.size(); ++i) {
      if (!plan_.buffers[i].is_input()) continue;
      const Dataset::Field& field = data.field(plan_.buffers[i].owner.node()->name);
      bound_.emplace_back(buffers_[i] = field.numbers.data(), field.width);
    }
    for (std::size_t i = 0; i < id_fields_.size(); ++i) {
      const Dataset::Field& field = data.field(plan_.id_fields[i].input.node()->name);
      bound_.emplace_back(id_fields_[i] = field.ids.data(), field.width);
    }
  }

  /// Starts fetching a row of the data set. Shuffled rows of a large one are in no cache.
  [[gnu::always_inline]] void prefetch(std::size_t row) const {
    for (const auto& [first, width] : bound_)
      cpu::prefetch(static_cast<const float*>(first) + row * width, width);
  }

  /// Reloads read a stash from its start to its end. This starts fetching `count` columns that lie
  /// some way after `place`.
  [[gnu::always_inline]] void prefetch_stash(std::size_t tile, int place, int count) const {
    constexpr std::size_t kColumnsAhead = 64;
    const std::size_t first = tile * plan_.stash_size + place + kColumnsAhead * tile_rows_;
    const int size = count * tile_rows_;
    if (first + size <= stash_.size()) cpu::prefetch(&stash_[first], size);
  }

  /// Fills a tile's id columns. A short tile repeats its last row, so every lane holds real values.
  void load_ids(const cpu::KernelTable& kernels, int tile, std::span<const Row> rows) {
    std::uint32_t* own = ids(tile, plan::kRowIds);
    std::fill(std::ranges::copy(rows, own).out, own + tile_rows_, rows.back());
    for (std::size_t i = 0; i < id_fields_.size(); ++i) {
      // The kernel only moves bits, so it transposes ids as well as floats.
      const plan::IdField& field = plan_.id_fields[i];
      kernels.gather(
          {reinterpret_cast<const float*>(id_fields_[i]), field.table_heights.size(), own},
          reinterpret_cast<float*>(own), &id_places_[field.first_id_column],
          plan::count_of(field.table_heights));
    }
  }

  const float* read(plan::Address at) const { return buffers_[at.buffer] + at.offset; }
  float* write(plan::Address at) {
    return arena_.data() + plan_.buffers[at.buffer].arena_offset + at.offset;
  }

  float* scratch(int thread) { return scratch_[thread].data(); }
  float* stash(std::size_t tile) { return stash_.data() + tile * plan_.stash_size; }
  bool stash_outgrows_caches() const { return stash_.size() > kMostCachedStash; }
  float* shard(int index) { return shards_.data() + index * shard_size_; }
  SparseRows& sparse(int output) { return sparse_[output]; }
  std::uint32_t* ids(std::size_t tile, int column) {
    return ids_.data() + (tile * plan_.id_columns + column) * tile_rows_;
  }

 private:
  /// In floats: 64 MB.
  static constexpr std::size_t kMostCachedStash = 1 << 24;

  void reserve_sparse(const plan::ScatterTask& task, int max_rows) {
    const std::size_t most = std::min<std::size_t>(task.height, task.parts.size() * max_rows);
    SparseRows& sparse = sparse_[task.sparse_output];
    sparse.slots.assign(task.height, SparseRows::kUntouched);
    sparse.rows.resize(most + 1);
    sparse.values.resize(most * task.width);
  }

  const plan::Plan& plan_;
  int tile_rows_;
  std::size_t shard_size_ = 0;
  Floats arena_;
  Floats stash_;
  Floats shards_;
  std::vector<Floats> scratch_;
  std::vector<const float*> buffers_;
  std::vector<const std::int32_t*> id_fields_;
  /// The start and the width of each field that the graph reads.
  std::vector<std::pair<const void*, int>> bound_;
  AlignedVector<std::uint32_t> ids_;
  std::vector<int> id_places_;
  std::vector<SparseRows> sparse_;
};

}  // namespace baleen::run

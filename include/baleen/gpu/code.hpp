#pragma once

// A compiled program on the host, before it is given memory.

#include <algorithm>
#include <utility>
#include <variant>
#include <vector>

#include "baleen/cuda/runtime.hpp"
#include "baleen/gpu/layout.hpp"

namespace baleen::gpu {

/// The start of a matrix: a column of the scratch, or a place in the arena.
struct MatrixPlace {
  bool in_scratch = false;
  int index = 0;
};

using PlannedGemm = BasicGemm<MatrixPlace>;

struct Code {
  /// Whether a step is one kernel with its tile in shared memory. If not, it is a CUDA graph of
  /// passes and cuBLASLt products, with the columns of the whole batch in device memory.
  bool fused = false;
  std::vector<std::variant<Pass, std::vector<PlannedGemm>>> schedule;
  std::vector<Share> shares;
  std::vector<Item> items;
  std::vector<int> lists;
  std::vector<Task> tasks;
  std::vector<int> task_lists;
  std::vector<int> staged;
  std::vector<int> uniforms;
  /// The sizes; its arrays are filled in on the device.
  Program program;
  /// How many weights have cells, and how many others are updated.
  int cells = 0;
  int dense_weights = 0;
  int batch_ids = 0;
  /// Scalars that the arena must start with.
  std::vector<std::pair<int, float>> constants;

  /// The operand for the column at `place` in shared memory.
  int shared_column(int place) const {
    // A tile of more columns than this is far from fitting.
    constexpr int kTooMany = 1 << 16;
    return (fused ? 0 : kInSharedMemory) +
           std::min(place, kTooMany) * kSharedStride * int{sizeof(float)};
  }

  /// The operand for an id column.
  int column(int place) const { return fused ? shared_column(place) : place; }

  /// The shared memory that a fused block needs.
  std::size_t least_shared_bytes() const {
    return kSharedMemberBytes + sizeof(float) * (std::size_t{kSharedStride} * program.columns +
                                                 kQuad * (staged.size() + uniforms.size()));
  }
};

/// Where a plan's buffers lie on the device.
class Places {
 public:
  Places(const plan::Plan& plan, Layout& layout)
      : plan_(plan), layout_(layout), first_(layout.reserve(plan.arena_size)) {}

  int of(plan::Address address) const {
    const plan::Buffer& buffer = plan_.buffers[address.buffer];
    return address.offset + (buffer.owner.defined()
                                 ? layout_.place_of(buffer.owner)
                                 : first_ + static_cast<int>(buffer.arena_offset));
  }

  /// The field that holds an input.
  int field_of(plan::Address address) const {
    return layout_.field_of(plan_.buffers[address.buffer].owner.node()->name);
  }

 private:
  const plan::Plan& plan_;
  Layout& layout_;
  int first_;
};

}  // namespace baleen::gpu

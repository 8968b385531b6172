#pragma once

// A compiled program on the host, before it is given memory.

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
  std::vector<std::variant<Pass, PlannedGemm>> schedule;
  std::vector<Item> items;
  std::vector<int> lists;
  std::vector<int> levels;
  std::vector<Task> tasks;
  std::vector<int> task_lists;
  std::vector<StagedRange> staged;
  std::vector<IdColumn> id_columns;
  /// The sizes; its arrays are filled in on the device.
  Program program;
  int cells = 0;
  /// Scalars that the arena must start with.
  std::vector<std::pair<int, float>> constants;

  std::size_t shared_bytes(bool with_code) const {
    const std::size_t floats = std::size_t{kSharedStride} * program.columns + program.staged_size;
    const std::size_t code = items.size() * sizeof(Item) + tasks.size() * sizeof(Task) +
                             (lists.size() + levels.size()) * sizeof(int);
    return kSharedMemberBytes + floats * sizeof(float) + (with_code ? code : 0);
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

  /// The field that holds the buffer, or kArena.
  int field_of(plan::Address address) const {
    const plan::Buffer& buffer = plan_.buffers[address.buffer];
    return buffer.is_input() ? layout_.field_of(buffer.owner.node()->name) : kArena;
  }

 private:
  const plan::Plan& plan_;
  Layout& layout_;
  int first_;
};

}  // namespace baleen::gpu

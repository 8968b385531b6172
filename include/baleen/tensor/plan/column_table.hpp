#pragma once

// The definitions of a graph's columns. A sequence model has millions, so they lie in flat arrays.

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "baleen/math/noise.hpp"
#include "baleen/tensor/plan/plan.hpp"

namespace baleen::plan {

struct Column {
  enum class Origin { kConstant, kId, kLoad, kSplat, kNoise, kMap, kSum, kProduct, kFactors };

  Origin origin = Origin::kConstant;
  /// kConstant: the value's bits. kMap: the primitive. kId, kNoise, kFactors: a running number,
  /// for kFactors that of the weights. kSum: how many operands are added; the others are pairs of
  /// factors. Otherwise the place in the node's row.
  int index = 0;
  /// Where the operands lie. A kProduct has one: the kFactors that lists what its part of the row
  /// multiplies.
  int first = 0;
  int count = 0;
};

class ColumnTable {
 public:
  using Origin = Column::Origin;

  int size() const { return count_of(columns_); }
  const Column& operator[](int column) const { return columns_[column]; }

  /// Valid until the next definition.
  std::span<const int> operands(int column) const {
    return std::span(operands_).subspan(columns_[column].first, columns_[column].count);
  }

  int define(Origin origin, int index, std::span<const int> operands = {}) {
    columns_.push_back({.origin = origin});
    redefine(size() - 1, index, operands);
    return size() - 1;
  }

  void redefine(int column, int index, std::span<const int> operands) {
    columns_[column] = {columns_[column].origin, index, count_of(operands_), count_of(operands)};
    for (const int operand : operands) operands_.push_back(operand);
  }

  /// The column with this definition, made if there is none yet.
  int shared(Origin origin, int index, std::span<const int> wanted = {}) {
    if (2 * used_slots_ >= slots_.size()) grow();
    std::uint32_t hash = math::mix(static_cast<int>(origin), index);
    for (const int operand : wanted) hash = math::mix(hash, operand);
    Slot& slot = find(hash, [&](int column) {
      return columns_[column].origin == origin && columns_[column].index == index &&
             std::ranges::equal(operands(column), wanted);
    });
    if (slot.column < 0) {
      slot = {hash, define(origin, index, wanted)};
      ++used_slots_;
    }
    return slot.column;
  }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    int column = -1;
  };

  /// The slot of the column that `matches`, or else a free one.
  template <class Matches>
  Slot& find(std::uint32_t hash, const Matches& matches) {
    for (std::size_t at = hash;; ++at) {
      Slot& slot = slots_[at & (slots_.size() - 1)];
      if (slot.column < 0 || (slot.hash == hash && matches(slot.column))) return slot;
    }
  }

  void grow() {
    for (const Slot& slot : std::exchange(slots_, AlignedVector<Slot>(4 * slots_.size()))) {
      if (slot.column >= 0) find(slot.hash, [](int /*column*/) { return false; }) = slot;
    }
  }

  AlignedVector<Column> columns_;
  AlignedVector<int> operands_;
  AlignedVector<Slot> slots_ = AlignedVector<Slot>(1024);
  std::size_t used_slots_ = 0;
};

}  // namespace baleen::plan

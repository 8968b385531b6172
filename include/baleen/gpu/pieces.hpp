#pragma once

// The work of one stage, between the plan's steps and the kernel's items.

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "baleen/gpu/staging.hpp"
#include "baleen/tensor/plan/columns.hpp"

namespace baleen::gpu {

using List = std::vector<int>;

inline List numbers(int first, int count) {
  List list(count);
  std::iota(list.begin(), list.end(), first);
  return list;
}

inline List part(const List& list, int first, int most) {
  return {list.begin() + first, list.begin() + std::min(first + most, plan::count_of(list))};
}

inline constexpr int kLoadLevel = 0;

/// Which of a kMatmul's outputs a column is, and what is done to it on the way.
struct ProductOutput {
  int index = 0;
  int bias = plan::kZeroColumn;
  bool rectified = false;
};

/// An item without its lists, or a library product. Its columns have numbers but no places yet.
struct Piece {
  Item item;
  List reads{};
  List writes{};
  std::vector<ProductOutput> outputs{};
  /// Its scratch matrices name column numbers.
  std::optional<PlannedGemm> gemm{};
  int level = kLoadLevel + 1;
};

/// What is the same for all stages of a program.
struct Setting {
  const Places& places;
  Staging& staging;
  bool fused;
  int warps;
  int padded_rows;
  /// The operand of each constant column but the zeros, and the cells of each scatter.
  std::map<int, int> constants{};
  std::map<int, int> cells{};
  /// For a scatter and an id column, where the batch's ids are kept, if they are.
  std::map<std::pair<int, int>, int> batch_ids{};
};

class PieceList {
 public:
  /// Gives the piece the earliest level at which its operands are ready, and returns that.
  int push(Piece piece) {
    for (const int read : piece.reads) {
      if (read > 0) piece.level = std::max(piece.level, all[writers_.at(read)].level + 1);
    }
    for (const int write : piece.writes) writers_[write] = plan::count_of(all);
    return all.emplace_back(std::move(piece)).level;
  }

  /// If `column` is a product's output and change(that output) agrees, it becomes `result`.
  template <class Change>
  bool join_product(int column, int result, const Change& change) {
    const int writer = writers_.at(column);
    Piece& piece = all[writer];
    if (piece.outputs.empty()) return false;
    const auto write = std::ranges::find(piece.writes, column);
    if (!change(piece.outputs[write - piece.writes.begin()])) return false;
    *write = result;
    writers_[result] = writer;
    return true;
  }

  List new_columns(int count) {
    return numbers(std::exchange(next_column_, next_column_ + count), count);
  }

  std::vector<Piece> all;

 private:
  /// Above every column number of the plan.
  int next_column_ = 4 * plan::kMaxColumns;
  std::map<int, int> writers_;
};

}  // namespace baleen::gpu

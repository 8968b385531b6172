#pragma once

// The work of one stage, between the plan's steps and the kernel's items.

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "baleen/gpu/staging.hpp"
#include "baleen/tensor/plan/columns.hpp"

namespace baleen::gpu {

using List = std::vector<int>;

inline List numbers(int first, int count) {
  List list(count);
  std::ranges::iota(list, first);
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

/// The weights that a piece leaves to cuBLASLt, or their gradient. Such a piece has an entry for
/// each input and output up to the last in use, and zeros for the unused.
struct LibraryProduct {
  int place = 0;
  int stride = 0;
  bool transposed = false;
  /// For a gradient: how many of the reads are its first factor.
  int height = 0;

  bool is_outer() const { return height > 0; }
  bool operator<(const LibraryProduct& other) const {
    return std::less{}(std::tie(place, stride, transposed, height),
                       std::tie(other.place, other.stride, other.transposed, other.height));
  }
};

/// An item without its lists, or a library product. Its columns have numbers but no places yet.
struct Piece {
  Item item;
  List reads{};
  List writes{};
  std::vector<ProductOutput> outputs{};
  std::optional<LibraryProduct> product{};
  int level = kLoadLevel + 1;
  int round = 0;
};

using Pieces = std::span<const Piece* const>;

/// Id fields fill the columns after the zeros.
struct IdColumns {
  int field = 0;
  int first = 0;
  int count = 0;
};

/// What is the same for all stages of a program.
struct Setting {
  const Places& places;
  Staging& staging;
  bool fused;
  int warps;
  int padded_rows;
  /// Above every column number so far.
  int next_column;
  std::vector<IdColumns> id_fields{};
  /// The operand of each constant column but the zeros, and the cells of each scatter.
  std::map<int, int> constants{};
  std::map<int, int> cells{};
  /// For a scatter and an id column, where the batch's ids are kept, if they are.
  std::map<std::pair<int, int>, int> batch_ids{};

  int first_free_column() const {
    return id_fields.empty() ? plan::kZeroColumn + 1
                             : id_fields.back().first + id_fields.back().count;
  }
};

class PieceList {
 public:
  explicit PieceList(Setting& setting) : setting_(setting), writers_(setting.next_column, -1) {}

  /// Gives the piece the earliest level at which its operands are ready.
  void push(Piece piece) {
    for (const int read : piece.reads) {
      if (writer_of(read) >= 0) piece.level = std::max(piece.level, all[writers_[read]].level + 1);
    }
    for (const int write : piece.writes) writers_[write] = plan::count_of(all);
    all.push_back(std::move(piece));
  }

  /// -1 if no piece of this stage writes the operand.
  int writer_of(int operand) const { return operand > 0 ? writers_[operand] : -1; }

  /// The first round that can read the operand.
  int ready_in(int operand) const {
    if (writer_of(operand) < 0) return 0;
    const Piece& writer = all[writers_[operand]];
    return writer.round + (writer.product ? 1 : 0);
  }

  /// If `column` is a product's output and change(that output) agrees, it becomes `result`.
  template <class Change>
  bool join_product(int column, int result, const Change& change) {
    const int writer = writer_of(column);
    if (writer < 0 || all[writer].outputs.empty()) return false;
    Piece& piece = all[writer];
    const auto write = std::ranges::find(piece.writes, column);
    if (!change(piece.outputs[write - piece.writes.begin()])) return false;
    *write = result;
    writers_[result] = writer;
    return true;
  }

  List new_columns(int count) {
    writers_.resize(setting_.next_column += count, -1);
    return numbers(setting_.next_column - count, count);
  }

  std::vector<Piece> all;
  /// On the graph path, the columns that a later stage reads.
  List kept;

 private:
  Setting& setting_;
  List writers_;
};

}  // namespace baleen::gpu

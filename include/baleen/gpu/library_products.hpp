#pragma once

// Joins the parts of a product, such as the steps of a sequence, into one call of cuBLASLt.
//
// An operand's columns are interleaved in device memory: input k of every part, then input k + 1.
// The parts are then more rows of one matrix. A column makes its home in the first operand that
// wants it and is copied to any other. Places for zeros are never written.

#include <algorithm>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "baleen/gpu/column_places.hpp"

namespace baleen::gpu {

class LibraryProducts {
 public:
  using ByRound = std::map<int, std::vector<PlannedGemm>>;

  LibraryProducts(const Setting& setting, Homes& homes, int row_share)
      : setting_(setting), homes_(homes), row_share_(row_share) {}

  /// Adds the copies that the products need to `pieces`.
  ByRound join(PieceList& pieces) {
    std::vector<Joined> all = group(pieces);
    for (Joined& each : all) {
      if (each.product.is_outer()) continue;
      // Unused outputs are written too, so they must not pass for zeros.
      for (int& entry : each.second.entries)
        entry = entry == plan::kZeroColumn ? pieces.new_columns(1)[0] : entry;
      each.second.place = place(each.second, pieces, false);
    }
    // Rows past the batch must add nothing to a weight gradient.
    for (Joined& each : all) {
      if (each.product.is_outer()) each.second.place = place(each.second, pieces, true);
    }
    ByRound gemms;
    for (Joined& each : all) {
      each.inputs.place = place(each.inputs, pieces, false);
      gemms[each.round].push_back(gemm_of(each));
    }
    return gemms;
  }

 private:
  using Parts = std::vector<std::span<const int>>;

  struct Matrix {
    List entries{};
    /// The range that it covers of each part.
    int first = 0;
    int count = 0;
    int place = 0;
  };

  struct Joined {
    LibraryProduct product;
    int round = 0;
    int parts = 0;
    Matrix inputs;
    /// The outputs, or the second factor of a weight gradient.
    Matrix second;
  };

  /// A weight gradient waits for its last part. Other products join those of their round.
  static std::vector<Joined> group(const PieceList& pieces) {
    std::map<std::pair<int, LibraryProduct>, std::vector<const Piece*>> groups;
    for (const Piece& piece : pieces.all) {
      if (!piece.product) continue;
      groups[{piece.product->is_outer() ? kMaxSize : piece.round, *piece.product}].push_back(
          &piece);
    }
    std::vector<Joined> all;
    for (const auto& [key, members] : groups) {
      const LibraryProduct& product = key.second;
      Parts inputs;
      Parts second;
      int round = 0;
      for (const Piece* piece : members) {
        const std::span<const int> reads = piece->reads;
        inputs.push_back(product.is_outer() ? reads.first(product.height) : reads);
        second.push_back(product.is_outer() ? reads.subspan(product.height)
                                            : std::span<const int>(piece->writes));
        round = std::max(round, piece->round);
      }
      all.push_back({product, round, plan::count_of(members), interleaved(inputs, product),
                     interleaved(second, product)});
    }
    return all;
  }

  /// Leaves out the zeros that all parts start with, unless the whole result must be written.
  static Matrix interleaved(const Parts& parts, const LibraryProduct& product) {
    int first = product.is_outer() ? 0 : kMaxSize;
    int end = 0;
    for (const std::span<const int> part : parts) {
      const auto used = std::ranges::find_if(part, [](int x) { return x != plan::kZeroColumn; });
      first = std::min(first, static_cast<int>(used - part.begin()));
      end = std::max(end, plan::count_of(part));
    }
    Matrix matrix{.first = first, .count = end - first};
    for (int k = first; k < end; ++k) {
      for (const std::span<const int> part : parts)
        matrix.entries.push_back(k < plan::count_of(part) ? part[k] : plan::kZeroColumn);
    }
    return matrix;
  }

  int place(const Matrix& matrix, PieceList& pieces, bool clears_padding) {
    const auto [known, is_new] = placed_.try_emplace(matrix.entries);
    if (!is_new && (known->second.is_cleared || !clears_padding)) return known->second.place;
    const int first = homes_.reserve(plan::count_of(matrix.entries));
    known->second = {first, clears_padding};
    for (int i = 0; i < plan::count_of(matrix.entries); ++i) {
      const int entry = matrix.entries[i];
      if (entry == plan::kZeroColumn) continue;
      const bool moves_in = entry > 0 && !homes_.has(entry) && !clears_padding;
      homes_.give(moves_in ? entry : copy(entry, pieces, clears_padding), first + i);
    }
    return first;
  }

  int copy(int operand, PieceList& pieces, bool clears_padding) {
    namespace op = math::primitive;
    if (clears_padding && in_batch_ == 0) {
      // Any positive value will do.
      in_batch_ = pieces.new_columns(1)[0];
      pieces.push({{.kind = ItemKind::kCopy, .option = 1}, {~row_share_}, {in_batch_}});
      homes_.give(in_batch_, homes_.reserve(1));
    }
    Piece piece{{.kind = ItemKind::kMap, .option = math::kPrimitive<op::Add>},
                {operand, plan::kZeroColumn},
                pieces.new_columns(1)};
    if (clears_padding) {
      piece.item.option = math::kPrimitive<op::Where>;
      piece.reads.insert(piece.reads.begin(), in_batch_);
    }
    piece.round = pieces.ready_in(operand);
    pieces.push(std::move(piece));
    return pieces.all.back().writes[0];
  }

  PlannedGemm gemm_of(const Joined& joined) const {
    const auto& [product, round, parts, inputs, second] = joined;
    const int rows = parts * setting_.padded_rows;
    const PlannedGemm::Matrix left{{true, inputs.place}, rows};
    if (product.is_outer()) {
      return {second.count, inputs.count,
              rows,         {{true, second.place}, rows, true},
              left,         {{false, product.place}, product.stride}};
    }
    const int skipped = product.transposed ? second.first * product.stride + inputs.first
                                           : inputs.first * product.stride + second.first;
    return {rows,
            second.count,
            inputs.count,
            left,
            {{false, product.place + skipped}, product.stride, !product.transposed},
            {{true, second.place}, rows}};
  }

  struct Placed {
    int place = 0;
    bool is_cleared = false;
  };

  const Setting& setting_;
  Homes& homes_;
  int row_share_;
  /// The column that is positive in the rows of the batch, and zero past them.
  int in_batch_ = 0;
  std::map<List, Placed> placed_;
};

}  // namespace baleen::gpu

#pragma once

// Cuts the steps of one stage into pieces for single warps, and gives each the earliest level at
// which its operands are ready. Parameters and constants are read where they lie, not splatted.

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "baleen/gpu/code.hpp"

namespace baleen::gpu {

using List = std::vector<int>;

/// An item or a library product, whose columns have numbers but no places yet.
struct Piece {
  Item item;
  List reads{};
  List writes{};
  /// Offsets that go with the reads and the writes; for a load, its look-ups.
  List read_places{};
  List write_places{};
  /// Its scratch matrices name column numbers.
  std::optional<PlannedGemm> gemm{};
  int level = 0;
  /// Pieces of one chain run in order on one warp. The number is that of the chain's first piece.
  int chain = 0;
};

/// What is the same for all stages of a program.
struct Setting {
  const Places& places;
  bool fused;
  int padded_rows;
  /// The operand of each constant column, and the cells of each scatter.
  std::map<int, int> constants;
  std::map<int, int> cells;
  /// Above every column number of the plan.
  int first_free_column;
};

/// A product with fewer weights is done in the tile, where it costs no launch.
inline constexpr int kSmallestLibraryProduct = 2048;

class Cutter {
 public:
  static std::vector<Piece> cut(const plan::Steps& steps, const Setting& setting) {
    Cutter cutter(steps, setting);
    for (const plan::Step& step : steps) cutter.add(step);
    return std::move(cutter.pieces_);
  }

 private:
  using StepKind = plan::StepKind;

  Cutter(const plan::Steps& steps, const Setting& setting)
      : setting_(setting), uniforms_(setting.constants), next_column_(setting.first_free_column) {
    for (const plan::Step& step : steps) {
      if (step.kind == StepKind::kSplat) continue;
      const List written = goes_to_library(step) ? library_outputs(step) : step.writes;
      written_.insert(written_.end(), written.begin(), written.end());
    }
    std::ranges::sort(written_);
  }

  bool goes_to_library(const plan::Step& step) const {
    if (step.kind == StepKind::kOuter) return !step.in_shard;
    return !setting_.fused && step.kind == StepKind::kMatmul &&
           step.reads.size() * step.writes.size() > kSmallestLibraryProduct;
  }

  /// A product's columns are numbered in a row; the library also computes unused ones in between.
  static List library_outputs(const plan::Step& step) {
    return step.writes.empty()
               ? List()
               : numbers(step.writes.front(), step.writes.back() - step.writes.front() + 1);
  }

  static List numbers(int first, int count) {
    List list(count);
    std::iota(list.begin(), list.end(), first);
    return list;
  }

  static List part(const List& list, int first, int most) {
    return {list.begin() + first, list.begin() + std::min(first + most, plan::count_of(list))};
  }

  void add(const plan::Step& step) {
    List reads = step.reads;
    for (int& read : reads) read = uniforms_.contains(read) ? uniforms_.at(read) : read;
    if (step.kind == StepKind::kMatmul)
      return goes_to_library(step) ? library_matmul(step, reads) : matmul(step, reads);
    if (step.kind == StepKind::kOuter) return outer(step, reads);
    if (step.kind == StepKind::kLoad) return load(step);
    if (step.kind == StepKind::kStore || step.kind == StepKind::kScatter)
      return write_rows(step, reads);
    if (step.writes.empty()) return read_columns(step, reads);
    write_columns(step, reads);
  }

  void write_columns(const plan::Step& step, const List& reads) {
    for (int i = 0, next = 0; i < plan::count_of(step.writes); ++i) {
      const List out{step.writes[i]};
      if (step.kind == StepKind::kSplat) {
        uniforms_[out[0]] = ~setting_.places.of(step.address + step.write_places[i]);
      } else if (step.kind == StepKind::kMap) {
        const int arity = math::Primitives::kArities[step.primitive];
        push({{ItemKind::kMap, step.primitive}, part(reads, i * arity, arity), out});
      } else if (step.kind == StepKind::kSum) {
        const Item item{.kind = ItemKind::kSum, .b = step.terms[2 * i], .c = step.terms[2 * i + 1]};
        push({item, part(reads, next, item.b + 2 * item.c), out});
        next += item.b + 2 * item.c;
      } else {
        push({{.kind = step.kind == StepKind::kNoise ? ItemKind::kNoise : ItemKind::kReload,
               .a = step.write_places[i]},
              {},
              out});
      }
    }
  }

  void read_columns(const plan::Step& step, const List& reads) {
    const ItemKind kind = step.kind == StepKind::kSpill ? ItemKind::kSpill : ItemKind::kTotal;
    for (std::size_t i = 0; i < reads.size(); ++i)
      push({{.kind = kind, .out = step.read_places[i]}, {reads[i]}});
  }

  void load(const plan::Step& step) {
    for (int first = 0; first < plan::count_of(step.writes); first += kItemColumns) {
      List lookups;
      for (const auto& [address, stride, id_column] : step.lookups) {
        const int field = setting_.places.field_of(address);
        const int offset = field == kArena ? setting_.places.of(address) : address.offset;
        lookups.insert(lookups.end(), {field, offset + first, stride, id_column});
      }
      push({{.kind = ItemKind::kLoad, .b = plan::count_of(step.lookups)},
            {},
            part(step.writes, first, kItemColumns),
            lookups});
    }
  }

  void write_rows(const plan::Step& step, const List& reads) {
    const bool stores = step.kind == StepKind::kStore;
    for (int first = 0; first < plan::count_of(reads); first += kItemColumns) {
      push({{.kind = stores ? ItemKind::kStore : ItemKind::kScatter,
             .out = first + (stores ? step.place : setting_.cells.at(step.place)),
             .b = step.stride,
             .c = step.id_column},
            part(reads, first, kItemColumns)});
    }
  }

  void matmul(const plan::Step& step, const List& reads) {
    const List inputs = as_columns(reads);
    for (int first = 0; first < plan::count_of(step.writes); first += kProductWidth) {
      for (int top = 0; top < kTileRows; top += kProductHeight) {
        push({{ItemKind::kMatmul, top, setting_.places.of(step.address)},
              inputs,
              part(step.writes, first, kProductWidth),
              step.read_places,
              part(step.write_places, first, kProductWidth)});
      }
    }
  }

  void library_matmul(const plan::Step& step, const List& reads) {
    // Zeros that the planner dropped from between the inputs come back.
    const int depth_step = step.transposed ? 1 : step.stride;
    const int first = step.read_places.front();
    List inputs((step.read_places.back() - first) / depth_step + 1, zero());
    for (std::size_t k = 0; k < reads.size(); ++k)
      inputs[(step.read_places[k] - first) / depth_step] = reads[k];
    inputs = side_by_side(inputs, false);
    const List outputs = library_outputs(step);
    const int weights = setting_.places.of(step.address + first + step.write_places.front());
    push({.item = {},
          .reads = inputs,
          .writes = outputs,
          .gemm = PlannedGemm{setting_.padded_rows,
                              plan::count_of(outputs),
                              plan::count_of(inputs),
                              in_scratch(inputs),
                              {{false, weights}, step.stride, !step.transposed},
                              in_scratch(outputs)}});
  }

  /// Parts of a row add to one result, so each waits for the level after the one before.
  void outer(const plan::Step& step, const List& reads) {
    const int height = plan::count_of(reads) - step.width;
    const auto [result, is_first] =
        next_level_of_result_.try_emplace({step.address.buffer, step.address.offset}, 0);
    const int earliest = result->second;
    const auto push_in_turn = [&, &next = result->second](Piece piece) {
      piece.level = earliest;
      next = std::max(next, push(std::move(piece)) + 1);
    };
    if (goes_to_library(step)) {
      const List left = side_by_side(part(reads, 0, height), false);
      const List right = side_by_side(part(reads, height, step.width), true);
      return push_in_turn(
          {.item = {},
           .reads = joined(left, right),
           .gemm = PlannedGemm{step.width,
                               height,
                               setting_.padded_rows,
                               in_scratch(right, true),
                               in_scratch(left),
                               {{false, setting_.places.of(step.address)}, step.width},
                               !is_first}});
    }
    const List columns = as_columns(reads);
    for (int top = 0; top < height; top += kProductHeight) {
      List places = numbers(top, std::min(kProductHeight, height - top));
      for (int& place : places) place *= step.width;
      for (int left = 0; left < step.width; left += kProductWidth) {
        push_in_turn({{.kind = ItemKind::kOuter, .out = step.address.offset + left},
                      joined(part(columns, top, plan::count_of(places)),
                             part(columns, height + left, kProductWidth)),
                      {},
                      places});
      }
    }
  }

  static List joined(List first, const List& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
  }

  PlannedGemm::Matrix in_scratch(const List& columns, bool transposed = false) const {
    return {{true, columns[0]}, setting_.padded_rows, transposed};
  }

  int zero() const { return setting_.constants.at(plan::kZeroColumn); }

  int copy(int operand, bool clears_padding) {
    push({{ItemKind::kCopy, clears_padding ? 1 : 0}, {operand}, {next_column_}});
    return next_column_++;
  }

  /// Products read only columns.
  List as_columns(List operands) {
    std::map<int, int> copies;
    for (int& operand : operands) {
      if (operand >= 0) continue;
      if (!copies.contains(operand)) copies[operand] = copy(operand, false);
      operand = copies[operand];
    }
    return operands;
  }

  /// Outside shared memory, columns lie in the order of their numbers.
  List side_by_side(List operands, bool clears_padding) {
    const auto first = std::ranges::lower_bound(written_, operands[0]);
    const bool are_neighbours =
        std::ranges::mismatch(operands, std::span(first, written_.end())).in1 == operands.end();
    if (are_neighbours && !clears_padding) return operands;
    for (int& operand : operands) operand = copy(operand, clears_padding);
    return operands;
  }

  int push(Piece piece) {
    for (const int read : piece.reads) {
      if (read >= 0) piece.level = std::max(piece.level, writer_of(read).level + 1);
    }
    piece.chain = plan::count_of(pieces_);
    if (const std::optional<int> chain = chain_to_join(piece)) {
      piece.chain = *chain;
      --piece.level;
    }
    ++chain_lengths_[piece.chain];
    for (const int write : piece.writes) writers_[write] = plan::count_of(pieces_);
    return pieces_.emplace_back(std::move(piece)).level;
  }

  const Piece& writer_of(int column) const { return pieces_[writers_.at(column)]; }

  static bool stays_in_its_lane(const Piece& piece) {
    const ItemKind kind = piece.item.kind;
    return !piece.gemm && kind != ItemKind::kMatmul && kind != ItemKind::kOuter &&
           kind != ItemKind::kScatter;
  }

  /// Outside shared memory a level may cost a launch. A piece that waits for only one short chain,
  /// as an activation does for its bias, joins that chain and needs no level of its own.
  std::optional<int> chain_to_join(const Piece& piece) const {
    constexpr int kLongestChain = 4;
    if (setting_.fused || !stays_in_its_lane(piece)) return {};
    std::optional<int> chain;
    for (const int read : piece.reads) {
      if (read < 0 || writer_of(read).level < piece.level - 1) continue;
      const Piece& writer = writer_of(read);
      if (!stays_in_its_lane(writer) || chain.value_or(writer.chain) != writer.chain) return {};
      chain = writer.chain;
    }
    return chain && chain_lengths_.at(*chain) < kLongestChain ? chain : std::nullopt;
  }

  const Setting& setting_;
  std::map<int, int> uniforms_;
  int next_column_;
  List written_;
  std::map<int, int> writers_;
  std::map<int, int> chain_lengths_;
  std::map<std::pair<int, int>, int> next_level_of_result_;
  std::vector<Piece> pieces_;
};

}  // namespace baleen::gpu

#pragma once

// Cuts the steps of one stage into pieces for single warps. Parameters and constants are read where
// they lie, not splatted.

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "baleen/gpu/product_cutter.hpp"

namespace baleen::gpu {

class Cutter {
 public:
  static PieceList cut(const plan::Steps& steps, Setting& setting) {
    Cutter cutter(steps, setting);
    for (const plan::Step& step : steps) cutter.add(step);
    return std::move(cutter.pieces_);
  }

 private:
  using StepKind = plan::StepKind;
  static constexpr int kAdd = math::kPrimitive<math::primitive::Add>;
  static constexpr int kLongestSum = 32;
  static constexpr int kRelu = math::kPrimitive<math::primitive::Relu>;

  Cutter(const plan::Steps& steps, Setting& setting)
      : setting_(setting),
        uniforms_(setting.next_column),
        pieces_(setting),
        products_(steps, setting, pieces_),
        readers_(setting.next_column) {
    for (const auto& [column, operand] : setting.constants) uniforms_[column] = operand;
    for (const plan::Step& step : steps) {
      for (const int column : step.reads) ++readers_[column];
    }
  }

  void add(const plan::Step& step) {
    List reads = step.reads;
    for (int& read : reads) read = uniforms_[read] < 0 ? uniforms_[read] : read;
    // On the graph path, columns stay where they are from stage to stage.
    if (!setting_.fused && step.kind == StepKind::kSpill) return keep(step.reads);
    if (!setting_.fused && step.kind == StepKind::kReload) return;
    if (step.kind == StepKind::kMatmul || step.kind == StepKind::kOuter)
      return products_.add(step, reads);
    if (step.kind == StepKind::kLoad) return load(step);
    if (step.kind == StepKind::kStore || step.kind == StepKind::kScatter)
      return write_rows(step, reads);
    if (step.writes.empty()) return read_columns(step, reads);
    write_columns(step, reads);
  }

  void keep(const List& columns) {
    for (const int column : columns) {
      if (uniforms_[column] < 0) map(kAdd, {uniforms_[column], plan::kZeroColumn}, column);
      pieces_.kept.push_back(column);
    }
  }

  void write_columns(const plan::Step& step, const List& reads) {
    for (int i = 0, next = 0; i < plan::count_of(step.writes); ++i) {
      const List out{step.writes[i]};
      if (step.kind == StepKind::kSplat) {
        uniforms_[out[0]] =
            setting_.staging.operand(setting_.places.of(step.address + step.write_places[i]));
      } else if (step.kind == StepKind::kMap) {
        const int arity = math::Primitives::kArities[step.primitive];
        map(step.primitive, part(reads, i * arity, arity), out[0]);
      } else if (step.kind == StepKind::kSum) {
        const int count = step.terms[2 * i] + 2 * step.terms[2 * i + 1];
        sum(part(reads, std::exchange(next, next + count), count), step.terms[2 * i], out[0]);
      } else {
        pieces_.push({{.kind = step.kind == StepKind::kNoise ? ItemKind::kNoise : ItemKind::kReload,
                       .a = step.write_places[i]},
                      {},
                      out});
      }
    }
  }

  /// A product adds its bias and applies ReLU itself, which saves a level for each.
  void map(int primitive, const List& operands, int out) {
    const auto [lowest, column] = std::ranges::minmax(operands);
    const auto absorb = [&, bias = lowest](ProductOutput& output) {
      if (primitive == kRelu) return output.rectified = true;
      if (primitive != kAdd || bias >= 0 || output.bias < 0 || output.rectified) return false;
      output.bias = bias;
      return true;
    };
    const bool has_one_reader =
        column > 0 && column < plan::count_of(readers_) && readers_[column] == 1;
    if (has_one_reader && pieces_.join_product(column, out, absorb)) return;
    pieces_.push({{.kind = ItemKind::kMap, .option = primitive}, operands, {out}});
  }

  /// The operands after the first `addends` are pairs of factors.
  void sum(List operands, int addends, int out) {
    if (addends == 2 && operands.size() == 2) return map(kAdd, operands, out);
    if (!setting_.fused && plan::count_of(operands) > kLongestSum)
      return sum_in_parts(operands, addends, out);
    operands.insert(operands.begin() + addends, addends % 2, plan::kZeroColumn);
    const int quads = plan::blocks_of(plan::count_of(operands), kQuad);
    operands.resize(quads * kQuad, plan::kZeroColumn);
    pieces_.push(
        {{.kind = ItemKind::kSum, .b = quads, .c = plan::blocks_of(addends, 2)}, operands, {out}});
  }

  /// One warp's long sum would keep all others waiting.
  void sum_in_parts(const List& operands, int addends, int out) {
    List partial;
    for (int first = 0, count = 0; first < plan::count_of(operands); first += count) {
      count = std::min(kLongestSum, (first < addends ? addends : plan::count_of(operands)) - first);
      partial.push_back(pieces_.new_columns(1)[0]);
      sum(part(operands, first, count), first < addends ? count : 0, partial.back());
    }
    sum(partial, plan::count_of(partial), out);
  }

  void read_columns(const plan::Step& step, const List& reads) {
    const ItemKind kind = step.kind == StepKind::kSpill ? ItemKind::kSpill : ItemKind::kTotal;
    for (std::size_t i = 0; i < reads.size(); ++i)
      pieces_.push({{.kind = kind, .out = step.read_places[i]}, {reads[i]}});
  }

  void load(const plan::Step& step) {
    const int width = plan::count_of(step.writes);
    if (step.lookups.size() == 1) return load(step.lookups[0], step.writes);
    std::vector<List> terms(width);
    for (const plan::Lookup& lookup : step.lookups) {
      const List columns = pieces_.new_columns(width);
      load(lookup, columns);
      for (int i = 0; i < width; ++i) terms[i].push_back(columns[i]);
    }
    for (int i = 0; i < width; ++i) sum(terms[i], plan::count_of(terms[i]), step.writes[i]);
  }

  void load(const plan::Lookup& lookup, const List& columns) {
    const bool is_field = lookup.id_column == plan::kRowIds;
    for (int first = 0; first < plan::count_of(columns); first += kItemColumns) {
      const List writes = part(columns, first, kItemColumns);
      pieces_.push({.item = {.kind = is_field ? ItemKind::kLoad : ItemKind::kLookUp,
                             .option = is_field ? setting_.places.field_of(lookup.first) : 0,
                             .out = first + (is_field ? lookup.first.offset
                                                      : setting_.places.of(lookup.first)),
                             .b = lookup.stride,
                             .c = lookup.id_column,
                             .n = plan::count_of(writes)},
                    .writes = writes,
                    .level = kLoadLevel});
    }
  }

  void write_rows(const plan::Step& step, const List& reads) {
    const bool stores = step.kind == StepKind::kStore;
    const auto ids = setting_.batch_ids.find({step.place, step.id_column});
    const bool keeps_ids =
        !stores && ids != setting_.batch_ids.end() && kept_ids_.insert(ids->second).second;
    for (int first = 0; first < plan::count_of(reads); first += kItemColumns) {
      const List operands = part(reads, first, kItemColumns);
      pieces_.push({{.kind = stores ? ItemKind::kStore : ItemKind::kScatter,
                     .out = first + (stores ? step.place : setting_.cells.at(step.place)),
                     .b = step.stride,
                     .c = step.id_column,
                     .d = keeps_ids && first == 0 ? ids->second : -1,
                     .n = plan::count_of(operands)},
                    operands});
    }
  }

  const Setting& setting_;
  /// The operand of each column that all rows share, and 0 for the others.
  List uniforms_;
  PieceList pieces_;
  ProductCutter products_;
  List readers_;
  std::set<int> kept_ids_;
};

}  // namespace baleen::gpu

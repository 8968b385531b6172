#pragma once

// Turns a graph into operations on one row. The planner gives the steps, a column for each value;
// this lays the columns side by side, and finds the runs of them that fill a register.

#include <algorithm>
#include <bit>
#include <iterator>
#include <map>
#include <optional>
#include <ranges>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "baleen/cpu/one_row/code.hpp"
#include "baleen/tensor/evaluate.hpp"
#include "baleen/tensor/plan/tile_program.hpp"

namespace baleen::serving {

struct RowCode {
  Tensors outputs;
  std::vector<cpu::RowOperation> operations{};
  std::vector<int> arguments{};
  /// The matrices, with their rows padded.
  Floats weights{};
  /// What is loaded from: an input of numbers, or a node that holds values.
  Tensors sources{};
  /// Their ids side by side are the id columns from 1 on. Column 0 holds 0.
  Tensors id_inputs{};
  /// Those of the values that lie before place 0.
  Floats constants{};
  int places = 0;
  /// For each output, the place of each of its values.
  std::vector<std::vector<int>> output_places{};
};

namespace detail {

class RowCompiler {
 public:
  explicit RowCompiler(const Tensors& outputs) : code_{outputs} {}

  RowCode compile() && {
    const plan::Steps steps = planned_steps();
    places_.resize(columns_.size());
    constants_.resize(columns_.size());
    for (const auto [column, value] : columns_.constants()) constants_[column] = value;
    for (const plan::Step& step : steps) {
      if (step.kind == plan::StepKind::kMatmul) products_of_[step.reads].push_back(&step);
    }
    for (const plan::Step& step : steps) add(step);
    for (const Tensor& output : code_.outputs)
      code_.output_places.push_back(places_of(columns_.of(output)));
    code_.places += cpu::kRowAlignment;
    code_.constants.resize(aligned(plan::count_of(code_.constants)));
    std::ranges::reverse(code_.constants);
    return std::move(code_);
  }

 private:
  using Operation = cpu::RowOperation;
  using List = std::vector<int>;

  static int aligned(int count) { return plan::round_up(count, cpu::kRowAlignment); }

  plan::Steps planned_steps() {
    Tensors rows = graph::in_order(code_.outputs);
    std::erase_if(rows, [](const Tensor& x) { return !x.shape().batched(); });
    for (const Tensor& x : rows) {
      columns_.add(*x.node());
      if (x.node()->kind == Kind::kInput)
        x.node()->holds_ids ? code_.id_inputs.push_back(x) : add_source(x);
      for (const Tensor& input : x.node()->inputs) {
        if (!input.shape().batched()) add_source(input);
      }
    }
    List roots;
    for (const Tensor& output : code_.outputs) {
      graph::require_numbers(output, "evaluate");
      roots.append_range(columns_.of(output));
    }
    columns_.optimize(roots);
    plan::TileProgram program(columns_, addresses_, kMaxRowSize);
    for (const Tensor& x : rows) program.compute(*x.node());
    return program.finish();
  }

  /// What does not depend on the row is computed now.
  void add_source(const Tensor& x) {
    if (!addresses_.try_emplace(x.node(), plan::Address{plan::count_of(code_.sources)}).second)
      return;
    if (x.node()->inputs.empty()) return code_.sources.push_back(x);
    const std::vector<float> values = evaluate(x, {}, 1);
    code_.sources.push_back(
        graph::stored(Kind::kConstant, x.shape(), {values.begin(), values.end()}));
  }

  const float* values_at(plan::Address address) const {
    return code_.sources[address.buffer].values().data() + address.offset;
  }

  void add(const plan::Step& step) {
    require(step.kind != plan::StepKind::kNoise,
            "a network that draws noise when it scores cannot be served");
    if (step.kind == plan::StepKind::kMatmul) return add_products(step);
    if (step.kind == plan::StepKind::kSplat) {
      for (std::size_t i = 0; i < step.writes.size(); ++i)
        constants_[step.writes[i]] = values_at(step.address)[step.write_places[i]];
      return;
    }
    place(step.writes);
    step.kind == plan::StepKind::kLoad ? add_load(step) : add_elementwise(step);
  }

  /// In the order of the operations, so whatever one spills lands where nothing is yet.
  void place(const List& columns) {
    for (int i = 0; i < plan::count_of(columns); ++i) places_[columns[i]] = code_.places + i;
    code_.places += aligned(plan::count_of(columns));
  }

  Operation& start(int kind, int column, int count) {
    return code_.operations.emplace_back(
        Operation{kind, places_[column], count, plan::count_of(code_.arguments), 0, 0, 0});
  }

  void add_load(const plan::Step& step) {
    start(Operation::kLoad, step.writes[0], plan::count_of(step.writes)).length =
        plan::count_of(step.lookups);
    for (const auto& [first, stride, id_column] : step.lookups)
      code_.arguments.insert(code_.arguments.end(),
                             {first.buffer, first.offset, stride, id_column});
  }

  /// All products of the same values are one, so that small heads fill registers together.
  void add_products(const plan::Step& first) {
    const std::vector<const plan::Step*> steps = std::exchange(products_of_[first.reads], {});
    if (steps.empty()) return;
    List writes, key;
    for (const plan::Step* step : steps) {
      writes.append_range(step->writes);
      key.insert(key.end(),
                 {step->address.buffer, plan::count_of(step->reads), plan::count_of(step->writes)});
      for (const List* each : {&step->read_places, &step->write_places}) key.append_range(*each);
    }
    place(writes);
    const auto [matrix, is_new] = matrices_.try_emplace(key, code_.weights.size());
    for (std::size_t k = 0; is_new && k < first.reads.size(); ++k) {
      for (const plan::Step* step : steps) {
        const float* row = values_at(step->address) + step->read_places[k];
        for (const int output : step->write_places) code_.weights.push_back(row[output]);
      }
      code_.weights.resize(plan::round_up<std::size_t>(code_.weights.size(), cpu::kRowAlignment));
    }
    Operation& operation = start(Operation::kProduct, writes[0], plan::count_of(writes));
    operation.length = plan::count_of(first.reads);
    operation.weights = matrix->second;
    code_.arguments.append_range(places_of(first.reads));
  }

  /// One operation for each run of the step's writes whose operands all lie in line.
  void add_elementwise(const plan::Step& step) {
    const bool is_sum = step.kind == plan::StepKind::kSum;
    const int* reads = step.reads.data();
    for (int first = 0, count = 0; first < plan::count_of(step.writes); first += count) {
      const int length =
          is_sum ? step.terms[2 * first] : math::Primitives::kArities[step.primitive];
      const int pairs = is_sum ? step.terms[2 * first + 1] : 0;
      const int arity = length + 2 * pairs;
      const auto has_the_same_form = [&](int i) {
        return !is_sum || (step.terms[2 * i] == length && step.terms[2 * i + 1] == pairs);
      };
      count = 1;
      while (first + count < plan::count_of(step.writes) && has_the_same_form(first + count) &&
             continues(reads, arity, count))
        ++count;
      Operation& operation =
          start(is_sum ? Operation::kSum : step.primitive, step.writes[first], count);
      operation.length = length;
      operation.pairs = pairs;
      for (int k = 0; k < arity; ++k) code_.arguments.push_back(operand(reads + k, arity, count));
      reads += count * arity;
    }
  }

  /// Whether the operands of value `next` are constants, the same as before, or the next in place.
  bool continues(const int* reads, int arity, int next) const {
    for (int k = 0; k < arity; ++k) {
      const int first = reads[k], own = reads[next * arity + k];
      if (constants_[first].has_value() != constants_[own].has_value()) return false;
      const int step = reads[arity + k] == first ? 0 : 1;
      if (!constants_[first] && places_[own] != places_[first] + step * next) return false;
    }
    return true;
  }

  int operand(const int* reads, int arity, int count) {
    const bool is_shared = count == 1 || reads[arity] == reads[0];
    if (!constants_[reads[0]]) return cpu::row_operand(places_[reads[0]], is_shared);
    List bits;
    for (int i = 0; i < count; ++i)
      bits.push_back(std::bit_cast<int>(*constants_[reads[i * arity]]));
    return cpu::row_operand(constant_place(bits), count == 1);
  }

  /// Constants grow downwards from place 0.
  int constant_place(const List& bits) {
    const auto [known, is_new] = constant_places_.try_emplace(bits);
    if (!is_new) return known->second;
    for (const int each : std::views::reverse(bits))
      code_.constants.push_back(std::bit_cast<float>(each));
    return known->second = -plan::count_of(code_.constants);
  }

  List places_of(const List& columns) {
    List result;
    for (const int column : columns)
      result.push_back(constants_[column]
                           ? constant_place({std::bit_cast<int>(*constants_[column])})
                           : places_[column]);
    return result;
  }

  RowCode code_;
  plan::Columns columns_{false};
  plan::Addresses addresses_;
  /// For each column, one or the other.
  List places_;
  std::vector<std::optional<float>> constants_;
  std::map<List, int> constant_places_;
  std::map<List, std::vector<const plan::Step*>> products_of_;
  std::map<List, std::size_t> matrices_;
};

}  // namespace detail

/// The outputs must be batched, and must not read other rows.
inline RowCode compile_for_one_row(const Tensors& outputs) {
  return detail::RowCompiler(outputs).compile();
}

}  // namespace baleen::serving

#pragma once

// Reads one expression of a program and records it as a graph. Nothing in it is ever run as code.
//
//   comparison = sum [("<" | ">") sum]
//   sum        = product {("+" | "-") product}
//   product    = factor {("*" | "/") factor}
//   factor     = "-" factor | number | name | "'" any name "'" | name "()" | name "(" list ")"
//              | "[" list "]" | "(" comparison ")"

#include <charconv>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "baleen/models/program/blocks.hpp"
#include "baleen/models/program/pipeline.hpp"

namespace baleen::program {

class Expression {
 public:
  /// How a name is written: alone, with arguments, or with "()" to build its definition anew.
  enum class Use { kValue, kCall, kAnew };
  using Lookup = std::function<Value(const std::string& name, Use use)>;

  static Value read(std::string_view text, const Lookup& lookup, const NetworkInputs& inputs) {
    Expression expression(text, lookup, inputs);
    Value value = expression.comparison();
    expression.skip_spaces();
    require(expression.rest_.empty(), "unexpected '", expression.rest_, "'");
    return value;
  }

 private:
  static constexpr int kDeepest = 32;

  Expression(std::string_view text, const Lookup& lookup, const NetworkInputs& inputs)
      : rest_(text), lookup_(lookup), inputs_(inputs) {}

  // The left operand is read before the right one in a statement of its own, because blocks draw
  // their starting weights as they are read.
  Value comparison() {
    Value left = sum();
    if (take('<')) return as_tensor(left) < as_tensor(sum());
    if (take('>')) return as_tensor(left) > as_tensor(sum());
    return left;
  }

  Value sum() {
    Value left = product();
    for (bool adds = false; (adds = take('+')) || take('-');) {
      const Tensor right = as_tensor(product());
      left = adds ? as_tensor(left) + right : as_tensor(left) - right;
    }
    return left;
  }

  Value product() {
    Value left = factor();
    for (bool multiplies = false; (multiplies = take('*')) || take('/');) {
      const Tensor right = as_tensor(factor());
      left = multiplies ? as_tensor(left) * right : as_tensor(left) / right;
    }
    return left;
  }

  Value factor() {
    require(++depth_ <= kDeepest, "nested more than ", kDeepest, " levels deep");
    Value value = take('-')    ? -as_tensor(factor())
                  : take('(')  ? group()
                  : take('[')  ? widths()
                  : take('\'') ? quoted()
                               : word();
    --depth_;
    return value;
  }

  Value group() {
    Value value = comparison();
    require(take(')'), "expected ')' before '", rest_, "'");
    return value;
  }

  Value widths() {
    Widths result;
    for (const Value& value : list(']')) result.push_back(as_count(value));
    require(result.size() <= kMostLayers, "a list has at most ", kMostLayers, " widths");
    return result;
  }

  Value quoted() {
    const std::size_t end = rest_.find('\'');
    require(end != std::string_view::npos, "a quote is not closed before '", rest_, "'");
    const std::string name(rest_.substr(0, end));
    rest_.remove_prefix(end + 1);
    return lookup_(name, Use::kValue);
  }

  Value word() {
    const std::string name(rest_.substr(0, rest_.find_first_not_of(kNameLetters)));
    if (name.empty() || name[0] <= '9') return number();
    rest_.remove_prefix(name.size());
    if (rest_.starts_with("()") && !blocks().contains(name))
      return rest_.remove_prefix(2), lookup_(name, Use::kAnew);
    if (!take('(')) return lookup_(name, Use::kValue);
    const Value value = lookup_(name, Use::kCall);
    const auto* called = std::get_if<BlockName>(&value);
    require(called != nullptr, "'", name, "' is not a function");
    const Block& block = blocks().at(called->name);
    const Call call{inputs_, list(')')};
    require(
        block.arity == Block::kAny ? !call.arguments.empty() : call.arguments.size() == block.arity,
        called->name, " takes ", block.arity == Block::kAny ? "one or more" : message(block.arity),
        " arguments, not ", call.arguments.size());
    return block.build(call);
  }

  Value number() {
    double value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    require(error == std::errc(), "expected a number or a lower-case name before '", rest_, "'");
    rest_.remove_prefix(end - rest_.data());
    return Tensor(value);
  }

  std::vector<Value> list(char closer) {
    std::vector<Value> values;
    while (!take(closer)) {
      require(values.empty() || take(','), "expected ',' or '", closer, "' before '", rest_, "'");
      values.push_back(comparison());
    }
    return values;
  }

  void skip_spaces() {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
  }

  bool take(char symbol) {
    skip_spaces();
    if (!rest_.starts_with(symbol)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string_view rest_;
  const Lookup& lookup_;
  const NetworkInputs& inputs_;
  int depth_ = 0;
};

}  // namespace baleen::program

#pragma once

// A scorer is a list of stages over buffers for a block of rows. Binding finds every column by name
// and allocates every buffer; the stages then hold only pointers.

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <numeric>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "baleen/trees/score/scorer.hpp"

namespace baleen::serving {

inline constexpr std::size_t kBlock = trees::Scorer::kBlock;

class Frame {
 public:
  /// An object that lives as long as the frame.
  template <class T>
  T& keep(T value) {
    return make<T>(std::move(value));
  }

  template <class T, class... Arguments>
  T& make(Arguments&&... arguments) {
    const auto kept = std::make_shared<T>(std::forward<Arguments>(arguments)...);
    storage_.push_back(kept);
    return *kept;
  }

  /// Room for `width` values of each row.
  template <class T = double>
  T* column(std::size_t width = 1) {
    return keep(std::vector<T>(kBlock * width)).data();
  }

  /// stage(rows) will run after those that were added before it.
  void then(std::function<void(std::size_t)> stage) { stages_.push_back(std::move(stage)); }

  void run(std::size_t rows) const {
    for (const auto& stage : stages_) stage(rows);
  }

 private:
  std::vector<std::shared_ptr<void>> storage_;
  std::vector<std::function<void(std::size_t)>> stages_;
};

/// 0 ... count - 1, up to a block.
inline std::span<const Row> first_rows(std::size_t count) {
  static constexpr auto kRows = [] {
    std::array<Row, kBlock> rows{};
    std::ranges::iota(rows, 0);
    return rows;
  }();
  return {kRows.data(), count};
}

/// The columns of a frame that a model may read.
struct Scope {
  std::map<std::string, const double*> numbers;
  std::map<std::string, const std::string_view*> texts;

  const double* start_of(const std::string& name) const {
    require(!texts.contains(name), "the model reads '", name, "' as a number, not as text");
    require(numbers.contains(name), "the model reads '", name, "', which is not among the inputs");
    return numbers.at(name);
  }

  /// As in Table.
  std::vector<const double*> starts_of(std::span<const std::string> names) const {
    std::vector<const double*> starts;
    for (const std::string& name : names) starts.push_back(name.empty() ? nullptr : start_of(name));
    return starts;
  }

  std::vector<double*> add(const std::vector<std::string>& names, Frame& frame) {
    std::vector<double*> starts;
    for (const std::string& name : names) {
      texts.erase(name);
      numbers[name] = starts.emplace_back(frame.column());
    }
    return starts;
  }
};

/// Something that a model says of each row.
struct Output {
  const double* first;
  std::size_t stride = 1;

  double operator[](std::size_t row) const { return first[row * stride]; }
};

using NamedOutputs = std::map<std::string, Output>;

}  // namespace baleen::serving

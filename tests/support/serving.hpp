#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "baleen/serving.hpp"

namespace baleen::test {

/// A table as a scorer takes it. It views the table.
struct BoundRows {
  BoundRows(const Table& table, Binding given) : binding(std::move(given)), rows(table.rows()) {
    for (std::size_t row = 0; row < rows; ++row) {
      for (const std::string& name : binding.numbers) numbers.push_back(table[name].numbers()[row]);
      for (const std::string& name : binding.texts)
        texts.emplace_back(table[name].levels()[table[name].codes()[row]]);
    }
  }

  std::span<const double> one(Scorer& scorer, std::size_t row) const {
    return scorer(std::span(numbers).subspan(row * binding.numbers.size(), binding.numbers.size()),
                  std::span(texts).subspan(row * binding.texts.size(), binding.texts.size()));
  }

  std::vector<double> one_by_one(Scorer& scorer) const {
    std::vector<double> outputs;
    for (std::size_t row = 0; row < rows; ++row) outputs.append_range(one(scorer, row));
    return outputs;
  }

  std::vector<double> together(Scorer& scorer) const {
    std::vector<double> outputs(rows * binding.outputs.size());
    scorer.score(numbers, texts, outputs);
    return outputs;
  }

  Binding binding;
  std::size_t rows;
  std::vector<double> numbers;
  std::vector<std::string_view> texts;
};

}  // namespace baleen::test

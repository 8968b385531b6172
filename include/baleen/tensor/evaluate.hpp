#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "baleen/tensor/executor.hpp"

namespace baleen {

/// The values of each output for `rows` of `data`, row after row, with dropout off.
/// If an output depends on a sum over the batch, all the rows are one batch.
inline std::vector<std::vector<float>> evaluate(const Tensors& outputs, const Dataset& data,
                                                std::span<const Row> rows, ThreadPool& pool) {
  constexpr std::size_t kChunkRows = 4096;
  const bool needs_all_rows = std::ranges::any_of(graph::in_order(outputs), [](const Tensor& x) {
    return graph::reduces_batch(*x.node()) || x.node()->kind == Kind::kRowShare;
  });
  const std::size_t chunk = needs_all_rows ? rows.size() : std::min(rows.size(), kChunkRows);
  Executor executor(outputs, static_cast<int>(chunk), pool);

  std::vector<std::vector<float>> values;
  for (const Tensor& x : outputs) {
    values.emplace_back((x.shape().batched() ? rows.size() : 1) * x.shape().size());
  }
  std::size_t first = 0;
  do {
    executor.run(data, rows.subspan(first, std::min(chunk, rows.size() - first)));
    for (int i = 0; i < plan::count_of(outputs); ++i) {
      const Shape& shape = outputs[i].shape();
      executor.copy_output(i, values[i].data() + (shape.batched() ? first * shape.size() : 0));
    }
    first += chunk;
  } while (first < rows.size());
  return values;
}

/// The values of `x` for every row of `data`. A tensor that reads no field needs no data.
inline std::vector<float> evaluate(const Tensor& x, const Dataset& data = {}, int threads = 0) {
  ThreadPool pool(threads);
  return std::move(evaluate({x}, data, all_rows(data.rows()), pool)[0]);
}

}  // namespace baleen

#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "baleen/math/batches.hpp"
#include "baleen/tensor/executor.hpp"

namespace baleen {

/// For each output, its values row after row.
using OutputValues = std::vector<std::vector<float>>;

/// Batch `step` of `steps` nearly equal ones.
inline std::span<const Row> batch_of(std::span<const Row> rows, int steps, int step) {
  const int count = plan::count_of(rows);
  return rows.subspan(math::batch_start(count, steps, step), math::batch_size(count, steps, step));
}

/// If an output depends on a sum over the batch, all the rows are one batch.
inline int batches_to_evaluate(const Tensors& outputs, std::size_t rows, std::size_t batch_rows) {
  const bool needs_all_rows = std::ranges::any_of(
      graph::in_order(outputs), [](const Tensor& x) { return graph::reads_other_rows(*x.node()); });
  return needs_all_rows || rows == 0 ? 1 : static_cast<int>(plan::blocks_of(rows, batch_rows));
}

/// Calls run(batch, its rows) for each batch, and gathers the outputs of any back end's executor.
template <class AnyExecutor, class Run>
OutputValues collect_outputs(const Tensors& outputs, std::span<const Row> rows, int batches,
                             AnyExecutor& executor, const Run& run) {
  OutputValues values;
  for (const Tensor& x : outputs)
    values.emplace_back((x.shape().batched() ? rows.size() : 1) * x.shape().size());
  for (int batch = 0; batch < batches; ++batch) {
    run(batch, batch_of(rows, batches, batch));
    const std::size_t first = math::batch_start(plan::count_of(rows), batches, batch);
    for (int i = 0; i < plan::count_of(outputs); ++i) {
      const Shape& shape = outputs[i].shape();
      executor.copy_output(i, values[i].data() + (shape.batched() ? first * shape.size() : 0));
    }
  }
  return values;
}

/// The outputs for `rows` of `data`, with dropout off.
inline OutputValues evaluate(const Tensors& outputs, const Dataset& data, std::span<const Row> rows,
                             ThreadPool& pool) {
  constexpr std::size_t kBatchRows = 4096;
  const int batches = batches_to_evaluate(outputs, rows.size(), kBatchRows);
  Executor executor(outputs, plan::blocks_of(plan::count_of(rows), batches), pool);
  return collect_outputs(
      outputs, rows, batches, executor,
      [&](int /*batch*/, std::span<const Row> part) { executor.run(data, part); });
}

/// The values of `x` for every row of `data`. A tensor that reads no field needs no data.
inline std::vector<float> evaluate(const Tensor& x, const Dataset& data = {}, int threads = 0) {
  ThreadPool pool(threads);
  return std::move(evaluate({x}, data, all_rows(data.rows()), pool)[0]);
}

}  // namespace baleen

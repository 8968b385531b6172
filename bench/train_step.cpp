// One training step (forward, backward, Adam) on shuffled rows, through the Trainer that `fit`
// uses.

#include <benchmark/benchmark.h>

#include "baleen/nn/trainer.hpp"
#include "workloads.hpp"

namespace baleen::bench {
namespace {

void train_step(benchmark::State& state, const Workload& workload) {
  const int batch_size = workload.batch_size;
  constexpr std::size_t kBatches = 64;
  const Dataset data = synthetic_users(kBatches * batch_size, field_levels(), workload.dense_width);
  Rows order = all_rows(data.rows());
  Random(2).shuffle(order);
  ThreadPool pool;
  Trainer trainer(workload.loss(Batch(data)), batch_size, adam(1e-4), pool);
  std::size_t batch = 0;
  while (state.KeepRunning()) {
    const auto rows = std::span(order).subspan(batch++ % kBatches * batch_size, batch_size);
    benchmark::DoNotOptimize(trainer.step(data, rows));
  }
  state.SetLabel(cpu::kernels().instruction_set);
}

const bool kRegistered = [] {
  for (const Workload& workload : workloads()) {
    if (workload.models > 1) continue;
    benchmark::RegisterBenchmark(message("train_step/", workload.name).c_str(), train_step,
                                 workload)
        ->UseRealTime()
        ->Unit(benchmark::kMicrosecond);
  }
  return true;
}();

}  // namespace
}  // namespace baleen::bench

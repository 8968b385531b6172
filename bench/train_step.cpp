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
  const auto step = [&] {
    return trainer.step(data,
                        std::span(order).subspan(batch++ % kBatches * batch_size, batch_size));
  };
  // As the peers' first round is dropped, so is the trainer's first trial of fewer threads.
  constexpr std::size_t kUntimedSteps = 8;
  while (batch < kUntimedSteps) step();
  while (state.KeepRunning()) benchmark::DoNotOptimize(step());
  state.SetLabel(cpu::kernels().instruction_set);
}

const bool kStepsAreRegistered = [] {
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

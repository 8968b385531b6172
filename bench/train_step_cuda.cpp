// Prints the microseconds that a training step takes on the GPU, over whole epochs of `fit`.
//
// usage: baleen-bench-cuda WORKLOAD

#include <algorithm>
#include <chrono>
#include <iostream>

#include "baleen/gpu/cuda.hpp"
#include "baleen/nn/fit.hpp"
#include "workloads.hpp"

namespace baleen::bench {
namespace {

double microseconds_a_step(const Workload& workload, Device& device) {
  const int steps = std::min(workload.most_gpu_steps, (1 << 20) / workload.batch_size);
  const Dataset data = synthetic_users(std::size_t{1} * steps * workload.batch_size, field_levels(),
                                       workload.dense_width);
  std::vector<FitJob> jobs(workload.models);
  for (std::size_t seed = 0; seed < jobs.size(); ++seed) {
    jobs[seed] = {
        .loss = workload.loss(Batch(data)),
        .train = {&data, all_rows(data.rows())},
        .options = {
            .epochs = 8, .batch_size = workload.batch_size, .optimizer = adam(1e-4), .seed = seed}};
  }
  std::vector<double> times;
  auto last = std::chrono::steady_clock::now();
  jobs.back().options.progress = [&](const Progress& progress) {
    if (progress.done < 1) return true;
    const auto now = std::chrono::steady_clock::now();
    const std::chrono::duration<double, std::micro> epoch = now - std::exchange(last, now);
    if (progress.epoch > 1) times.push_back(epoch.count() / steps);
    return true;
  };
  fit_population(jobs, device);
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace
}  // namespace baleen::bench

int main(int count, char** words) try {
  for (const auto& workload : baleen::bench::workloads()) {
    if (count != 2 || workload.name != words[1]) continue;
    std::cout << baleen::bench::microseconds_a_step(workload, *baleen::cuda()) << '\n';
    return 0;
  }
  baleen::fail("name one workload: small, small-8k, wide, sequence, recurrent or population");
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

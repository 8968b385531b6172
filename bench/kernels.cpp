// Single kernels on one core. Each reports `of_peak`: its share of the core's multiply-add rate or,
// where it only moves data, of the rate of a bare pass over the same footprint.

#include <benchmark/benchmark.h>
#include <cblas.h>

#include <chrono>
#include <set>

#include "baleen/nn.hpp"
#include "baleen/tensor/plan/scratch.hpp"
#include "peak.hpp"
#include "workloads.hpp"

namespace baleen::bench {
namespace {

template <class Work>
void measure(benchmark::State& state, const char* unit, double amount, double peak,
             const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  while (state.KeepRunning()) {
    work();
    benchmark::ClobberMemory();
  }
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  const double rate = amount * static_cast<double>(state.iterations()) / seconds.count();
  state.counters[message(unit, "/s")] = rate;
  state.counters["of_peak"] = rate / peak;
}

Floats normals(std::size_t count) {
  Floats values(count);
  Random random;
  for (float& value : values) value = static_cast<float>(random.normal());
  return values;
}

std::vector<int> multiples(int count, int step, int first = 0) {
  std::vector<int> values(count);
  for (int i = 0; i < count; ++i) values[i] = first + i * step;
  return values;
}

/// 1,024 rows times a matrix [depth, width].
struct Product {
  static constexpr int kRows = 1024;

  explicit Product(const benchmark::State& state)
      : depth(static_cast<int>(state.range(0))), width(static_cast<int>(state.range(1))) {}

  template <class Work>
  void run(benchmark::State& state, const Work& work) const {
    measure(state, "flops", 2.0 * kRows * depth * width, peak_flops(), work);
  }

  int depth;
  int width;
  Floats weights = normals(std::size_t{1} * depth * width);
  /// The inputs, then the outputs.
  Floats rows = normals(std::size_t{kRows} * (depth + width));
};

void gemm_in_tiles(benchmark::State& state) {
  Product p(state);
  const cpu::KernelTable& kernels = cpu::kernels();
  const int tile = kernels.tile_rows;
  const std::vector<int> inputs = multiples(p.depth, tile),
                         input_places = multiples(p.depth, p.width);
  const std::vector<int> outputs = multiples(p.width, tile, p.depth * tile),
                         output_places = multiples(p.width, 1);
  p.run(state, [&] {
    for (int first = 0; first < Product::kRows; first += tile) {
      kernels.matmul(&p.rows[first * (p.depth + p.width)], p.weights.data(),
                     {inputs.data(), input_places.data(), p.depth},
                     {outputs.data(), output_places.data(), p.width});
    }
  });
}

void gemm_in_rows(benchmark::State& state) {
  Product p(state);
  const cpu::KernelTable& kernels = cpu::kernels();
  Floats workspace(plan::workspace_columns(kernels.tile_rows) * kernels.tile_rows);
  p.run(state, [&] {
    kernels.product({p.rows.data(), p.depth, 1}, {p.weights.data(), p.width, 1}, Product::kRows,
                    p.depth, p.width, &p.rows[Product::kRows * p.depth], workspace.data());
  });
}

void gemm_openblas(benchmark::State& state) {
  Product p(state);
  openblas_set_num_threads(1);
  state.SetLabel(openblas_get_corename());
  p.run(state, [&] {
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, Product::kRows, p.width, p.depth, 1,
                p.rows.data(), p.depth, p.weights.data(), p.width, 0,
                &p.rows[Product::kRows * p.depth], p.width);
  });
}

void gather_rows(benchmark::State& state) {
  constexpr int kLevels = 8192;
  const auto width = static_cast<int>(state.range(0));
  const cpu::KernelTable& kernels = cpu::kernels();
  const Floats table = normals(std::size_t{kLevels} * width);
  Rows ids = all_rows(kLevels);
  Random().shuffle(ids);
  Floats tile(width * kernels.tile_rows);
  const std::vector<int> columns = multiples(width, kernels.tile_rows);
  const std::size_t bytes = table.size() * sizeof(float);
  measure(state, "bytes", 2.0 * static_cast<double>(bytes), peak_bytes(bytes), [&] {
    for (int first = 0; first < kLevels; first += kernels.tile_rows) {
      kernels.gather({table.data(), table.size() / kLevels, &ids[first]}, tile.data(),
                     columns.data(), width);
    }
  });
}

void adam_update(benchmark::State& state) {
  const auto count = static_cast<std::size_t>(state.range(0));
  Floats values = normals(count), moments(2 * count);
  const Floats gradient = normals(count);
  const math::UpdateRule rule = adam().rule(1, 1);
  // Four arrays are read and three are written.
  measure(state, "bytes", 7.0 * static_cast<double>(count * sizeof(float)),
          peak_bytes(4 * count * sizeof(float)), [&] {
            cpu::kernels().update(rule, {values.data(), moments.data()}, gradient.data(),
                                  static_cast<int>(count));
          });
}

/// The operations in one row of a plan. An exponential or a logarithm counts as 20.
double flops_in_row(const plan::Plan& plan) {
  const std::set<std::string_view> transcendental{"exp", "expm1", "log", "log1p", "sigmoid"};
  std::size_t flops = 0;
  for (const plan::Phase& phase : plan.phases) {
    for (const plan::Step& step : phase.tile_program) {
      const std::string_view name = math::Primitives::kNames[step.primitive];
      if (step.kind == plan::StepKind::kSum || step.kind == plan::StepKind::kTotal)
        flops += step.reads.size();
      if (step.kind != plan::StepKind::kMap) continue;
      flops += step.writes.size() * (name == "softplus"              ? 40
                                     : transcendental.contains(name) ? 20
                                                                     : 1);
    }
  }
  return static_cast<double>(flops);
}

/// A loss with its gradient, as the planner runs it.
void chain(benchmark::State& state, int width,
           Tensor (*loss_of)(const Tensor& x, const Tensor& y)) {
  constexpr int kRows = 4096;
  const Dataset data = synthetic_users(kRows, {2}, width);
  const Tensor bias = filled_parameter({width}, 0);
  const Tensor loss = loss_of(Batch(data)["dense"] + bias, Batch(data)["ltv"]);
  ThreadPool pool(1);
  Executor executor({gradients(loss, {bias})[0], loss}, kRows, pool);
  const Rows rows = all_rows(kRows);
  measure(state, "flops", kRows * flops_in_row(executor.plan()), peak_flops(),
          [&] { executor.run(data, rows); });
}

Tensor softmax_loss(const Tensor& x, const Tensor& /*y*/) { return mean(square(softmax(x))); }

Tensor detector_loss(const Tensor& x, const Tensor& y) {
  return mean(math::joint_kl(column(x, 0), column(x, 1), math::whale_target<Tensor>(y, 50)));
}

const bool kKernelsAreRegistered = [] {
  const auto add = [](const char* name, auto... arguments) {
    return benchmark::RegisterBenchmark(name, arguments...)
        ->UseRealTime()
        ->Unit(benchmark::kMicrosecond);
  };
  for (const std::vector<std::int64_t>& shape : std::vector<std::vector<std::int64_t>>{
           {232, 32}, {50, 7}, {300, 50}, {492, 256}, {1000, 1000}}) {
    add("kernel/gemm/tiles", gemm_in_tiles)->Args(shape);
    add("kernel/gemm/rows", gemm_in_rows)->Args(shape);
    add("kernel/gemm/openblas", gemm_openblas)->Args(shape);
  }
  add("kernel/gather", gather_rows)->Arg(8)->Arg(16)->Arg(50);
  add("kernel/softmax", chain, 32, softmax_loss);
  add("kernel/ziln", chain, 3, ziln_loss);
  add("kernel/kl", chain, 2, detector_loss);
  add("kernel/adam", adam_update)->Arg(1 << 14)->Arg(1 << 22);
  return true;
}();

}  // namespace
}  // namespace baleen::bench

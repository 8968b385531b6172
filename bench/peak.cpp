#include "peak.hpp"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>

#include "baleen/core/aligned.hpp"
#include "baleen/cpu/simd.hpp"

namespace baleen::bench {
namespace {

template <class Work>
double shortest_seconds(const Work& work) {
  double shortest = 1e9;
  for (int trial = 0; trial < 50; ++trial) {
    const auto start = std::chrono::steady_clock::now();
    work();
    shortest = std::min(
        shortest, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return shortest;
}

}  // namespace

double peak_flops() {
  constexpr int kChains = 12;
  constexpr int kRounds = 200000;
  static const double seconds = shortest_seconds([] {
    volatile float unknown = 0.5F;
    const cpu::Vector half(unknown);
    cpu::Vector chains[kChains];
    BALEEN_UNROLL for (cpu::Vector& chain : chains) chain = cpu::Vector(unknown);
    for (int round = 0; round < kRounds; ++round) {
      BALEEN_UNROLL for (cpu::Vector& chain : chains) chain = xsimd::fma(chain, half, half);
    }
    BALEEN_UNROLL for (const cpu::Vector& chain : chains) unknown = chain.get(0);
  });
  return 2.0 * kChains * cpu::kLanes * kRounds / seconds;
}

double peak_bytes(std::size_t footprint) {
  Floats values(footprint / sizeof(float));
  const double seconds = shortest_seconds([&] {
    for (std::size_t at = 0; at < values.size(); at += cpu::kLanes) {
      cpu::store(-cpu::load<cpu::Vector>(&values[at]), &values[at]);
    }
    benchmark::ClobberMemory();
  });
  return 2 * static_cast<double>(footprint) / seconds;
}

}  // namespace baleen::bench

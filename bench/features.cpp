// Features from a log in memory, at two sizes. compare_features.py runs the peers on the same
// events.

#include <benchmark/benchmark.h>

#include "baleen/data/events/user_table.hpp"
#include "baleen/data/synthetic_log.hpp"

namespace baleen::bench {
namespace {

void features(benchmark::State& state) {
  const Table log = simulate({.users = static_cast<std::size_t>(state.range(0))}).log;
  const Recipe recipe{.user = "user",
                      .time = "time",
                      .amount = "amount",
                      .observe = 7 * kDay,
                      .horizon = 60 * kDay,
                      .event = "event",
                      .numbers = {"moves"}};
  while (state.KeepRunning())
    benchmark::DoNotOptimize(build_features(log, recipe, {.keep_immature = true}));
  state.counters["events"] = static_cast<double>(log.rows());
}

BENCHMARK(features)->Arg(97000)->Arg(970000)->Iterations(3)->UseRealTime()->Unit(
    benchmark::kMillisecond);

}  // namespace
}  // namespace baleen::bench

#pragma once

#include <array>
#include <span>
#include <vector>

#include "baleen/gpu/feeder.hpp"
#include "baleen/gpu/options.hpp"
#include "baleen/gpu/runner.hpp"
#include "baleen/tensor/plan/check_data.hpp"

namespace baleen::gpu {

/// Computes a graph's outputs for `rows`, one batch after another, streaming them in.
class Executor {
 public:
  Executor(Runtime& runtime, const Tensors& outputs, const Dataset& data, std::span<const Row> rows,
           int batches, const CudaOptions& options)
      : memory_(runtime),
        layout_(outputs),
        compiled_(compile(
            {.outputs = outputs, .batch_size = plan::blocks_of(plan::count_of(rows), batches)},
            layout_, BlockLimits::of(runtime.limits(), options))),
        runner_(runtime, compiled_.code, make_arena(memory_, layout_), options.strict_float32),
        feeder_(runtime, data, layout_.fields(), rows, batches, nullptr, 0),
        launcher_(runtime, 1, options.shared_bytes) {
    plan::check_data(compiled_.plan, data, rows);
    runner_.member.overflowed = memory_.zeros<std::uint32_t>(1);
  }

  void run(int batch) {
    Feed& feed = runner_.member.feed = feeder_.prepare(batch, 0);
    feed.end_step = batch + 1;
    rows_ = math::batch_size(feed.row_count, feed.steps, batch);
    launcher_.run(std::array{&runner_});
    stash_.resize(std::size_t{1} * plan::blocks_of(rows_, kTileRows) * compiled_.plan.stash_size);
    memory_.transfer(stash_.data(), runner_.member.stash, stash_.size());
    std::uint32_t overflowed = 0;
    memory_.transfer(&overflowed, runner_.member.overflowed, 1);
    check_cells(overflowed);
  }

  void copy_output(int index, float* to) const {
    const plan::Output& output = compiled_.plan.outputs[index];
    if (output.shape.batched())
      return plan::copy_rows(compiled_.plan, output, stash_.data(), kTileRows, rows_, to);
    memory_.transfer(to, runner_.member.arena + compiled_.output_places[index],
                     output.shape.size());
  }

 private:
  Memory memory_;
  Layout layout_;
  Compiled compiled_;
  Runner runner_;
  Feeder feeder_;
  Launcher launcher_;
  std::vector<float> stash_;
  int rows_ = 0;
};

}  // namespace baleen::gpu

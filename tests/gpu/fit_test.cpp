#include "../../bench/workloads.hpp"
#include "baleen/nn.hpp"
#include "baleen/nn/cpu_device.hpp"
#include "baleen/nn/shared_device.hpp"
#include "gpu/backends.hpp"
#include "support/errors.hpp"
#include "support/samples.hpp"

namespace baleen::test {
namespace {

/// One short table, one that is taller than a batch, dropout, and a layer for the library.
Tensor fields_loss(const Batch& batch, int width = 50) {
  const WeightSeed seed(1);
  const Tensor fields = flatten(FieldEmbeddings({kSampleLevels, 500, 500}, 13)(batch["ids"]));
  const Mlp tower({45, width, 3}, {.activation = gelu, .dropout = 0.2});
  return ziln_loss(tower(concat({fields, batch["x"]})), batch["y"]);
}

/// Masks, shared weights and a loss in stages, with layers on both sides of the library's limit.
Tensor sequence_loss(const Batch& batch) {
  const WeightSeed seed(1);
  const Tensor days = reshape(batch["x"], {kBatch, 3, 2});
  const Sequence input(Linear(2, 28)(days), column(days, 0) + 1);
  const Sequence attended = TransformerBlock(28)(TcnBlock(28, {.dilation = 2})(input));
  const Tensor out = Linear(28, 1)(last_step(Gru(28, 28)(attended)));
  return pearson_loss(out, batch["y"]) + mean(square(out));
}

std::vector<float> weights_of(const Tensor& loss) {
  std::vector<float> all;
  for (const Tensor& each : parameters_of({loss})) all.append_range(each.values());
  return all;
}

/// The CPU's steps over the batches that the GPU draws; returns the last epoch's loss.
double train_on_cpu(const FitJob& job) {
  ThreadPool pool(1);
  Trainer trainer(job.loss, job.batch_size(), job.options.optimizer, pool, job.options.seed);
  double total = 0;
  for (int epoch = 1; epoch <= job.options.epochs; ++epoch) {
    Rows order = job.train.rows;
    const int count = plan::count_of(order);
    for (int i = 0; i < count; ++i)
      order[i] =
          job.train
              .rows[math::shuffled(i, count, gpu::Learner::shuffle_key(job.options.seed, epoch))];
    total = 0;
    for (int step = 0; step < job.steps(); ++step) {
      total += trainer.step(*job.train.data, batch_of(order, job.steps(), step),
                            job.rate_factor(epoch, step));
    }
  }
  return total / job.steps();
}

class GpuFit : public OnGpu {
 protected:
  FitJob job(const FitOptions& options, int width = 50) const {
    return {fields_loss(Batch(data), width), {&data, all_rows(data.rows())}, {}, options};
  }

  static std::vector<float> trained(const FitJob& one, Device& where) {
    fit_population({&one, 1}, where);
    return weights_of(one.loss);
  }

  Dataset data = sample_data(131);
};

TEST_P(GpuFit, StepsMatchTheCpusForEveryOptimizer) {
  for (const FitOptions& options :
       std::vector<FitOptions>{{.epochs = 2,
                                .batch_size = 66,
                                .optimizer = adamw(0.01, 0.3),
                                .schedule = cosine_decay(),
                                .seed = 3},
                               {.epochs = 2,
                                .batch_size = 33,
                                .optimizer = {.rate = 0.1, .clip_norm = 0.2, .adaptive = false}},
                               {.epochs = 1, .batch_size = 3, .optimizer = sgd(0.002, 0.9)}}) {
    const FitJob on_gpu = job(options), on_cpu = job(options);
    const FitReport report = fit_population({&on_gpu, 1}, *device())[0];
    EXPECT_NEAR(report.history.back().loss, train_on_cpu(on_cpu), 1e-4);
    EXPECT_TRUE(close(weights_of(on_gpu.loss), weights_of(on_cpu.loss), 2e-4))
        << options.batch_size;
  }
}

TEST_P(GpuFit, StepsMatchTheCpusWhateverFitsInSharedMemory) {
  const auto deep_fm = [&] {
    const WeightSeed seed(1);
    const Tensor fields = FieldEmbeddings({kSampleLevels, 500, 500}, 8)(Batch(data)["ids"]);
    const Tensor inputs =
        concat({flatten(fields), factorization_machine(fields), Batch(data)["x"]});
    return FitJob{ziln_loss(Mlp({38, 96, 64, 3})(inputs), Batch(data)["y"]),
                  {&data, all_rows(data.rows())},
                  {},
                  {.epochs = 2, .batch_size = 50, .optimizer = adamw(0.003, 0.3)}};
  };
  const FitJob on_cpu = deep_fm();
  train_on_cpu(on_cpu);
  const std::vector<float> with_room = trained(deep_fm(), *device());
  EXPECT_TRUE(close(with_room, weights_of(on_cpu.loss), 2e-4));
  // Room for the weights but not the code, for the code instead, and for neither.
  for (const std::size_t kilobytes : {92, 76, 52}) {
    const auto gpu = device({.strict_float32 = true, .shared_bytes = kilobytes << 10U});
    EXPECT_EQ(trained(deep_fm(), *gpu), with_room) << kilobytes;
  }
}

TEST_P(GpuFit, ALossWithStagesAndAPenaltyMatchesTheCpu) {
  const auto staged = [&] {
    const WeightSeed seed(1);
    const Embedding embedding(kSampleLevels, 2, 1);
    const Tensor out = Linear(6, 1)(embedding(Batch(data)["ids"]));
    const Tensor loss =
        squared_error(out - mean(out), Batch(data)["y"]) + mean(square(embedding.table));
    return FitJob{loss,
                  {&data, all_rows(data.rows())},
                  {},
                  {.epochs = 3, .batch_size = 40, .optimizer = sgd(0.05)}};
  };
  const FitJob on_cpu = staged();
  train_on_cpu(on_cpu);
  EXPECT_TRUE(close(trained(staged(), *device()), weights_of(on_cpu.loss), 1e-5));
}

TEST_P(GpuFit, ASequenceModelMatchesTheCpuOnUnevenBatches) {
  const auto sequence_job = [&] {
    return FitJob{sequence_loss(Batch(data)),
                  {&data, all_rows(67)},
                  {},
                  {.epochs = 1, .batch_size = 34, .optimizer = sgd(0.05)}};
  };
  const FitJob on_cpu = sequence_job();
  train_on_cpu(on_cpu);
  EXPECT_TRUE(close(trained(sequence_job(), *device()), weights_of(on_cpu.loss), 2e-5));
}

TEST_P(GpuFit, OneSeedGivesTheSameBitsAloneInAPopulationAndStreamed) {  // T19
  const FitOptions options{
      .epochs = 2, .batch_size = 40, .optimizer = {.clip_norm = 0.5}, .seed = 7};
  const std::vector<float> alone = trained(job(options), *device({}));
  EXPECT_EQ(trained(job(options), *device({.data_share = 0, .stream_bytes = 4000})), alone);

  const std::vector<FitJob> jobs{job({.epochs = 1, .batch_size = 9}, 5), job(options),
                                 job({.epochs = 3, .seed = 8}, 33), job(options)};
  const std::vector<FitReport> reports = fit_population(jobs, *device({}));
  EXPECT_EQ(weights_of(jobs[1].loss), alone);
  EXPECT_EQ(weights_of(jobs[3].loss), alone);
  EXPECT_EQ(reports[0].history.size(), 1);
  EXPECT_EQ(reports[2].history.size(), 3);
}

TEST_P(GpuFit, OneSeedGivesTheSameBitsWithMoreModelsThanMultiprocessors) {
  const FitOptions options{.epochs = 1, .batch_size = 100};
  std::vector<FitJob> jobs(GetParam().fused ? multiprocessors() + 1 : 2);
  for (FitJob& each : jobs) each = job(options, 8);
  fit_population(jobs, *device({}));
  const std::vector<float> alone = trained(job(options, 8), *device({}));
  for (const FitJob& each : jobs) EXPECT_EQ(weights_of(each.loss), alone);
}

TEST_P(GpuFit, StopsEarlyAndReturnsTheBestWeights) {
  const Dataset held_out = sample_data(60, 2);
  Tensor loss = fields_loss(Batch(data), 8);
  const FitReport report = fit([&](const Batch&) { return loss; }, data,
                               {.epochs = 200,
                                .optimizer = adam(0.05),
                                .validation = &held_out,
                                .patience = 2,
                                .device = device()});
  ASSERT_EQ(report.history.size(), report.best_epoch + 2);
  EXPECT_NEAR(evaluate(loss, held_out)[0], report.history[report.best_epoch - 1].validation_loss,
              1e-5);
}

TEST_P(GpuFit, TheCallbackCancelsInsideAnEpoch) {
  const FitJob one = job({.batch_size = 10, .progress = [](const Progress&) { return false; }}, 4);
  const FitReport report =
      fit_population({&one, 1}, *device({.data_share = 0, .stream_bytes = 1}))[0];
  EXPECT_TRUE(report.cancelled);
  EXPECT_TRUE(report.history.empty());
}

TEST_P(GpuFit, ANonFiniteLossOrAHugeGradientThrowsAndLeavesTheWeights) {
  const Embedding embedding(kSampleLevels, 1);
  const std::vector<float> before = weights_of(embedding.table);
  const auto fit_on = [&](auto shape_loss) {
    return fit([&](const Batch& b) { return mean(shape_loss(embedding(b["ids"]))); }, data,
               {.device = device()});
  };
  EXPECT_ERROR(fit_on([](const Tensor& x) { return log(x - 5); }),
               "at step 1: lower the learning rate");
  EXPECT_ERROR(fit_on([](const Tensor& x) { return x * 1e12; }), "scale the loss down");
  EXPECT_EQ(weights_of(embedding.table), before);
}

TEST_P(GpuFit, ThreadsThatShareADeviceTrainAsOnePopulationAndFailAlone) {
  const std::vector<float> alone = trained(job({.epochs = 2}), *device());
  for (const bool one_diverges : {false, true}) {
    std::vector<int> turns;
    std::vector<FitJob> jobs;
    for (int i = 0; i < 2; ++i) {
      const auto note = [&turns](const Progress& progress) {
        if (progress.done == 1) turns.push_back(progress.epoch);
        return true;
      };
      jobs.push_back(job({.epochs = 2, .progress = note}));
    }
    if (one_diverges) jobs[1].loss = log(-1 - square(jobs[1].loss));
    SharedDevice shared(device(), 3);
    std::atomic<int> failures = 0;
    ThreadPool(3).run(3, [&](int i, int /*thread*/) {
      try {
        if (i < 2) trained(jobs[i], shared);
      } catch (const Error&) {
        failures += i;
      }
      shared.leave();
    });
    EXPECT_EQ(weights_of(jobs[0].loss), alone);
    EXPECT_EQ(failures, one_diverges ? 1 : 0);
    if (GetParam().fused && !one_diverges) {
      EXPECT_THAT(turns, testing::ElementsAre(1, 1, 2, 2));
    }
  }
}

BALEEN_ON_EVERY_BACKEND(GpuFit);

class GpuPlanning : public testing::Test {
 protected:
  void fit_on_host(const Tensor& loss, const Dataset& data, int batch_size,
                   const CudaOptions& options = {}) {
    fit([&](const Batch&) { return loss; }, data,
        {.epochs = 1,
         .batch_size = batch_size,
         .device = std::make_shared<GpuDevice>(host, options)});
  }

  std::shared_ptr<HostRuntime> host = std::make_shared<HostRuntime>();
};

TEST_F(GpuPlanning, ASmallModelsEpochIsOneLaunchOfTwoPassesAStep) {
  const Dataset data = bench::synthetic_users(256, bench::field_levels(), 40);
  const Tensor loss = bench::small_loss(Batch(data));
  fit_on_host(loss, data, 128);
  EXPECT_EQ(host->fused_launches, 1);
  EXPECT_EQ(host->library_products + host->pinned_buffers, 0);

  const Tensors parameters = parameters_of({loss});
  Tensors outputs = gradients(loss, parameters);
  outputs.push_back(loss);
  gpu::Layout layout({loss});
  const gpu::Goal goal{gpu::Goal::Kind::kTrain, outputs, 128, parameters};
  EXPECT_EQ(gpu::compile(goal, layout, {16, 227 << 10}).code.schedule.size(), 2);
}

TEST_F(GpuPlanning, AWideModelIsFusedIfItsTileFitsAndElseUsesTheLibraryForItsLargeLayers) {
  const Dataset data = bench::synthetic_users(32, bench::field_levels(), 108);
  fit_on_host(bench::perceptron_loss<256, 128, 64>(Batch(data)), data, 32);
  EXPECT_EQ(host->fused_launches, 1);
  EXPECT_EQ(host->library_products, 0);
  fit_on_host(bench::perceptron_loss<256, 128, 64>(Batch(data)), data, 32,
              {.shared_bytes = 100 << 10});
  EXPECT_EQ(host->fused_launches, 1);
  EXPECT_EQ(host->library_products, 9);
}

TEST_F(GpuPlanning, AllStepsOfASequenceShareOneLibraryProduct) {
  const Dataset data = sample_data(5);
  for (const int steps : {2, 9}) {
    host->library_products = 0;
    const Tensor days = Linear(6, steps * 40)(Batch(data)["x"]);
    const Conv1d convolution(40, 40);
    const Sequence out = convolution(Sequence(reshape(days, {kBatch, steps, 40})));
    fit_on_host(mean(square(out.values())), data, 5, {.shared_bytes = 0});
    // Forward, backward and the weights' gradient. At 9 steps the first layer is large too.
    EXPECT_EQ(host->library_products, steps == 2 ? 3 : 5);
  }
}

TEST_F(GpuPlanning, APassGivesTheSameBitsWhateverFitsInSharedMemory) {
  const Dataset data = sample_data(20);
  const Tensor loss = sequence_loss(Batch(data));
  const auto gradients_with = [&](int kilobytes) {
    host->machine.shared_bytes = kilobytes << 10U;
    return GpuDevice(host, {.shared_bytes = 0})
        .evaluate(gradients(loss, parameters_of({loss})), data, all_rows(20));
  };
  EXPECT_EQ(gradients_with(5), gradients_with(227));
}

TEST_F(GpuPlanning, TheHostDoesNotWaitForEachStep) {
  const Dataset data = sample_data(300);
  const auto waits_with = [&](int batch_size) {
    host->waits = 0;
    fit_on_host(fields_loss(Batch(data), 4), data, batch_size);
    return host->waits;
  };
  EXPECT_EQ(waits_with(3), waits_with(300));
}

TEST_F(GpuPlanning, ATableLargerThanDeviceMemoryStreamsAndAModelThatLargeIsRefused) {
  const Dataset data = sample_data(6000);
  host->memory_bytes = 100000;
  fit_on_host(squared_error(Linear(6, 1)(Batch(data)["x"]), Batch(data)["y"]), data, 500,
              {.stream_bytes = 50000});
  EXPECT_EQ(host->pinned_buffers, 2);
  EXPECT_ERROR(fit_on_host(mean(Embedding(50000, 1)(Batch(data)["ids"])), data, 500),
               "bytes of device memory");
}

TEST(Population, ModelsMustBeIndependent) {
  const Dataset data = sample_data(9);
  const FitJob job{fields_loss(Batch(data)), {&data, all_rows(9)}};
  CpuDevice cpu(1);
  EXPECT_ERROR(fit_population(std::vector{job, job}, cpu), "cannot share a parameter");
}

TEST(Shuffle, IsAPermutationThatSendsARowEverywhereEquallyOften) {
  for (const int count : {1, 2, 5, 64, 1000}) {
    Rows places;
    for (int i = 0; i < count; ++i) places.push_back(math::shuffled(i, count, 99));
    std::ranges::sort(places);
    EXPECT_EQ(places, all_rows(count));
  }
  std::vector<double> share(100);
  for (std::uint32_t key = 1; key <= 100000; ++key) share[math::shuffled(3, 100, key)] += 1e-5;
  EXPECT_THAT(share, testing::Each(testing::DoubleNear(0.01, 0.0015)));
}

}  // namespace
}  // namespace baleen::test

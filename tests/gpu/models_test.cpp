
#include "baleen/search/search.hpp"
#include "gpu/backends.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/presets.hpp"
#include "support/samples.hpp"

namespace baleen::test {
namespace {

using GpuModels = OnGpu;

TEST_P(GpuModels, EveryPresetTrainsOnEitherDeviceAndScoresOnBoth) {
  const ScratchFolder folder;
  for (const std::string& preset : network_presets()) {
    SCOPED_TRACE(preset);
    PresetTrial trial(
        preset, {"folds=2", "epochs=3", "rate=0.02", "hidden=[12]", "width=4", "most_steps=3"});
    TrainOptions& options = trial.options;
    const Table past = trial.users(800, 1), fresh = trial.users(600, 2);
    const Model from_cpu = train(past, options);
    EXPECT_TRUE(close(from_cpu.predict(fresh, {.device = device()}).ltv,
                      from_cpu.predict(fresh).ltv, 1e-4));

    options.device = device();
    train(past, options).save(folder / "model");
    const Model from_gpu = Model::load(folder / "model");
    EXPECT_TRUE(close(from_gpu.predict(fresh, {.device = device({})}).whale_score,
                      from_gpu.predict(fresh).whale_score, 5e-3));
    EXPECT_GT(*from_gpu.evaluate(fresh, {.device = device()}).gini,
              *from_cpu.evaluate(fresh).gini - 0.08);
  }
}

TEST_P(GpuModels, ASearchRunsNetworksAndTreesInOneRound) {
  const search::Result result = search::find_model(
      synthetic_game(1000, 1),
      {.target = "ltv", .id = "user", .settings = {"epochs=2", "hidden=[8]"}, .device = device()},
      {.trials = 3, .roots = {"ziln", "ridge", "expltv"}});
  EXPECT_EQ(result.standings.ranking().size(), 3);
}

BALEEN_ON_EVERY_BACKEND(GpuModels);

#ifdef BALEEN_WITH_CUDA
TEST(Cuda, AMissingDeviceIsAnErrorAndNeverTheCpu) {
  EXPECT_ERROR(cuda({.device = 4096}), "no CUDA device");
}
#endif

}  // namespace
}  // namespace baleen::test

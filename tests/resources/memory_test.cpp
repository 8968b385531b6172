// Replaces the allocator to count, so these tests have a program of their own.

#include <gtest/gtest.h>
#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include "baleen/models/train.hpp"
#include "baleen/nn.hpp"
#include "baleen/nn/trainer.hpp"
#include "baleen/search/journal.hpp"
#include "baleen/trees/row_scorer.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/random_graph.hpp"
#include "support/serving.hpp"
#include "support/tables.hpp"

namespace {

std::atomic<std::size_t> allocations;
std::atomic<std::size_t> bytes_in_use;
std::atomic<std::size_t> peak_bytes;

void* allocate(std::size_t size, std::size_t alignment) {
  void* memory = nullptr;
  if (posix_memalign(&memory, alignment, size) != 0) throw std::bad_alloc();
  ++allocations;
  peak_bytes = std::max<std::size_t>(peak_bytes, bytes_in_use += malloc_usable_size(memory));
  return memory;
}

[[gnu::noinline]] void release(void* memory) {
  bytes_in_use -= malloc_usable_size(memory);
  std::free(memory);
}

}  // namespace

void* operator new(std::size_t size) { return allocate(size, alignof(std::max_align_t)); }
void* operator new(std::size_t size, std::align_val_t alignment) {
  return allocate(size, static_cast<std::size_t>(alignment));
}
void operator delete(void* memory) noexcept { release(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { release(memory); }
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept { release(memory); }
void operator delete(void* memory, std::size_t /*size*/, std::align_val_t /*alignment*/) noexcept {
  release(memory);
}

namespace baleen::test {
namespace {

constexpr std::size_t kAllowance = std::size_t{64} << 20U;

/// The most bytes that `work` holds at once.
template <class Work>
std::size_t peak_of(const Work& work) {
  const std::size_t before = peak_bytes = bytes_in_use.load();
  work();
  return peak_bytes - before;
}

TEST(Memory, AStepAllocatesNothing) {
  const Dataset data = sample_data(600);
  const Rows rows = all_rows(600);
  ThreadPool pool(3);
  pool.run(3, [](int, int) {});
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const Tensor tall = Embedding(5000, 8)(Batch(data)["ids"]);
    Trainer trainer(random_loss(data, seed) + mean(dropout(tall, 0.5)), 600, {.clip_norm = 1},
                    pool);
    const std::size_t before = allocations;
    for (const std::size_t count : {600, 1, 77}) trainer.step(data, std::span(rows).first(count));
    EXPECT_EQ(allocations, before) << seed;
  }
}

TEST(Memory, FittingHoldsAtMostFiveTimesTheParameters) {
  const Dataset data = sample_data(2000);
  constexpr std::size_t kParameters = 1'000'000 * 16 + 2 * 2000 * 2000;
  const std::size_t peak = peak_of([&] {
    const Embedding embedding(1'000'000, 16);
    const Mlp tower({48, 2000, 2000, 2000, 1});
    fit([&](const Batch& b) { return squared_error(tower(embedding(b["ids"])), b["y"]); }, data,
        {.epochs = 1, .validation = &data, .threads = 2});
  });
  EXPECT_LT(peak, 5 * kParameters * sizeof(float) + kAllowance);
}

TEST(Memory, TrainingHoldsAtMostTwiceTheEncodedTable) {
  constexpr std::size_t kRows = 4'000'000;
  Table table;
  std::vector<double> values(kRows);
  Random random;
  for (const char* name : {"a", "b", "c", "d", "e", "f", "g", "h", "ltv"}) {
    for (double& value : values) value = random.uniform();
    table.add_numbers(name, values);
  }
  const std::size_t peak = peak_of([&] {
    train(table, {.target = "ltv",
                  .model = "ziln",
                  .settings = {"epochs=1", "hidden=[4]", "batch_size=4096"},
                  .threads = 2});
  });
  EXPECT_LT(peak, 2 * kRows * table.columns().size() * sizeof(float) + kAllowance);
}

TEST(Memory, ScoringOneRowAllocatesNothing) {
  const auto boost = learn(mixed_table(500, 1), {.target = "y"}, BoostOptions());
  RowScorer score(boost, {"group", "a", "b", "gappy", "noise", "mean"});
  const std::array<double, 6> row{score.id("group", "unseen"), 1, 2, kMissing, 0, 1};
  const std::size_t before = allocations;
  const double value = score(row);
  EXPECT_EQ(allocations, before);
  EXPECT_GT(value, 0);
}

TEST(Memory, AScorerAllocatesNothingNotEvenAcrossASwap) {  // T17
  for (const auto& file : std::filesystem::directory_iterator(kStored)) {
    if (file.path().extension() != ".baleen") continue;
    LiveModel live(file.path());
    Binding binding = Binding::of(*live.model());
    binding.outputs = {"ltv", "flags"};
    Scorer scorer(live, binding);
    live.swap_in(file.path());
    for (const std::size_t rows : {1, 300, 40, 5}) {
      const std::vector<double> numbers(rows * binding.numbers.size(), 1);
      const std::vector<std::string_view> texts(rows * binding.texts.size(),
                                                "a level too long for a short string");
      std::vector<double> outputs(2 * rows);
      const std::size_t before = allocations, bytes = bytes_in_use;
      scorer.score(numbers, texts, outputs);
      EXPECT_EQ(allocations, before) << file << rows;
      EXPECT_EQ(bytes_in_use, bytes) << file << rows;
    }
  }
}

TEST(Memory, AFileThatClaimsAHugeSizeOrDepthIsRefusedInLittle) {
  const ScratchFolder folder;
  const std::filesystem::path path = folder / "file.json";
  const auto expect_cheap = [&](const auto& load, const char* cause) {
    EXPECT_LT(peak_of([&] { EXPECT_ERROR(load(), cause); }), kAllowance) << cause;
  };
  const auto load = [&] { return Model::load(path); };
  std::string deep = "{\"a\":";
  deep.resize(10'000'000, '[');
  write_bytes(path, to_bytes(deep));
  expect_cheap(load, "nested more than");
  write_bytes(path, to_bytes(std::uint64_t{99'000'000}) + "{}");
  expect_cheap(load, "cut short");
  write_bytes(path, read_bytes(kStored / "boost.baleen"));
  std::filesystem::resize_file(path, std::size_t{1} << 33U);
  expect_cheap(load, "goes on after its end");
  expect_cheap([&] { return program::find(path); }, "longer than");
  write_bytes(path, "{\"baleen_journal\":1,\"data\":\"\"}\n" + deep + '\n');
  expect_cheap([&] { return search::Journal(path, ""); }, "nested more than");

  Archive archive =
      Archive::load(kStored / "expltv.baleen", [](const Archive& loaded) { return loaded; });
  Json& nodes = archive.description["nodes"];
  const auto weights =
      std::ranges::find_if(nodes, [](const Json& node) { return node["kind"] == "parameter"; });
  archive.put<std::int32_t>(message("node", nodes.size()), {});
  nodes.push_back(
      {{"kind", "remap"}, {"shape", {2'000'000'000}}, {"inputs", {weights - nodes.begin()}}});
  archive.save(path);
  expect_cheap(load, "its graph computes more than");
}

TEST(Memory, OversamplingDoesNotGrowWithTheLevels) {  // T8
  const auto peak_with = [](int levels) {
    const Table table = mixed_table(60000, 1, levels);
    return peak_of([&] { smote_nc(table, {.target = "y"}, {.levels = SmoteLevels::kVote}); });
  };
  // Only the names cost more; one-hot rows would take gigabytes.
  EXPECT_LT(peak_with(50000), 3 * peak_with(5));
}

}  // namespace
}  // namespace baleen::test

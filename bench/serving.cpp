// Times a Scorer on one thread, and prints a line of JSON for each. compare_serving.py runs it.
//
//   write FILE          saves the `small` network, with random weights, as a model
//   small FILE ONNX     times it beside ONNX Runtime
//   log FILE...         times models that were trained on a simulated log

#include "baleen/serving.hpp"

#include <iostream>

#include "baleen/data/synthetic_log.hpp"
#include "support/serving.hpp"
#include "workloads.hpp"

#ifdef BALEEN_WITH_ONNXRUNTIME
#include "peers/onnx_peer.hpp"
#endif

namespace baleen::bench {
namespace {

constexpr std::size_t kUsers = 20480, kFields = 24, kNumbers = 40;

/// The data of the train_step benchmarks, with levels such as level_1234.
Table small_table() {
  const Dataset data = synthetic_users(kUsers, field_levels(), kNumbers);
  Table table;
  for (std::size_t k = 0; k < kFields + kNumbers; ++k) {
    const std::string name = message("x", 10 + k);
    Column column = k < kFields ? Column::of_categories(name) : Column::of_numbers(name);
    for (std::size_t row = 0; row < kUsers; ++row) {
      k < kFields ? column.append(message("level_", data.field("fields").ids[row * kFields + k]))
                  : column.append(data.field("dense").numbers[row * kNumbers + k - kFields]);
    }
    table.add(std::move(column));
  }
  return table;
}

void write_small(const std::string& path) {
  const Table table = small_table();
  const Rows rows = all_rows(kUsers);
  ThreadPool pool;
  const Schema schema = Schema::fit(table, rows, {.min_level_rows = 1}, pool);
  const SmallNetwork net(graph::input("categories", kFields, true),
                         graph::input("numbers", kNumbers, false), schema.id_counts());
  const Tensor pay = sigmoid(column(net.out, 0));
  const Networks networks{{Encoder::fit(schema, schema.read(table), rows, {true}, pool)},
                          {{{"ltv", pay * exp(net.mu + square(net.sigma) / 2)},
                            {"pay_probability", pay},
                            {"whale_score", pay * column(net.gate, 0)}}}};
  write_model({Json::object(), "ltv", "", "", schema, {.largest = 1e6}, {}, networks, {}})
      .save(path);
}

/// Microseconds for each row: the median and the 99th percentile of calls score(first, batch).
template <class Score>
Json timed(std::size_t rows, std::size_t batch, const Score& score) {
  std::vector<double> times;
  const Stopwatch all;
  for (std::size_t first = 0; all.seconds() < 0.5 || times.size() < 5;
       first = (first + batch) % (rows / batch * batch)) {
    const Stopwatch watch;
    score(first, batch);
    times.push_back(1e6 * watch.seconds() / static_cast<double>(batch));
  }
  std::ranges::sort(times);
  return {times[times.size() / 2], times[times.size() * 99 / 100]};
}

template <class Score>
void report(const std::string& name, std::size_t rows, const Score& score) {
  Json line{{"name", name}};
  for (const std::size_t batch : {1, 33, 1024}) line[message(batch)] = timed(rows, batch, score);
  std::cout << line << '\n';
}

/// Returns the outputs of the first rows.
std::vector<double> time_scorer(const std::string& name, LiveModel& model,
                                const test::BoundRows& rows) {
  Scorer scorer(model, rows.binding);
  const std::size_t numbers = rows.binding.numbers.size(), texts = rows.binding.texts.size(),
                    width = rows.binding.outputs.size();
  std::vector<double> outputs(1024 * width);
  const auto score = [&](std::size_t first, std::size_t count) {
    scorer.score(std::span(rows.numbers).subspan(first * numbers, count * numbers),
                 std::span(rows.texts).subspan(first * texts, count * texts),
                 std::span(outputs).first(count * width));
  };
  report(name, rows.rows, score);
  score(0, 1024);
  return outputs;
}

void time_small(const std::string& path, [[maybe_unused]] const std::string& onnx) {
  LiveModel model(path);
  Binding binding = Binding::of(*model.model());
  binding.outputs = {"ltv", "pay_probability", "whale_score"};
  const Table table = small_table();
  const test::BoundRows rows(table, binding);
  const std::vector<double> ours = time_scorer("Baleen", model, rows);
#ifdef BALEEN_WITH_ONNXRUNTIME
  OnnxPeer peer(onnx, model.model()->schema, rows);
  report("ONNX Runtime", kUsers, [&](std::size_t first, std::size_t count) {
    peer.look_up(first, count), peer.run(count);
  });
  peer.look_up(0, 1024);
  report("ONNX Runtime, given the ids", kUsers,
         [&](std::size_t /*first*/, std::size_t count) { peer.run(count); });
  for (std::size_t i = 0; i < ours.size(); ++i)
    require(std::abs(ours[i] - peer.scores[i]) < 1e-4 * ours[i], "the peer gives ", peer.scores[i],
            " for ", ours[i]);
#endif
}

void time_on_log(std::span<const std::string> paths) {
  const Simulation game = simulate({.users = kUsers, .seed = 2});
  for (const std::string& path : paths) {
    LiveModel model(path);
    const UserTable users = build_features(game.log, *model.model()->recipe);
    time_scorer(std::filesystem::path(path).stem(), model,
                {users.table, Binding::of(*model.model())});
  }
  constexpr Row kSome = 1000;
  std::vector<Rows> of_user(kSome);
  for (Row row = 0; row < game.log.rows(); ++row) {
    if (const Row user = game.log["user"].codes()[row]; user < kSome) of_user[user].push_back(row);
  }
  std::vector<Table> events(kSome);
  std::ranges::transform(of_user, events.begin(),
                         [&](const Rows& rows) { return game.log.take(rows); });
  LiveModel model(paths[0]);
  EventScorer scorer(model);
  const auto score = [&](std::size_t user, std::size_t /*one*/) {
    scorer(events[user], date(2100, 1, 1));
  };
  std::cout << Json{{"name", "the first, from events"}, {"1", timed(kSome, 1, score)}} << '\n';
}

}  // namespace
}  // namespace baleen::bench

int main(int count, char** words) {
  const std::vector<std::string> arguments(words + 1, words + count);
  if (arguments.at(0) == "write") baleen::bench::write_small(arguments.at(1));
  if (arguments.at(0) == "small") baleen::bench::time_small(arguments.at(1), arguments.at(2));
  if (arguments.at(0) == "log") baleen::bench::time_on_log(std::span(arguments).subspan(1));
}

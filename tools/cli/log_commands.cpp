// The commands that need no model: features and simulate.

#include "baleen/data/synthetic_game.hpp"
#include "baleen/data/synthetic_log.hpp"
#include "check_output.hpp"
#include "log_input.hpp"
#include "shards.hpp"

namespace baleen::cli {

void run_features(const Arguments& arguments) {
  Console console(arguments.quiet);
  check_output(arguments.out, arguments);
  const Recipe recipe = recipe_of(arguments);
  const UserTable users =
      read_users(own_inputs(arguments.tables, arguments), recipe, arguments, arguments.categorical,
                 {.keep_immature = arguments.log.keep_immature}, console);
  describe_guarded(write_shard(arguments, {.threads = arguments.threads},
                               [&](const TakeTable& take) { take(users.table); }),
                   console);
}

void run_simulate(const Arguments& arguments) {
  check_outputs({arguments.out, arguments.truth}, arguments);
  const WriteOptions writing{.times = {"time", "install_time"}, .threads = arguments.threads};
  if (arguments.as_table) {
    write_table(arguments.out, synthetic_game(arguments.users, arguments.seed), writing);
    return;
  }
  SimulationOptions options{arguments.users, arguments.seed, arguments.refund_share};
  if (!arguments.log.observe.empty()) options.observe = duration(arguments.log.observe);
  if (!arguments.log.horizons.empty()) options.horizon = duration(arguments.log.horizons[0]);
  const Simulation game = simulate(options);
  write_table(arguments.out, game.log, writing);
  if (!arguments.truth.empty()) write_table(arguments.truth, game.truth, writing);
  Console(arguments.quiet)
      .say("Wrote ", game.log.rows(), " synthetic events of ", arguments.users, " users.");
}

}  // namespace baleen::cli

// The commands that need no model: features and simulate.

#include "baleen/data/synthetic_game.hpp"
#include "baleen/data/synthetic_log.hpp"
#include "check_output.hpp"
#include "log_input.hpp"
#include "write_table.hpp"

namespace baleen::cli {

void run_features(const Arguments& arguments) {
  Console console(arguments.quiet);
  check_output(arguments.out, arguments);
  const Recipe recipe = recipe_of(arguments);
  const UserTable users =
      read_users(inputs_at(arguments.tables, arguments.format), recipe, arguments,
                 arguments.categorical, {.keep_immature = arguments.log.keep_immature}, console);
  describe_guarded(write_table(arguments.out, users.table, {.threads = arguments.threads}),
                   console);
}

void run_simulate(const Arguments& arguments) {
  check_output(arguments.out, arguments);
  if (!arguments.truth.empty()) check_output(arguments.truth, arguments);
  require(arguments.truth.empty() ||
              std::filesystem::weakly_canonical(std::filesystem::absolute(arguments.truth)) !=
                  std::filesystem::weakly_canonical(std::filesystem::absolute(arguments.out)),
          "--out and --truth need different files");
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

#include <filesystem>
#include <iostream>

#include "baleen/search/agents/language_model.hpp"
#include "baleen/search/report.hpp"
#include "baleen/search/search.hpp"
#include "check_output.hpp"
#include "device.hpp"
#include "training.hpp"

#ifdef BALEEN_WITH_CURL
#include "baleen/search/agents/http_chat.hpp"
#endif

namespace baleen::cli {
namespace {

template <class Number>
void set_if_given(Number& option, Number given) {
  if (given > 0) option = given;
}

std::shared_ptr<search::Agents> agents_for(const SearchArguments& given) {
  if (given.llm_url.empty()) return nullptr;
#ifdef BALEEN_WITH_CURL
  search::HttpOptions http{given.llm_url, Json(given.llm_api), given.llm_model};
  set_if_given(http.timeout_seconds, given.llm_timeout);
  search::LanguageModelOptions spending;
  set_if_given(spending.most_tokens, given.llm_tokens);
  set_if_given(spending.reply_tokens, given.llm_reply_tokens);
  return std::make_shared<search::LanguageModelAgents>(search::HttpChat(http), spending);
#else
  fail("this baleen was built without libcurl, so it cannot call a language model");
#endif
}

search::Options search_options(const SearchArguments& given) {
  search::Options options{.method = Json(given.method),
                          .roots = given.roots,
                          .agents = agents_for(given),
                          .ensemble = given.ensemble,
                          .limits = {.may_keep_rows = given.may_keep_rows},
                          .journal = given.journal};
  if (given.seconds > 0) options.trials = search::Options::kMostTrials;
  set_if_given(options.trials, given.trials);
  set_if_given(options.seconds, given.seconds);
  set_if_given(options.round_width, given.round_width);
  set_if_given(options.limits.seconds, given.trial_seconds);
  set_if_given(options.limits.work, given.trial_work);
  set_if_given(options.limits.megabytes, given.trial_megabytes);
  set_if_given(options.limits.microseconds, given.latency);
  if (const std::vector<double>& w = given.weights; !w.empty())
    options.reward.weights = {w.at(0), w.at(1), w.at(2), w.at(3)};
  if (given.total_tolerance) options.reward.total_tolerance = *given.total_tolerance;
  options.check();
  return options;
}

void check_files(Arguments arguments) {
  const SearchArguments& given = arguments.search;
  arguments.tables.append_range(given.roots);
  check_outputs({arguments.out, given.program, given.report, given.journal}, arguments);
}

void describe_trial(int id, const search::Trial& trial, Console& console) {
  const search::Outcome& outcome = trial.outcome;
  // As JSON, a language model's words cannot drive the terminal.
  console.say("Trial ", id, ", ", name_of(trial.stage),
              trial.parents.empty() ? "" : message(", from ", trial.parents[0]), ", ",
              search::text_of(trial.edit), ": ",
              trial.is_scored()
                  ? "Gini " + fixed(outcome.measures.gini, 4)
                  : message(name_of(outcome.status), ", ", search::text_of(outcome.message)));
}

}  // namespace

void run_search(const Arguments& arguments) {
  Console console(arguments.quiet);
  const SearchArguments& given = arguments.search;
  if (arguments.cluster->rank() == 0) check_files(arguments);
  search::Options options = search_options(given);
  options.on_trial = [&](int id, const search::Trial& trial) {
    describe_trial(id, trial, console);
  };
  TrainOptions training = train_options(arguments, console);
  training.device = open_device(arguments, true, console);
  const Table users = training_users(arguments, training, console, true);
  if (!training.time.empty())
    console.say("The latest users are held out, by '", training.time, "'.");

  const std::optional<search::Result> found = search::find_model_together(users, training, options);
  if (!found) return;
  const search::Result& result = *found;
  result.model.save(arguments.out);
  if (!given.program.empty())
    write_file(given.program, search::text_of(result.program(), 2) + '\n');
  if (!given.report.empty()) write_file(given.report, search::html_report(result));
  if (!result.early_end.empty()) console.say("The search ended because ", result.early_end, '.');
  if (result.tokens > 0) console.say("It used ", fixed(result.tokens, 0), " tokens.");
  describe_training(result.model, console);
  console.erase_progress();
  arguments.json ? print_json(std::cout, result) : print_search(std::cout, result);
}

}  // namespace baleen::cli

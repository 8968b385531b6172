#include "log_input.hpp"

#include <algorithm>
#include <iomanip>
#include <map>

#include "baleen/models/file/recipe_file.hpp"
#include "report.hpp"
#include "shards.hpp"
#include "tidy_table.hpp"
#include "time_parser.hpp"

namespace baleen::cli {
namespace {

Micros time_of(const std::string& text, const Recipe& recipe, const Arguments& arguments) {
  const std::optional<Micros> time =
      TimeParser(arguments.format.date_order, recipe.time_zone)(trimmed(text));
  require(time.has_value(), "'", text,
          "' is no date; write it as 2026-03-01 or 2026-03-01T14:00:00");
  return *time;
}

RowFilter filter_of(const std::string& text) {
  const std::size_t equals = text.find('=');
  require(equals != std::string::npos && equals > 0,
          "--where is written COL=A,B or COL!=A,B, not '", text, "'");
  const bool excludes = text[equals - 1] == '!';
  RowFilter filter{std::string(trimmed(text.substr(0, equals - (excludes ? 1 : 0)))), {}, excludes};
  std::istringstream values(text.substr(equals + 1) + ',');
  for (std::string value; std::getline(values, value, ',');) filter.values.push_back(value);
  return filter;
}

void print_ledger(const UserTable& users, std::size_t count, bool is_scoring, Console& console) {
  const Ledger& ledger = users.ledger;
  const auto line = [&](std::string_view name, const Ledger::Entry& entry) {
    console.say(std::left, std::setw(42), name, std::right, std::setw(12), entry.rows,
                std::setw(18), fixed(entry.money, 2));
  };
  console.say(std::setw(54), "rows", std::setw(18), "money");
  line("read", ledger.read());
  for (std::size_t fate = 0; fate < ledger.fates.size(); ++fate) {
    if (ledger.fates[fate].rows > 0) line(Ledger::kNames[fate], ledger.fates[fate]);
  }
  if (ledger.refunds.rows > 0) line("refunds among the kept", ledger.refunds);
  if (ledger.refunded_later.rows > 0) line("taken off labels as refunded", ledger.refunded_later);
  if (ledger.floored.rows > 0) line("added by raising users' labels to 0", ledger.floored);
  console.say(count, " users",
              users.recipe.cutoff ? ", observed until " + time_text(*users.recipe.cutoff) : "",
              "; the log ends at ", time_text(users.end), '.');
  if (ledger.early_users > 0)
    console.say(
        ledger.early_users,
        " users installed before the log starts, and are left out; --start says when that is.");
  if (ledger.immature_users > 0 && !is_scoring)
    console.say(ledger.immature_users,
                " users are immature: their horizon has not ended, so they have no label",
                users.recipe.earlier_horizons.empty()
                    ? "."
                    : " but those of the shorter horizons that have.");
}

}  // namespace

Recipe updated(Recipe recipe, const Arguments& arguments) {
  const LogArguments& log = arguments.log;
  require(log.cutoff.empty() || recipe.observe == 0,
          "the model observes each user from their own start, so it takes no --cutoff");
  if (!log.cutoff.empty()) recipe.cutoff = time_of(log.cutoff, recipe, arguments);
  for (const std::string& text : log.rates) {
    const std::size_t equals = text.find('=');
    const std::optional<double> rate = parse_number(trimmed(text.substr(equals + 1)));
    require(equals != std::string::npos && rate.has_value(),
            "a rate is written as in eur=1.1, not '", text, "'");
    recipe.rates[name_key(text.substr(0, equals))] = *rate;
  }
  recipe.check();
  return recipe;
}

Recipe recipe_of(const Arguments& arguments) {
  const LogArguments& log = arguments.log;
  Recipe recipe = log.recipe;
  if (!log.observe.empty()) recipe.observe = duration(log.observe);
  for (const std::string& text : log.horizons) recipe.earlier_horizons.push_back(duration(text));
  std::ranges::sort(recipe.earlier_horizons);
  recipe.horizon = recipe.earlier_horizons.back();
  recipe.earlier_horizons.pop_back();
  if (!log.session_gap.empty()) recipe.session_gap = duration(log.session_gap);
  Json(log.label).get_to(recipe.label);
  Json(log.refunds).get_to(recipe.refunds);
  Json(log.time_unit).get_to(recipe.time_unit);
  for (const std::string& text : log.filters) recipe.filters.push_back(filter_of(text));
  if (!log.event_types.empty()) recipe.event_types = log.event_types;
  if (log.days >= 0) recipe.days = log.days;
  return updated(recipe, arguments);
}

UserTable read_users(const InputFiles& inputs, const Recipe& recipe, const Arguments& arguments,
                     const std::vector<std::string>& as_text, LogOptions options,
                     Console& console) {
  const Cluster& cluster = *arguments.cluster;
  options.threads = arguments.threads;
  options.cluster = &cluster;
  const bool has_installs = !arguments.log.installs.empty();
  if (recipe.uses_installs && !has_installs && cluster.rank() == 0)
    console.warn(
        "the model was trained with --installs. Without them, users who have no event are "
        "missing.");
  if (!arguments.log.start.empty()) options.start = time_of(arguments.log.start, recipe, arguments);
  if (!arguments.log.end.empty()) options.end = time_of(arguments.log.end, recipe, arguments);
  // A wrong name is an error even if no time needs it.
  const TimeParser zone_check("", recipe.time_zone);
  const InputFiles install_files = own_inputs(arguments.log.installs, arguments);
  ReadOptions events{
      .format = arguments.format, .time_zone = recipe.time_zone, .threads = arguments.threads};
  events.need_text({recipe.user});
  ReadOptions users = events;
  (has_installs ? users : events).need_numbers({recipe.install});
  events.need_numbers({recipe.time});
  events.need_amounts({recipe.amount, recipe.quantity, recipe.refunded});
  events.need_numbers(recipe.numbers);
  events.need_text({recipe.order_id, recipe.currency, recipe.event, recipe.session});
  for (const std::string& name : recipe.attributes) {
    ReadOptions& home =
        any_has_columns(install_files, arguments, {recipe.user, name}) ? users : events;
    std::ranges::contains(as_text, name) ? home.need_text({name}) : home.need({name});
  }
  for (const RowFilter& filter : recipe.filters) {
    if (!std::ranges::contains(events.needed, filter.column)) events.need_text({filter.column});
  }
  WholeTable installs;
  if (has_installs)
    installs = read_shard(install_files, users, cluster), options.installs = &installs.table;
  const WholeTable log = read_shard(inputs, events, cluster);
  describe_text_columns(installs, console);
  describe_text_columns(log, console);
  UserTable result = build_features(log.table, recipe, options);
  print_ledger(result, cluster.count(result.table.rows()),
               options.keep_immature && !arguments.log.keep_immature, console);
  return result;
}

Column install_weeks(const UserTable& users) {
  Column weeks = Column::of_categories(kInstallWeek);
  std::map<std::int64_t, std::string> names;
  for (const Micros start : users.starts) {
    const std::int64_t monday = day_of(start) - (day_of(start) % 7 + 10) % 7;
    if (!names.contains(monday)) names[monday] = time_text(monday * kDay);
    weeks.append(names[monday]);
  }
  return weeks;
}

}  // namespace baleen::cli

#pragma once

#include <limits>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "baleen/data/events/user_table.hpp"
#include "baleen/serving/live_model.hpp"

namespace baleen {

/// Scores one user from their events, for a model that was trained on a log. It starts no thread,
/// but the feature code allocates. Each thread needs its own.
class EventScorer {
 public:
  explicit EventScorer(LiveModel& model, const std::vector<std::string>& outputs = {"ltv"})
      : mailbox_(model.subscribe([outputs](const FittedModel& fitted) {
          require(fitted.recipe.has_value(),
                  "the model was trained on a table of users, not on a log");
          Binding binding = Binding::of(fitted);
          binding.outputs = outputs;
          return binding;
        })),
        outputs_(outputs.size()) {}
  EventScorer(EventScorer&&) = default;
  EventScorer& operator=(EventScorer&&) = default;

  /// `events` are all the user's rows of the log up to `now`. `install` is their row of the
  /// installs, with which there may be no events. Neither needs the column that names the user.
  std::span<const double> operator()(const Table& events, Micros now,
                                     const Table* install = nullptr) {
    serving::Engine& engine = mailbox_->latest();
    const Recipe& recipe = *engine.model().recipe;
    require(events.rows() > 0 || install != nullptr,
            "a user without events needs a row of the installs");
    const Table named_install = install == nullptr ? Table() : named(*install, recipe);
    // One user's times say nothing of the period that the log covers.
    const UserTable user =
        build_features(events.rows() > 0 ? named(events, recipe) : no_events(recipe), recipe,
                       {.installs = install == nullptr ? nullptr : &named_install,
                        .start = std::numeric_limits<Micros>::min(),
                        .end = now,
                        .has_only_dates = recipe.has_only_dates,
                        .keep_immature = true,
                        .up_to_date = true,
                        .threads = 1});
    std::vector<double> numbers;
    std::vector<std::string> texts;
    for (const std::string& name : engine.binding().numbers)
      numbers.push_back(user.table[name].numbers()[0]);
    for (const std::string& name : engine.binding().texts)
      texts.push_back(user.table[name].text(0));
    engine.score(
        1, numbers.data(), [&](std::size_t i) { return std::string_view(texts[i]); },
        outputs_.data(), user.is_young(0) ? kYoungUser : 0);
    return outputs_;
  }

 private:
  static Table no_events(const Recipe& recipe) {
    std::set<std::string> names{recipe.user,     recipe.time,     recipe.amount,
                                recipe.quantity, recipe.order_id, recipe.refunded,
                                recipe.currency, recipe.event,    recipe.session};
    for (const auto* more : {&recipe.numbers, &recipe.attributes})
      names.insert(more->begin(), more->end());
    for (const RowFilter& filter : recipe.filters) names.insert(filter.column);
    Table table;
    for (const std::string& name : names) table.add(Column::of_numbers(name));
    return table;
  }

  static Table named(Table table, const Recipe& recipe) {
    Column ids = Column::of_categories(recipe.user);
    for (std::size_t row = 0; row < table.rows(); ++row) ids.append("the user");
    if (!table.contains(recipe.user)) return std::move(table.add(std::move(ids)));
    for (std::size_t row = 1; row < table.rows(); ++row)
      require(table[recipe.user].text(row) == table[recipe.user].text(0),
              "the rows are of more than one user");
    return std::move(table.replace(std::move(ids)));
  }

  std::shared_ptr<serving::Mailbox> mailbox_;
  std::vector<double> outputs_;
};

}  // namespace baleen

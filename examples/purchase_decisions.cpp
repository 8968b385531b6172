// The study of Sifa et al. (2015), its tables 2 and 3, on the synthetic game: from a player's first
// 1, 3 or 7 days, will they buy by day 30, and how often?
//
// usage: example-purchase_decisions [PLAYERS], where the paper has 10000

#include <baleen/classic.hpp>
#include <baleen/data/events/user_table.hpp>
#include <baleen/data/synthetic_log.hpp>
#include <baleen/metrics/evaluation.hpp>
#include <baleen/trees.hpp>
#include <iomanip>
#include <iostream>

namespace {

using baleen::Table;
using Learner = std::function<std::vector<double>(const Table& past, const Table& fresh)>;

const baleen::Task kTask{.target = "ltv", .id = "user"};

Learner plain(const auto& options) {
  return [=](const Table& past, const Table& fresh) {
    return learn(past, kTask, options).predict(fresh);
  };
}

Learner oversampled(const auto& options) {
  return [=](const Table& past, const Table& fresh) {
    return plain(options)(smote_nc(past, kTask, {.ratio = 0.5}), fresh);
  };
}

/// Each player's output from the one of ten fits that did not see them, plus `shift`.
std::vector<double> held_out(const Table& players, const Learner& learner, double shift = 0) {
  const auto folds = baleen::Folds::stratified(players["ltv"].numbers(), 10, 1);
  std::vector<double> outputs(players.rows());
  for (int fold = 0; fold < folds.count(); ++fold) {
    const baleen::Split split = folds.split(fold);
    const std::vector<double> own =
        learner(players.take(split.train), players.take(split.held_out));
    for (std::size_t i = 0; i < own.size(); ++i) outputs[split.held_out[i]] = own[i] + shift;
  }
  return outputs;
}

void print(const std::string& name, std::initializer_list<baleen::Metric> figures) {
  std::cout << std::left << std::setw(22) << name << std::right << std::fixed
            << std::setprecision(3);
  for (const baleen::Metric figure : figures) std::cout << std::setw(13) << figure.value_or(0);
  std::cout << '\n';
}

void study(const Table& players) {
  const baleen::Values purchases = players["ltv"].numbers();
  // A decision is an output above 0.5; an SVM's is above 0, and a Poisson mean's from 1.
  const auto classify = [&](const std::string& name, const Learner& learner, double shift = 0) {
    const baleen::Confusion counts =
        baleen::confusion(purchases, held_out(players, learner, shift));
    print(name, {counts.specificity(), counts.recall(), counts.precision(), counts.g_mean(),
                 counts.f_score()});
  };
  std::cout << "                        specificity       recall    precision       G-mean      "
               "F-score\n";
  classify("Forest and SMOTE-NC", oversampled(baleen::ForestOptions()));
  classify("Tree and SMOTE-NC", oversampled(baleen::TreeOptions()));
  classify("Forest", plain(baleen::ForestOptions()));
  classify("Tree", plain(baleen::TreeOptions()));
  classify("SVM, polynomial",
           plain(baleen::SvmOptions{.kernel = baleen::SvmKernel::kPolynomial, .log_scale = true}),
           0.5);
  classify("SVM, RBF", plain(baleen::SvmOptions{.log_scale = true}), 0.5);

  const auto count = [&](const std::string& name, const Learner& learner) {
    std::vector<double> means = held_out(players, learner);
    const baleen::Metric error = baleen::errors(purchases, means).rmse();
    for (double& mean : means) mean = baleen::poisson_mode(mean);
    print(name, {error, baleen::confusion(purchases, means).f_score()});
  };
  std::cout << "                               RMSE      F-score\n";
  count("Mean", plain(baleen::PoissonTreeOptions{.complexity = 1, .table_folds = 0}));
  count("Poisson tree", plain(baleen::PoissonTreeOptions{.table_folds = 0}));
  count("Poisson regression", plain(baleen::LinearOptions{baleen::Regression::kPoisson}));
}

}  // namespace

int main(int count, char** words) {
  baleen::Simulation game = baleen::simulate({.users = count > 1 ? std::stoul(words[1]) : 300});
  game.recipe.label = baleen::Label::kPurchases;
  game.recipe.days = game.recipe.sequence = 0;
  for (const int days : {1, 3, 7}) {
    game.recipe.observe = days * baleen::kDay;
    game.recipe.horizon = (30 - days) * baleen::kDay;
    std::cout << "\nSynthetic players, observed for " << days << (days == 1 ? " day\n" : " days\n");
    study(baleen::build_features(game.log, game.recipe).table);
  }
}

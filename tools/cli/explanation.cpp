#include "explanation.hpp"

#include <iomanip>

#include "baleen/trees/rules.hpp"
#include "report.hpp"

namespace baleen::cli {
namespace {

using trees::printable;

std::string value_name(const Model& model) {
  if (model.program.contains("boost")) return "step";
  if (model.learner()->meaning == Meaning::kCount) return "rate";
  if (model.learner()->meaning != Meaning::kChance) return "mean";
  return model.learner()->platt ? "share of payers after oversampling" : "share of payers";
}

void print_importance(std::ostream& out, const Model& model) {
  const std::vector<double> gains = model.trees()->sum().importance();
  const std::vector<double>& rises = model.trees()->report.permutation_importance;
  out << "\nShare of gain" << (rises.empty() ? "" : "  Error if shuffled") << "  Feature\n";
  for (const Row feature : sort_on_cpu(gains)) {
    if (gains[feature] == 0) break;
    out << std::setw(13) << fixed(gains[feature], 4);
    if (!rises.empty())
      out << std::setw(19) << message(std::showpos, std::setprecision(4), rises[feature]);
    out << "  " << printable(model.schema.name(static_cast<int>(feature))) << '\n';
  }
}

void print_report(std::ostream& out, const TreeReport& report) {
  if (report.out_of_bag_error) out << "Out-of-bag error " << *report.out_of_bag_error << '\n';
  if (report.complexity.empty()) return;
  out << "\nComplexity  Splits     Error  Held-out error  Its deviation\n";
  for (const ComplexityRow& row : report.complexity) {
    const auto held_out = [&](double value) {
      return row.held_out_error > 0 ? fixed(value, 6) : "-";
    };
    out << std::setw(10) << fixed(row.complexity, 6) << std::setw(8) << row.splits << std::setw(10)
        << fixed(row.error, 6) << std::setw(16) << held_out(row.held_out_error) << std::setw(15)
        << held_out(row.held_out_deviation) << '\n';
  }
}

void print_other(std::ostream& out, const LinearModel& model, const Schema& schema) {
  std::size_t place = 0;
  const auto print = [&](const std::string& term) {
    out << std::setw(13) << model.coefficients[place++] << "  " << printable(term) << '\n';
  };
  out << "  Coefficient  Term\n";
  for (std::size_t i = 0; i < schema.numbers.size(); ++i) {
    const NumberScale& scale = model.encoder.scales[i];
    const std::string& name = schema.numbers[i].name;
    const std::string number = scale.median_size == 0
                                   ? name
                                   : message("signed_log1p(", name, " / ", scale.median_size, ')');
    print(message('(', number, scale.mean < 0 ? " + " : " - ", std::abs(scale.mean), ") / ",
                  scale.deviation));
    if (scale.marks_missing) print(name + " is missing");
  }
  print("1");
  for (const CategoryFeature& category : schema.categories) {
    print(category.name + " is rare");
    for (const std::string& level : category.levels)
      print(category.name + (level.empty() ? " is missing" : " = " + level));
  }
}

void print_other(std::ostream& out, const LifetimeModel& model, const Schema& /*schema*/) {
  const bool is_beta = model.options.process == PurchaseProcess::kBgNbd;
  out << (is_beta ? "BG/NBD (r, alpha, a, b)" : "Pareto/NBD (r, alpha, s, beta)")
      << ", in days: " << listed(model.parameters) << "\nGamma-Gamma (p, q, nu): "
      << listed(std::array{model.spend.p, model.spend.q, model.spend.nu})
      << "\nA user without a purchase: " << model.newcomer << '\n';
}

void print_other(std::ostream& out, const MultiplierModel& model, const Schema& schema) {
  out << model.multiplier << " times " << printable(schema.name(model.feature)) << '\n';
}

void print_other(std::ostream& out, const SvmModel& model, const Schema& /*schema*/) {
  const cpu::Similarity& kind = model.machine.kind;
  out << model.machine.coefficients.size() << " support vectors; cost " << model.cost << ", gamma "
      << kind.gamma << (kind.degree == 0 ? "" : message(", degree ", kind.degree)) << '\n';
}

}  // namespace

void print_explanation(std::ostream& out, const Model& model, std::size_t tree, bool as_graphviz) {
  require(model.learner() != nullptr,
          "a network has no rules or coefficients to print; 'evaluate --report' shows which "
          "features matter to it");
  if (model.trees() == nullptr) {
    require(tree == 0 && !as_graphviz, "the model has no trees");
    const auto print = [&](const auto& each) {
      if constexpr (!std::is_same_v<decltype(each), const TreeModel&>)
        print_other(out, each, model.schema);
    };
    return std::visit(print, model.learner()->model);
  }
  const TreeSum& sum = model.trees()->sum();
  const RuleOptions options{tree == 0 ? 0 : tree - 1, value_name(model)};
  if (as_graphviz || tree > 0) {
    out << (as_graphviz ? graphviz(sum, model.schema, options) : rules(sum, model.schema, options));
    return;
  }
  out << (sum.trees.size() == 1 ? rules(sum, model.schema, options)
                                : message(sum.trees.size(), " trees\n"));
  print_report(out, model.trees()->report);
  print_importance(out, model);
}

}  // namespace baleen::cli

#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "baleen/models/ziln_distribution.hpp"
#include "baleen/serving/learner_stages.hpp"
#include "baleen/serving/network_stages.hpp"

namespace baleen {

/// The names of a row's values, and of what is wanted for it. Inputs that the model does not read
/// are skipped.
struct Binding {
  std::vector<std::string> numbers{};
  std::vector<std::string> texts{};
  std::vector<std::string> outputs{"ltv"};

  /// All that a model reads, with its categories as text.
  static Binding of(const FittedModel& model) {
    Binding binding{model.source().number_columns()};
    if (!model.exposure.empty()) binding.numbers.push_back(model.exposure);
    for (const CategoryFeature& feature : model.source().categories)
      binding.texts.push_back(feature.name);
    return binding;
  }
};

namespace serving {

struct BoundModel {
  NamedOutputs outputs{};
  std::vector<const double*> embedding{};
  std::uint8_t* flags = nullptr;
};

/// Adds the stages of a model and its parts, in the order of `predict`.
inline BoundModel bind_model(const Plan& plan, const Scope& given, bool with_embedding,
                             Frame& frame) {
  const FittedModel& model = *plan.model;
  require(!with_embedding || plan.embedding, "this model gives no user embeddings");
  auto* flags = frame.column<std::uint8_t>();
  frame.then([flags](std::size_t rows) { std::fill_n(flags, rows, 0); });
  Scope scope = given;
  if (model.derived) derive_features(plan, scope, frame);
  for (std::size_t i = 0; i < model.parts.size(); ++i) {
    const Part& part = model.parts[i];
    if (!part.model) {
      std::fill_n(scope.add({Part::column(part.name)}, frame)[0], kBlock, part.constant);
      continue;
    }
    const BoundModel own = bind_model(*plan.parts[i], given, part.gives_embedding, frame);
    if (!part.gives_embedding) scope.numbers[Part::column(part.name)] = own.outputs.at("ltv").first;
    for (int k = 0; k < plan::count_of(own.embedding); ++k)
      scope.numbers[part.embedding_column(k)] = own.embedding[k];
    frame.then([flags, theirs = own.flags](std::size_t rows) {
      for (std::size_t row = 0; row < rows; ++row) flags[row] |= Part::passed_on(theirs[row]);
    });
  }

  const Inputs& inputs = read_features(model.schema, plan.levels, scope, frame);
  frame.then([&model, &inputs, flags](std::size_t rows) {
    model.schema.add_flags(inputs, 0, rows, flags);
  });
  if (model.learner() != nullptr) {
    const double* exposures = model.exposure.empty() ? nullptr : given.start_of(model.exposure);
    auto& stage = frame.make<LearnerStage>(plan, inputs, exposures, flags, frame);
    frame.then([&stage](std::size_t rows) { stage.run(rows); });
    return {stage.outputs, {}, flags};
  }
  const Dataset& data = encode_fields(plan, inputs, scope, frame);
  return {run_members(plan, data, flags, frame),
          with_embedding ? embed(plan, data, frame) : std::vector<const double*>(), flags};
}

/// One model, bound for one thread.
class Engine {
 public:
  Engine(std::shared_ptr<const Plan> plan, Binding binding)
      : plan_(std::move(plan)), binding_(std::move(binding)) {
    require(!binding_.outputs.empty(), "a scorer needs at least one output");
    const Binding wanted = Binding::of(*plan_->model);
    Scope scope;
    const auto add = [&](const std::string& given, auto& columns, auto* start) {
      const std::string name = spelling_in(wanted, given);
      require(!scope.numbers.contains(name) && !scope.texts.contains(name),
              "two inputs are named '", name, "'");
      return columns[name] = start, start;
    };
    for (const std::string& name : binding_.numbers)
      numbers_.push_back(add(name, scope.numbers, frame_.column()));
    for (const std::string& name : binding_.texts)
      texts_.push_back(add(name, scope.texts, frame_.column<std::string_view>()));
    const auto is_embedding = [](const std::string& name) {
      return name.starts_with("embedding_");
    };
    bound_ = bind_model(*plan_, scope, std::ranges::any_of(binding_.outputs, is_embedding), frame_);
    for (std::size_t k = 0; k < bound_.embedding.size(); ++k)
      bound_.outputs[message("embedding_", k + 1)] = {bound_.embedding[k]};
    for (const std::string& name : binding_.outputs) outputs_.push_back(bind_output(name));
  }

  const FittedModel& model() const { return *plan_->model; }
  const Binding& binding() const { return binding_; }

  /// `numbers` and `outputs` are row after row, and text_at(i) is the texts in the same order.
  /// `flags` are added to those of each row.
  template <class TextAt>
  void score(std::size_t rows, const double* numbers, const TextAt& text_at, double* outputs,
             std::uint8_t flags = 0) {
    added_flags_ = flags;
    for (std::size_t text = 0, count = 0; rows > 0; rows -= count) {
      count = std::min(rows, kBlock);
      for (std::size_t row = 0; row < count; ++row) {
        for (double* column : numbers_) column[row] = *numbers++;
        for (std::string_view* column : texts_) column[row] = text_at(text++);
      }
      frame_.run(count);
      for (std::size_t row = 0; row < count; ++row) {
        for (const Output& output : outputs_) *outputs++ = output[row];
      }
    }
  }

 private:
  /// As in a file's header, the case of letters does not matter, nor a space for an underscore.
  std::string spelling_in(const Binding& wanted, const std::string& given) const {
    const auto has = [](const Binding& binding, const std::string& name) {
      return std::ranges::count(binding.numbers, name) + std::ranges::count(binding.texts, name) >
             0;
    };
    if (has(wanted, given)) return given;
    const std::string key = name_key(given);
    for (const auto* names : {&wanted.numbers, &wanted.texts}) {
      for (const std::string& name : *names) {
        if (has_key(name, key) && !has(binding_, name)) return name;
      }
    }
    return given;
  }

  Output bind_output(const std::string& name) {
    const NamedOutputs& offered = bound_.outputs;
    if (offered.contains(name)) return offered.at(name);
    double* column = frame_.column();
    if (name == "flags") {
      frame_.then([this, column](std::size_t rows) {
        for (std::size_t row = 0; row < rows; ++row) column[row] = bound_.flags[row] | added_flags_;
      });
      return {column};
    }
    const bool has_quantiles = offered.contains("pay_probability") && offered.contains("sigma");
    const double level =
        name.starts_with("ltv_q") ? parse_number(name.substr(5)).value_or(0) / 100 : 0;
    if (!has_quantiles || !(level > 0 && level < 1)) {
      std::vector<std::string> names{"flags"};
      for (const auto& each : offered) names.push_back(each.first);
      fail("the model has no output '", name, "'; it has: ", listed(names),
           has_quantiles ? ", and quantiles such as ltv_q90" : "");
    }
    frame_.then([column, level, ltv = offered.at("ltv"), pay = offered.at("pay_probability"),
                 sigma = offered.at("sigma")](std::size_t rows) {
      for (std::size_t row = 0; row < rows; ++row)
        column[row] = Ziln::with_mean(ltv[row], pay[row], sigma[row]).quantile(level);
    });
    return {column};
  }

  std::shared_ptr<const Plan> plan_;
  Binding binding_;
  Frame frame_;
  BoundModel bound_;
  std::vector<double*> numbers_;
  std::vector<std::string_view*> texts_;
  std::vector<Output> outputs_;
  std::uint8_t added_flags_ = 0;
};

}  // namespace serving
}  // namespace baleen

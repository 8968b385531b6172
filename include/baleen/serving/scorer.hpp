#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "baleen/serving/live_model.hpp"

namespace baleen {

/// Scores rows with no lock, allocation or thread. Each thread needs its own.
class Scorer {
 public:
  Scorer(LiveModel& model, const Binding& binding)
      : mailbox_(model.subscribe([binding](const FittedModel& /*any*/) { return binding; })),
        outputs_(binding.outputs.size()) {}
  Scorer(Scorer&&) = default;
  Scorer& operator=(Scorer&&) = default;

  /// The outputs of one row, which hold until the next call. NaN and the empty text are missing.
  std::span<const double> operator()(std::span<const double> numbers,
                                     std::span<const std::string_view> texts = {}) {
    score(numbers, texts, outputs_);
    return outputs_;
  }

  /// As many rows as `outputs` has room for, all by one model. Each array is row after row.
  void score(std::span<const double> numbers, std::span<const std::string_view> texts,
             std::span<double> outputs) {
    serving::Engine& engine = mailbox_->latest();
    const Binding& binding = engine.binding();
    const std::size_t rows = outputs.size() / outputs_.size();
    require(outputs.size() == rows * outputs_.size() &&
                numbers.size() == rows * binding.numbers.size() &&
                texts.size() == rows * binding.texts.size(),
            "a row has ", binding.numbers.size(), " numbers, ", binding.texts.size(), " texts and ",
            outputs_.size(), " outputs, but there are ", numbers.size(), ", ", texts.size(),
            " and ", outputs.size());
    engine.score(rows, numbers.data(), [&](std::size_t i) { return texts[i]; }, outputs.data());
  }

  /// The same for texts in any other form: text_at(i) gives one. No size is checked.
  template <class TextAt>
  void score(std::size_t rows, const double* numbers, const TextAt& text_at, double* outputs) {
    mailbox_->latest().score(rows, numbers, text_at, outputs);
  }

 private:
  std::shared_ptr<serving::Mailbox> mailbox_;
  std::vector<double> outputs_;
};

}  // namespace baleen

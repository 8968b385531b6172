// libbaleen: the C interface over baleen/serving.hpp.

#include "baleen/baleen.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <exception>
#include <string>
#include <vector>

#include "baleen/serving.hpp"

// NOLINTBEGIN(readability-identifier-naming)
struct baleen_model : baleen::LiveModel {
  using LiveModel::LiveModel;
};

struct baleen_scorer {
  baleen::Scorer scorer;
  bool has_numbers;
  bool has_texts;
};

struct baleen_event_scorer : baleen::EventScorer {
  using EventScorer::EventScorer;
};
// NOLINTEND(readability-identifier-naming)

namespace {

using baleen::require;

/// Of a fixed size, so that running out of memory can be reported too.
thread_local std::array<char, 2048> last_error;

template <class Result, class Work>
Result or_else(Result failure, const Work& work) noexcept {
  try {
    return work();
  } catch (const std::exception& error) {
    std::snprintf(last_error.data(), last_error.size(), "%s", error.what());
    return failure;
  }
}

template <class Work>
int status_of(const Work& work) {
  return or_else(-1, [&] { return work(), 0; });
}

template <class T>
T* given(T* pointer, const char* what) {
  require(pointer != nullptr, "a null was given for ", what);
  return pointer;
}

std::vector<std::string> names_in(const char* const* list) {
  std::vector<std::string> names;
  while (list != nullptr && *list != nullptr) names.emplace_back(*list++);
  return names;
}

std::string_view text_or_missing(const char* text) { return text == nullptr ? "" : text; }

template <class TextAt>
int score(baleen_scorer* scorer, size_t rows, const double* numbers, const void* texts,
          const TextAt& text_at, double* outputs) {
  return status_of([&] {
    if (given(scorer, "the scorer")->has_numbers && rows > 0) given(numbers, "the numbers");
    if (scorer->has_texts && rows > 0) given(texts, "the texts");
    if (rows > 0) scorer->scorer.score(rows, numbers, text_at, given(outputs, "the outputs"));
  });
}

baleen::Table table_of(const baleen_rows& rows) {
  baleen::Table table;
  const auto add = [&](const char* const* list, const auto* values, auto make, auto read) {
    const std::vector<std::string> names = names_in(list);
    for (std::size_t i = 0; i < names.size(); ++i) {
      baleen::Column column = make(names[i]);
      for (std::size_t row = 0; row < rows.rows; ++row)
        column.append(read(given(values, "the rows' values")[row * names.size() + i]));
      table.add(std::move(column));
    }
  };
  add(
      rows.number_names, rows.numbers,
      [](const std::string& name) { return baleen::Column::of_numbers(name); }, std::identity());
  add(rows.text_names, rows.texts, baleen::Column::of_categories, text_or_missing);
  return table;
}

}  // namespace

const char* baleen_error() { return last_error.data(); }

baleen_model* baleen_open(const char* path) {
  return or_else<baleen_model*>(
      nullptr, [&] { return new baleen_model(std::filesystem::path(given(path, "the path"))); });
}

int baleen_swap(baleen_model* model, const char* path) {
  return status_of(
      [&] { given(model, "the model")->swap_in(std::filesystem::path(given(path, "the path"))); });
}

void baleen_close(baleen_model* model) { delete model; }

const char* baleen_inputs(const baleen_model* model) {
  return or_else<const char*>(nullptr, [&] {
    thread_local std::string text;
    const baleen::Binding inputs = baleen::Binding::of(*given(model, "the model")->model());
    text = baleen::Json{{"numbers", inputs.numbers}, {"texts", inputs.texts}}.dump();
    return text.c_str();
  });
}

baleen_scorer* baleen_scorer_new(baleen_model* model, const char* const* numbers,
                                 const char* const* texts, const char* const* outputs) {
  return or_else<baleen_scorer*>(nullptr, [&] {
    const baleen::Binding binding{names_in(numbers), names_in(texts), names_in(outputs)};
    return new baleen_scorer{
        {*given(model, "the model"), binding}, !binding.numbers.empty(), !binding.texts.empty()};
  });
}

void baleen_scorer_free(baleen_scorer* scorer) { delete scorer; }

int baleen_score(baleen_scorer* scorer, size_t rows, const double* numbers,
                 const char* const* texts, double* outputs) {
  const auto text_at = [=](std::size_t i) { return text_or_missing(texts[i]); };
  return score(scorer, rows, numbers, texts, text_at, outputs);
}

int baleen_score_padded(baleen_scorer* scorer, size_t rows, const double* numbers,
                        const char* texts, size_t width, double* outputs) {
  const auto text_at = [=](std::size_t i) {
    return std::string_view(texts + i * width, strnlen(texts + i * width, width));
  };
  return score(scorer, rows, numbers, texts, text_at, outputs);
}

baleen_event_scorer* baleen_event_scorer_new(baleen_model* model, const char* const* outputs) {
  return or_else<baleen_event_scorer*>(nullptr, [&] {
    return new baleen_event_scorer(*given(model, "the model"), names_in(outputs));
  });
}

void baleen_event_scorer_free(baleen_event_scorer* scorer) { delete scorer; }

int baleen_score_events(baleen_event_scorer* scorer, const baleen_rows* events, int64_t now,
                        const baleen_rows* install, double* outputs) {
  return status_of([&] {
    const baleen::Table install_table = install == nullptr ? baleen::Table() : table_of(*install);
    std::ranges::copy((*given(scorer, "the scorer"))(table_of(*given(events, "the events")), now,
                                                     install == nullptr ? nullptr : &install_table),
                      given(outputs, "the outputs"));
  });
}

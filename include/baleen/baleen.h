#pragma once

// Scoring from C, and from whatever calls C. Link libbaleen. A function that fails returns null or
// -1, and baleen_error says why. docs/serving.md has the rest.

// NOLINTBEGIN(modernize-*, readability-identifier-naming)
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct baleen_model baleen_model;
typedef struct baleen_scorer baleen_scorer;
typedef struct baleen_event_scorer baleen_event_scorer;

/// The cause of this thread's last failure.
const char* baleen_error(void);

baleen_model* baleen_open(const char* path);
/// Its scorers take the new model at their next call. After a failure they keep the old one.
int baleen_swap(baleen_model* model, const char* path);
/// Its scorers stay usable.
void baleen_close(baleen_model* model);

/// What the model reads, as the JSON {"numbers": [...], "texts": [...]}. It holds until this
/// thread's next call of this function.
const char* baleen_inputs(const baleen_model* model);

/// Each list of names ends with a null; a null list is empty. Each thread needs its own scorer.
baleen_scorer* baleen_scorer_new(baleen_model* model, const char* const* numbers,
                                 const char* const* texts, const char* const* outputs);
void baleen_scorer_free(baleen_scorer* scorer);

/// Each array is row after row, in the order of the scorer's names. Texts are UTF-8. NaN, a null
/// and the empty text are missing. It takes no lock, allocation or thread.
int baleen_score(baleen_scorer* scorer, size_t rows, const double* numbers,
                 const char* const* texts, double* outputs);
/// The same for texts of `width` bytes each, padded with zeros, as NumPy's type S holds them.
int baleen_score_padded(baleen_scorer* scorer, size_t rows, const double* numbers,
                        const char* texts, size_t width, double* outputs);

/// Rows with named columns, in the form that baleen_score takes.
typedef struct {
  size_t rows;
  const char* const* number_names;
  const double* numbers;
  const char* const* text_names;
  const char* const* texts;
} baleen_rows;

baleen_event_scorer* baleen_event_scorer_new(baleen_model* model, const char* const* outputs);
void baleen_event_scorer_free(baleen_event_scorer* scorer);

/// One user, from their events up to `now` (microseconds since 1970) and their row of the
/// installs, which may be null.
int baleen_score_events(baleen_event_scorer* scorer, const baleen_rows* events, int64_t now,
                        const baleen_rows* install, double* outputs);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*, readability-identifier-naming)

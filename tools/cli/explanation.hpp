#pragma once

#include <ostream>

#include "baleen/models/model.hpp"

namespace baleen::cli {

/// What a model has learned. `tree` counts from 1; 0 describes the model as a whole.
void print_explanation(std::ostream& out, const Model& model, std::size_t tree, bool as_graphviz);

}  // namespace baleen::cli

#pragma once

// The baseline of the field: early spend times one number.

#include <cmath>
#include <string>
#include <vector>

#include "baleen/classic/multiplier_model.hpp"
#include "baleen/data/learn.hpp"

namespace baleen {

struct MultiplierOptions {
  std::string column = "spend";
};

inline MultiplierModel learn(const Sample& sample, const MultiplierOptions& options) {
  MultiplierModel model{sample.schema.find(options.column)};
  require(model.feature >= 0 && !sample.schema.is_category(model.feature),
          "the baseline multiplies the numbers in '", options.column,
          "', which is missing or constant; set column to another");
  double early = 0;
  for (const Row row : sample.rows)
    early += sample.labels.weight(row) * model.early(sample.inputs, row);
  require(early > 0 && std::isfinite(early), "the baseline needs '", options.column,
          "' to add up to more than 0");
  model.multiplier =
      sample.labels.mean(sample.rows) * sample.labels.total_weight(sample.rows) / early;
  return model;
}

}  // namespace baleen

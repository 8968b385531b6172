#pragma once

#include <string>
#include <vector>

#include "baleen/metrics/bootstrap.hpp"

namespace baleen {

/// What `compare` finds.
struct Comparison {
  struct Entry {
    std::string model;
    /// The mean time of one `train`.
    double seconds;
    Estimates estimates;
  };

  std::size_t rows = 0;
  std::size_t payers = 0;
  int folds = 0;
  std::vector<Entry> entries{};
};

}  // namespace baleen

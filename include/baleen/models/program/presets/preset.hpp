#pragma once

#include <string_view>

namespace baleen::program {

enum class Origin {
  kOwn,
  /// Its paper, or its authors' code, gives the formulas.
  kSpecified,
  /// Rebuilt from a short description.
  kAfter,
};

/// A program that changes its "base", or else the defaults of its kind.
struct Preset {
  std::string_view name;
  std::string_view description;
  std::string_view program;
  Origin origin = Origin::kOwn;
};

}  // namespace baleen::program

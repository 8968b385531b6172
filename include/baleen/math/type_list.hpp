#pragma once

#include <type_traits>

#include "baleen/math/number.hpp"

namespace baleen::math {

/// Formulas from which a back end builds a table of functions.
template <class... Each>
struct TypeList {
  static constexpr int kCount = sizeof...(Each);

  template <class One>
  BALEEN_FORMULA static constexpr int index_of() {
    int index = 0;
    (void)((!std::is_same_v<One, Each> && ++index) && ...);
    return index;
  }

  /// Calls visitor(T{}) for the type T at `index`.
  template <class Visitor>
  BALEEN_FORMULA static constexpr void visit(int index, const Visitor& visitor) {
    (void)((index == index_of<Each>() && (visitor(Each{}), true)) || ...);
  }
};

}  // namespace baleen::math

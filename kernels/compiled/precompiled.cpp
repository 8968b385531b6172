// What core/precompiled.hpp marks.

#include "baleen/nn/fit_loop.hpp"
#include "baleen/tensor/plan/planner.hpp"

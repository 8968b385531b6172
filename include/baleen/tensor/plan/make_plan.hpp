#pragma once

#include "baleen/core/precompiled.hpp"
#include "baleen/tensor/plan/plan.hpp"

namespace baleen::plan {

BALEEN_PRECOMPILED Plan make_plan(const Tensors& outputs, const Options& options);

}  // namespace baleen::plan

#ifndef BALEEN_COMPILED
#include "baleen/tensor/plan/planner.hpp"
#endif

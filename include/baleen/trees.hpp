#pragma once

// The tree learners, their scoring and their explanations. It needs no JSON library.

#include "baleen/trees/boost.hpp"
#include "baleen/trees/contributions.hpp"
#include "baleen/trees/decision_tree.hpp"
#include "baleen/trees/forest.hpp"
#include "baleen/trees/poisson_tree.hpp"
#include "baleen/trees/row_scorer.hpp"
#include "baleen/trees/rules.hpp"

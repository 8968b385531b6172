#pragma once

// Loads a model and scores with it. It has none of the learners, programs or autograd.

#include "baleen/serving/event_scorer.hpp"
#include "baleen/serving/scorer.hpp"

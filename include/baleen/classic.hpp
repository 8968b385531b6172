#pragma once

// Linear and buy-till-you-die models, the support vector machine and SMOTE-NC. It needs no JSON
// library.

#include "baleen/classic/lifetimes.hpp"
#include "baleen/classic/linear.hpp"
#include "baleen/classic/multiplier.hpp"
#include "baleen/classic/platt.hpp"
#include "baleen/classic/smote.hpp"
#include "baleen/classic/svm.hpp"

#pragma once

// Linear models, the support vector machine and SMOTE-NC. It needs no JSON library.

#include "baleen/classic/linear.hpp"
#include "baleen/classic/platt.hpp"
#include "baleen/classic/smote.hpp"
#include "baleen/classic/svm.hpp"

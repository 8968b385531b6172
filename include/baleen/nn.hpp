#pragma once

// Everything needed to write and train a network of your own.

#include "baleen/nn/embedding.hpp"
#include "baleen/nn/fit.hpp"
#include "baleen/nn/layers.hpp"
#include "baleen/nn/losses.hpp"
#include "baleen/tensor/evaluate.hpp"

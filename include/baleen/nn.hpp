#pragma once

// Everything needed to write and train a network of your own.

#include "baleen/nn/attention.hpp"
#include "baleen/nn/convolution.hpp"
#include "baleen/nn/embedding.hpp"
#include "baleen/nn/experts.hpp"
#include "baleen/nn/fit.hpp"
#include "baleen/nn/interactions.hpp"
#include "baleen/nn/label_buckets.hpp"
#include "baleen/nn/layers.hpp"
#include "baleen/nn/logistic_mixture.hpp"
#include "baleen/nn/losses.hpp"
#include "baleen/nn/recurrent.hpp"
#include "baleen/tensor/autograd.hpp"
#include "baleen/tensor/evaluate.hpp"

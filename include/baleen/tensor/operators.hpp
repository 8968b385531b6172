#pragma once

#include "baleen/tensor/operators/elementwise.hpp"
#include "baleen/tensor/operators/layout.hpp"
#include "baleen/tensor/operators/leaves.hpp"
#include "baleen/tensor/operators/products.hpp"
#include "baleen/tensor/operators/reductions.hpp"

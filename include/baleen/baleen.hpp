#pragma once

// The whole library. nn.hpp is the part for writing networks, and needs no JSON library;
// gpu/cuda.hpp adds the GPU.

#include "baleen/data/arrow_import.hpp"
#include "baleen/data/synthetic_game.hpp"
#include "baleen/models/train.hpp"
#include "baleen/nn.hpp"

#pragma once

// The whole library. nn.hpp, trees.hpp and classic.hpp are parts that need no JSON library;
// gpu/cuda.hpp adds the GPU, and search/agents/http_chat.hpp the calls to a language model.

#include "baleen/classic.hpp"
#include "baleen/data/arrow_import.hpp"
#include "baleen/data/synthetic_game.hpp"
#include "baleen/data/synthetic_log.hpp"
#include "baleen/eval/compare.hpp"
#include "baleen/eval/report.hpp"
#include "baleen/models/train.hpp"
#include "baleen/nn.hpp"
#include "baleen/search/report.hpp"
#include "baleen/search/search.hpp"
#include "baleen/serving.hpp"
#include "baleen/trees.hpp"

// Apart from precompiled.cpp, so that a program which only scores does not link it.

#include "baleen/models/training/train_model.hpp"

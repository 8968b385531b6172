#include "baleen/cuda.cuh"

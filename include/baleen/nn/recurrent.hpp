#pragma once

// Recurrent layers, with PyTorch's formulas and order of gates. An absent step leaves the state as
// it is.

#include <algorithm>

#include "baleen/nn/layers.hpp"
#include "baleen/nn/sequence.hpp"

namespace baleen {

/// Gates: reset, update, candidate.
struct GruCell {
  static constexpr int kGates = 3;
  static constexpr int kStates = 1;

  /// `input` and `memory` are the gates' sums from the step and from the last output.
  static Tensors next(const Tensors& input, const Tensors& memory, const Tensors& state) {
    const Tensor candidate = tanh(input[2] + sigmoid(input[0] + memory[0]) * memory[2]);
    return {candidate + sigmoid(input[1] + memory[1]) * (state[0] - candidate)};
  }
};

/// Gates: input, forget, candidate, output. The forget gate has a further bias of 1.
struct LstmCell {
  static constexpr int kGates = 4;
  static constexpr int kStates = 2;

  static Tensors next(const Tensors& input, const Tensors& memory, const Tensors& state) {
    const auto gate = [&](int i) { return input[i] + memory[i]; };
    const Tensor cell = sigmoid(gate(1) + 1) * state[1] + sigmoid(gate(0)) * tanh(gate(2));
    return {sigmoid(gate(3)) * tanh(cell), cell};
  }
};

enum class Direction { kForward, kBackward };

template <class Cell>
struct Recurrent {
  Recurrent(int inputs, int width)
      : from_input(inputs, Cell::kGates * width), from_state(width, Cell::kGates * width) {}

  /// The output at each step.
  Sequence operator()(const Sequence& x, Direction direction = Direction::kForward) const {
    const int width = from_state.weights.shape()[0];
    const auto gates_of = [&](const Tensor& sums) {
      Tensors gates(Cell::kGates);
      for (int i = 0; i < Cell::kGates; ++i) gates[i] = slice(sums, i * width, (i + 1) * width);
      return gates;
    };
    Tensors state(Cell::kStates, broadcast(0, {kBatch, width}));
    Tensors outputs(x.steps());
    for (int turn = 0; turn < x.steps(); ++turn) {
      const int step = direction == Direction::kForward ? turn : x.steps() - 1 - turn;
      const Tensors next = Cell::next(gates_of(from_input(step_of(x.values(), step))),
                                      gates_of(from_state(state[0])), state);
      const Tensor is_present = step_of(x.mask(), step);
      for (int i = 0; i < Cell::kStates; ++i) state[i] = where(is_present, next[i], state[i]);
      outputs[step] = state[0];
    }
    return x.with(stack(outputs, 1));
  }

  Linear from_input;
  Linear from_state;
};

using Gru = Recurrent<GruCell>;
using Lstm = Recurrent<LstmCell>;

/// Two layers, one for each direction. Their outputs lie side by side, so they are 2 `width` wide.
template <class Layer>
struct Bidirectional {
  Bidirectional(int inputs, int width) : forward(inputs, width), backward(inputs, width) {}

  Sequence operator()(const Sequence& x) const {
    return x.with(concat({forward(x).values(), backward(x, Direction::kBackward).values()}));
  }

  Layer forward;
  Layer backward;
};

}  // namespace baleen

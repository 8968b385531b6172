#pragma once

#include "baleen/nn/embedding.hpp"
#include "baleen/nn/layers.hpp"
#include "support/samples.hpp"

namespace baleen::test {

/// A loss over the fields of sample_data, from smooth operators of odd widths that share operands
/// freely. Smooth, because float32 and float64 may fall on different sides of a kink.
inline Tensor random_loss(const Dataset& data, std::uint64_t seed) {
  const WeightSeed weights(seed);
  Random random(seed, 1);
  const auto below = [&](std::size_t count) { return static_cast<int>(random.below(count)); };
  const auto any_width = [&] { return 1 + below(below(4) == 0 ? 150 : 20); };
  const Batch batch(data);
  const Embedding shared(kSampleLevels + below(40), any_width(), 1);
  Tensors pool{batch["x"], shared(column(batch["ids"], 0))};
  const auto any = [&] {
    return pool[pool.size() - 1 - below(std::min<std::size_t>(pool.size(), 5))];
  };
  const auto resized = [](const Tensor& x, int width) { return Linear(x.shape()[1], width)(x); };

  const auto next = [&](const Tensor& x, int width) -> Tensor {
    const int cut = below(width);
    switch (below(14)) {
      case 0: return tanh(resized(x, any_width()));
      case 1: return x * sigmoid(resized(any(), width));
      case 2: return x + x * x * 0.1 - column(any(), 0);
      case 3: return concat({x, any()});
      case 4: return slice(x, cut, cut + 1 + below(width - cut));
      case 5: return softmax(x);
      case 6: return layer_norm(x, 0.5) * normal_parameter({width}, 1);
      case 7: return x - mean(x, 0);
      case 8: return tanh(x * mean(square(any())));
      case 9: return concat({shared(column(batch["ids"], below(3))), x});
      case 10: return concat({x, Embedding(kSampleLevels, any_width(), 1)(batch["ids"])});
      case 11: return mean(Linear(width, any_width())(stack({x, softplus(x), x * 0}, 1)), 1);
      case 12: return x + stop_gradient(tanh(x));
      default: return matmul(x, tanh(normal_parameter({width, any_width()}, 1.0 / width)));
    }
  };
  for (int step = 2 + below(10); step > 0; --step) {
    const Tensor x = any();
    pool.push_back(next(x, x.shape()[1]));
  }
  const Tensor first = resized(pool.back(), 3);
  return mean(square(first - resized(any(), 3) + batch["y"]));
}

}  // namespace baleen::test

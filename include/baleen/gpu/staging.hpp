#pragma once

// Which values of the arena a fused block copies to shared memory, and where its tile finds them.

#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "baleen/gpu/code.hpp"

namespace baleen::gpu {

class Staging {
 public:
  /// `first` is the complement of a staged place, or else a place in the arena.
  struct Matrix {
    int first = 0;
    int stride = 0;
  };

  Staging(const plan::Plan& plan, const Places& places, Code& code) : code_(code) {
    for (const plan::Phase& phase : plan.phases) {
      for (const plan::Step& step : phase.tile_program) {
        if (step.kind != plan::StepKind::kMatmul) continue;
        int& height = heights_[{places.of(step.address), step.stride}];
        height = std::max(height,
                          (step.read_places.back() + step.write_places.back()) / step.stride + 1);
      }
    }
  }

  /// How many weights the tile's products read.
  std::int64_t weights() const {
    std::int64_t count = 0;
    for (const auto& [matrix, height] : heights_) count += std::int64_t{height} * matrix.second;
    return count;
  }

  void stage_weights() {
    for (const auto& [matrix, height] : heights_) {
      const auto [first, stride] = matrix;
      // Rows a multiple of eight apart would meet in the same banks.
      const bool pads = first % kQuad == 0 && stride % (2 * kQuad) == 0;
      staged_[matrix] = {~(size() + first % kQuad), pads ? stride + kQuad : stride};
      for (int place = first - first % kQuad; place < first + height * stride; place += kQuad) {
        code_.staged.push_back(place);
        if (pads && (place + kQuad - first) % stride == 0) code_.staged.push_back(place);
      }
    }
  }

  Matrix matrix(int first, int stride) const {
    const auto staged = staged_.find({first, stride});
    return staged == staged_.end() ? Matrix{first, stride} : staged->second;
  }

  /// The operand for a value that all rows share.
  int operand(int place) {
    if (!code_.fused) return ~place;
    const auto [known, is_new] = uniforms_.try_emplace(place, plan::count_of(code_.uniforms));
    if (is_new) code_.uniforms.push_back(place);
    return -(known->second + 1) * static_cast<int>(kQuad * sizeof(float));
  }

 private:
  /// The first place and the stride.
  using Key = std::pair<int, int>;

  int size() const { return kQuad * plan::count_of(code_.staged); }

  Code& code_;
  std::map<Key, int> heights_;
  std::map<Key, Matrix> staged_;
  std::map<int, int> uniforms_;
};

}  // namespace baleen::gpu

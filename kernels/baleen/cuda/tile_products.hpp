#pragma once

// The matrix products of a tile. Rows and depths are dealt to the lanes so that each reads and
// writes neighbours, in different banks of shared memory.

#include "baleen/cuda/fragments.hpp"
#include "baleen/cuda/tile.hpp"
#include "baleen/math/activations.hpp"

namespace baleen::gpu {

BALEEN_FORMULA inline const float* after(const float* place, unsigned bytes) {
  return reinterpret_cast<const float*>(reinterpret_cast<const char*>(place) + bytes);
}

/// A lane has rows 2 group and 2 group + 1 of each sixteen, and inputs 2 place and 2 place + 1 of
/// each eight.
/// `InPairs`: the weights of those two are aligned neighbours.
template <int Width, bool InPairs = false, class Block>
BALEEN_FORMULA void multiply_by(const float* weights, const Block& block, const Tile& tile,
                                const Item& item) {
  using Own = Fragments<2, Width, 1>;
  block.template product<Own>(
      tile.member.strict, (item.b + kProductDepth - 1) / kProductDepth,
      [&](Own& own, int step) {
        const int k = step * kProductDepth + 2 * own.place;
        const auto inputs = read_pack<2>(tile.lists + item.a + k);
        for (int half = 0; half < 2; ++half) {
          for (int m = 0; m < 2; ++m) {
            const auto rows =
                read_pack<2>(&tile.at(inputs[half], m * kProductHeight + 2 * own.group));
            for (int i = 0; i < 2; ++i) own.left[0][m][2 * half + i] = rows[i];
          }
        }
        // Inputs past the last are zeros, so any weight will do for them.
        constexpr unsigned kBytes = sizeof(float);
        const unsigned first = smaller(k, item.b - (InPairs ? 2 : 1)) * (item.d * kBytes);
        const unsigned second = smaller(k + 1, item.b - 1) * (item.d * kBytes);
        for (int j = 0; j < Width; ++j) {
          const float* own_weights =
              weights + smaller(j * kProductWidth + own.group, item.n - 1) * item.option;
          const auto pair =
              InPairs ? read_pack<2>(after(own_weights, first))
                      : Pack<float, 2>{*after(own_weights, first), *after(own_weights, second)};
          for (int half = 0; half < 2; ++half) own.right[0][j][half] = pair[half];
        }
      },
      [&](const Own& own) {
        Pack<int, kQuad> outputs[Width];
        Pack<float, 1> biases[Width][2];
        for (int j = 0; j < Width; ++j) {
          outputs[j] =
              read_pack<kQuad>(tile.lists + item.c + 2 * (j * kProductWidth + 2 * own.place));
          for (int half = 0; half < 2; ++half)
            biases[j][half] = tile.read<1>(outputs[j][2 * half + 1], 0);
        }
        BALEEN_DEVICE_UNROLL(2 * Width)
        for (int i = 0; i < 2 * Width; ++i) {
          const int output = outputs[i / 2][i % 2 * 2];
          for (int m = 0; m < 2; ++m) {
            Pack<float, 2> rows;
            for (int row = 0; row < 2; ++row) {
              const float sum = own.sums[m][i / 2][2 * row + i % 2] + biases[i / 2][i % 2][0];
              rows[row] = (output & 1) != 0 ? math::relu(sum) : sum;
            }
            if (output >= 0)
              pack_at<2>(&tile.at(output >> 1, m * kProductHeight + 2 * own.group)) = rows;
          }
        }
      });
}

template <class Block>
BALEEN_FORMULA void multiply(const Block& block, const Tile& tile, const Item& item) {
  constexpr int kWidest = kMatmulColumns / kProductWidth;
  if (item.out >= 0 && item.d == 1 && (item.out | item.option | item.b) % 2 == 0)
    return multiply_by<kWidest, true>(tile.member.arena + item.out, block, tile, item);
  if (item.out >= 0) return multiply_by<kWidest>(tile.member.arena + item.out, block, tile, item);
  const float* weights = tile.staged + ~item.out;
  if (item.n > kProductWidth) return multiply_by<kWidest>(weights, block, tile, item);
  multiply_by<1>(weights, block, tile, item);
}

/// Sixteen rows of the result from `top` on. A lane has rows 8 place ... 8 place + 7 of the tile,
/// and columns 4 place ... 4 place + 3 of each sixteen in the result.
template <class Block>
BALEEN_FORMULA void add_outer_rows(const Block& block, const Tile& tile, const Item& item,
                                   int top) {
  constexpr int kWidth = kOuterColumns / kProductWidth;
  using Own = Fragments<1, kWidth, kTileRows / kProductDepth>;
  block.template product<Own>(
      tile.member.strict, item.option,
      [&](Own& own, int part) {
        const int* left = tile.lists + item.a + part * item.b;
        const int* right = tile.lists + item.c + part * item.n;
        for (int half = 0; half < 2; ++half) {
          const int row = kQuad * (2 * own.place + half);
          for (int i = 0; i < 2; ++i) {
            const int column = left[smaller(top + own.group + 8 * i, item.b - 1)];
            const auto rows = tile.in_batch(read_pack<kQuad>(&tile.at(column, row)), row);
            for (int k = 0; k < kQuad; ++k) own.left[2 * half + k / 2][0][k % 2 * 2 + i] = rows[k];
          }
          for (int j = 0; j < kWidth; ++j) {
            const int n = j / 2 * 16 + own.group / 2 * kQuad + j % 2 * 2 + own.group % 2;
            const auto rows = read_pack<kQuad>(&tile.at(right[smaller(n, item.n - 1)], row));
            for (int k = 0; k < kQuad; ++k) own.right[2 * half + k / 2][j][k % 2] = rows[k];
          }
        }
      },
      [&](const Own& own) {
        BALEEN_DEVICE_UNROLL(4)
        for (int quad = 0; quad < kWidth; ++quad) {
          const int i = quad % 2;
          const int j = quad - i;
          const int m = top + own.group + 8 * i;
          const int n = j * kProductWidth + kQuad * own.place;
          if (m >= item.b || n >= item.n) continue;
          const Pack<float, kQuad> sums{own.sums[0][j][2 * i], own.sums[0][j][2 * i + 1],
                                        own.sums[0][j + 1][2 * i], own.sums[0][j + 1][2 * i + 1]};
          const int place = item.out + m * item.d + n;
          if (item.d % kQuad == 0) {
            tile.add_to_sums(place, sums);
            continue;
          }
          for (int k = 0; k < kQuad; ++k) {
            if (n + k < item.n) tile.add_to_sums<1>(place + k, {sums[k]});
          }
        }
      });
}

template <class Block>
BALEEN_FORMULA void add_outer(const Block& block, const Tile& tile, const Item& item) {
  for (int top = 0; top < item.b; top += kProductHeight) add_outer_rows(block, tile, item, top);
}

}  // namespace baleen::gpu

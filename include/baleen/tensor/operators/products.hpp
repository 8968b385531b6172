#pragma once

#include "baleen/tensor/operators/reductions.hpp"

namespace baleen {

/// a [..., K] times a matrix [K, N], or a [..., M, K] times a stack of matrices [..., K, N].
inline Tensor matmul(const Tensor& a, const Tensor& b) {
  const Shape& left = a.shape();
  const Shape& right = b.shape();
  if (right.rank() <= 2) return graph::matmul(a, b, false);
  require(left.row().rank() >= 2 && left[-1] == right[-2], "matmul: cannot multiply ", left, " by ",
          right);
  const Tensor rows = reshape(a, left.inserting(left.rank(), 1));
  const Tensor columns = reshape(b, right.inserting(right.rank() - 2, 1));
  return sum(rows * columns, -2);
}

/// The rows of table [V, D] that ids [batch, ...] name: [batch, ..., D].
inline Tensor gather(const Tensor& table, const Tensor& ids) { return graph::gather({table, ids}); }

}  // namespace baleen

#pragma once

#include <vector>

#include "baleen/nn/initialize.hpp"
#include "baleen/tensor/operators.hpp"

namespace baleen {

/// A learned vector for each level of a category. A step moves only the rows in its batch.
struct Embedding {
  Embedding(int levels, int width, double deviation = 0.05)
      : table(normal_parameter({levels, width}, deviation)) {}

  /// Ids [batch, n] give their vectors side by side: [batch, n * width].
  Tensor operator()(const Tensor& ids) const { return flatten(gather(table, ids)); }

  Tensor table;
};

/// One Embedding for each column of an id field.
class FieldEmbeddings {
 public:
  FieldEmbeddings(const std::vector<int>& levels, int width, double deviation = 0.05) {
    for (const int count : levels) fields_.emplace_back(count, width, deviation);
  }

  /// Ids [batch, fields] give [batch, fields, width].
  Tensor operator()(const Tensor& ids) const {
    const int count = static_cast<int>(fields_.size());
    require(ids.shape() == Shape{kBatch, count}, "FieldEmbeddings: expected ids ",
            Shape{kBatch, count}, ", not ", ids.shape());
    Tensors vectors(count);
    for (int field = 0; field < count; ++field) vectors[field] = fields_[field](column(ids, field));
    return stack(vectors, 1);
  }

 private:
  std::vector<Embedding> fields_;
};

/// The factorisation machine's pairwise term (Rendle 2010), kept as a vector: from [batch, fields,
/// width], the sum over pairs of fields of their element-wise products, [batch, width].
inline Tensor factorization_machine(const Tensor& fields) {
  require(fields.shape().rank() == 3,
          "factorization_machine: expected [batch, fields, width], not ", fields.shape());
  return 0.5 * (square(sum(fields, 1)) - sum(square(fields), 1));
}

}  // namespace baleen

#pragma once

#include <algorithm>
#include <span>

#include "baleen/core/dataset.hpp"
#include "baleen/tensor/plan/plan.hpp"

namespace baleen::plan {

inline const Dataset::Field& matching_field(const Dataset& data, const Node& input) {
  const Dataset::Field& field = data.field(input.name);
  require(field.width == input.shape.size() && field.holds_ids() == input.holds_ids, "field '",
          field.name, "' has ", field.width, field.holds_ids() ? " ids" : " numbers",
          " in a row, but the network reads ", input.shape.size(),
          input.holds_ids ? " ids" : " numbers");
  return field;
}

/// Throws unless the plan can read these rows of `data` without leaving any array.
inline void check_data(const Plan& plan, const Dataset& data, std::span<const Row> rows) {
  for (const Buffer& buffer : plan.buffers) {
    if (buffer.is_input()) matching_field(data, *buffer.owner.node());
  }
  for (const IdField& wanted : plan.id_fields) {
    const Dataset::Field& field = matching_field(data, *wanted.input.node());
    for (int column = 0; column < field.width; ++column) {
      require(field.largest_ids[column] < wanted.table_heights[column], "field '", field.name,
              "' holds the id ", field.largest_ids[column], ", but its table has ",
              wanted.table_heights[column], " rows");
    }
  }
  Row last = 0;
  for (const Row row : rows) last = std::max(last, row);
  require(rows.empty() || last < data.rows(), "row ", last, " is outside a data set of ",
          data.rows(), " rows");
}

}  // namespace baleen::plan

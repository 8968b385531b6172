#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <string>

#include "read_options.hpp"

namespace baleen::cli {

using ArrowTable = std::shared_ptr<arrow::Table>;

/// The chosen columns of a text file; null if it has a header but no rows.
ArrowTable read_csv(const std::string& path, const ReadOptions& options);

}  // namespace baleen::cli

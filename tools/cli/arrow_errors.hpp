#pragma once

#include <arrow/result.h>
#include <arrow/status.h>

#include <utility>

#include "baleen/core/error.hpp"

namespace baleen::cli {

inline void check(const arrow::Status& status) {
  if (!status.ok())
    fail(status.message(), status.detail() ? message(" ", status.detail()->ToString()) : "");
}

template <class T>
T value_of(arrow::Result<T> result) {
  check(result.status());
  return std::move(result).ValueUnsafe();
}

}  // namespace baleen::cli

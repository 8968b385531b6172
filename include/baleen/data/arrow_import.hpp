#pragma once

// Tables from Arrow, DuckDB, Polars or anything else that speaks the Arrow C data interface.
// Numbers, booleans and decimals become numbers; dates and times become days since 1970; text
// becomes categories. Values are copied.

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "baleen/data/arrow_abi.hpp"
#include "baleen/data/table.hpp"

namespace baleen {
namespace detail {

/// Reads the values of one Arrow array.
class ArrowValues {
 public:
  ArrowValues(const ArrowSchema& schema, const ArrowArray& array)
      : schema_(schema), array_(array) {}

  static bool is_text(const ArrowSchema& schema) {
    if (schema.dictionary != nullptr) return is_text(*schema.dictionary);
    const std::string_view format = schema.format;
    return format == "u" || format == "U" || format == "vu";
  }

  /// Appends `count` values from place `first`.
  void append_to(Column& column, std::int64_t first, std::int64_t count) const {
    const auto each = [&](const auto& append) {
      for (std::int64_t i = array_.offset + first; i < array_.offset + first + count; ++i) {
        const bool is_null = array_.null_count != 0 && array_.buffers[0] != nullptr && !bit(0, i);
        is_null ? column.append(kMissing) : append(i);
      }
    };
    const auto integers = [&]<class Integer>(Integer) {
      each([&](std::int64_t i) { append_integer(column, at<Integer>(1, i)); });
    };
    const auto numbers = [&]<class Number>(Number, double unit) {
      each([&](std::int64_t i) { column.append(static_cast<double>(at<Number>(1, i)) / unit); });
    };
    const std::string_view format = schema_.format;
    constexpr double kDay = 86400;
    if (format == "n") {
      for (std::int64_t i = 0; i < count; ++i) column.append(kMissing);
      return;
    }
    if (format == "b") return each([&](std::int64_t i) { column.append(bit(1, i) ? 1.0 : 0.0); });
    if (format == "c") return integers(std::int8_t{});
    if (format == "C") return integers(std::uint8_t{});
    if (format == "s") return integers(std::int16_t{});
    if (format == "S") return integers(std::uint16_t{});
    if (format == "i") return integers(std::int32_t{});
    if (format == "I") return integers(std::uint32_t{});
    if (format == "l") return integers(std::int64_t{});
    if (format == "L") return integers(std::uint64_t{});
    if (format == "f") return numbers(float{}, 1);
    if (format == "g") return numbers(double{}, 1);
    if (format == "u") return each([&](std::int64_t i) { column.append(text<std::int32_t>(i)); });
    if (format == "U") return each([&](std::int64_t i) { column.append(text<std::int64_t>(i)); });
    if (format == "vu") return each([&](std::int64_t i) { column.append(viewed_text(i)); });
    if (format == "tdD") return numbers(std::int32_t{}, 1);
    if (format == "tdm") return numbers(std::int64_t{}, kDay * 1e3);
    if (format == "tts" || format == "ttm")
      return numbers(std::int32_t{}, format == "tts" ? kDay : kDay * 1e3);
    if (format.size() >= 3 &&
        (format.starts_with("ts") || format.starts_with("tD") || format.starts_with("tt"))) {
      const auto unit = static_cast<double>(std::string_view("smun").find(format[2]));
      return numbers(std::int64_t{}, kDay * std::pow(1e3, unit));
    }
    if (format.starts_with("d:") && !format.ends_with(",256")) {
      const double unit =
          std::pow(10.0, std::stoi(std::string(format.substr(format.find(',') + 1))));
      if (std::ranges::count(format, ',') > 1 && !format.ends_with(",128")) {
        return format.ends_with(",32") ? numbers(std::int32_t{}, unit)
                                       : numbers(std::int64_t{}, unit);
      }
      return each([&](std::int64_t i) { column.append(wide_integer(i) / unit); });
    }
    fail("column '", column.name(), "' has the Arrow type '", format,
         "', which is not a plain number, text, boolean or time; leave the column out");
  }

 private:
  template <class T>
  T at(int buffer, std::int64_t index) const {
    T value;
    std::memcpy(&value, bytes(buffer) + index * sizeof(T), sizeof(T));
    return value;
  }

  const char* bytes(int buffer) const { return static_cast<const char*>(array_.buffers[buffer]); }

  bool bit(int buffer, std::int64_t index) const {
    return (at<std::uint8_t>(buffer, index / 8) >> (index % 8) & 1) != 0;
  }

  template <class Integer>
  void append_integer(Column& column, Integer value) const {
    if (schema_.dictionary != nullptr) {
      ArrowValues(*schema_.dictionary, *array_.dictionary)
          .append_to(column, static_cast<std::int64_t>(value), 1);
    } else if (column.is_numeric()) {
      column.append(static_cast<double>(value));
    } else {
      column.append(std::to_string(value));
    }
  }

  template <class Offset>
  std::string_view text(std::int64_t i) const {
    return {bytes(2) + at<Offset>(1, i), bytes(2) + at<Offset>(1, i + 1)};
  }

  /// A view is four 32-bit words: the length, then short text itself, or where longer text lies.
  std::string_view viewed_text(std::int64_t i) const {
    const std::size_t length = at<std::uint32_t>(1, 4 * i);
    if (length <= 12) return {bytes(1) + 16 * i + 4, length};
    return {bytes(2 + at<std::int32_t>(1, 4 * i + 2)) + at<std::int32_t>(1, 4 * i + 3), length};
  }

  double wide_integer(std::int64_t i) const {
    const auto low = at<std::int64_t>(1, 2 * i);
    const auto high = static_cast<double>(at<std::int64_t>(1, 2 * i + 1));
    return (high + (low < 0 ? 1 : 0)) * 0x1p64 + static_cast<double>(low);
  }

  const ArrowSchema& schema_;
  const ArrowArray& array_;
};

struct ArrowRelease {
  template <class Struct>
  void operator()(Struct* owned) const {
    if (owned->release != nullptr) owned->release(owned);
  }
};

inline std::vector<Column> empty_columns(const ArrowSchema& schema,
                                         const std::vector<std::string>& as_text) {
  require(std::string_view(schema.format) == "+s",
          "an Arrow table must be a record batch or struct, not the type '", schema.format, "'");
  std::vector<Column> columns;
  for (const ArrowSchema* field : std::span(schema.children, schema.n_children)) {
    const std::string name = field->name == nullptr ? "" : field->name;
    const bool is_text = ArrowValues::is_text(*field) || std::ranges::contains(as_text, name);
    columns.push_back(is_text ? Column::of_categories(name) : Column::of_numbers(name));
  }
  return columns;
}

inline void append_batch(std::vector<Column>& columns, const ArrowSchema& schema,
                         const ArrowArray& batch) {
  require(batch.n_children == schema.n_children, "an Arrow batch has ", batch.n_children,
          " columns, but its schema has ", schema.n_children);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    ArrowValues(*schema.children[i], *batch.children[i])
        .append_to(columns[i], batch.offset, batch.length);
  }
}

}  // namespace detail

/// Calls an Arrow struct's own release function when it goes out of scope.
template <class Struct>
using ArrowOwner = std::unique_ptr<Struct, detail::ArrowRelease>;

/// Appends one array to a column. The caller still owns both structs.
inline void append_arrow_values(Column& column, const ArrowSchema& schema,
                                const ArrowArray& array) {
  detail::ArrowValues(schema, array).append_to(column, 0, array.length);
}

/// Copies one record batch. The caller still owns both structs. Columns named in `as_text` become
/// categories whatever their type, which keeps long integer ids exact.
inline Table table_from_arrow(const ArrowSchema& schema, const ArrowArray& batch,
                              const std::vector<std::string>& as_text = {}) {
  std::vector<Column> columns = detail::empty_columns(schema, as_text);
  detail::append_batch(columns, schema, batch);
  return Table(std::move(columns));
}

/// Copies a whole stream, and releases it.
inline Table table_from_arrow(ArrowArrayStream* stream,
                              const std::vector<std::string>& as_text = {}) {
  const ArrowOwner<ArrowArrayStream> owner(stream);
  const auto check = [&](int status) {
    if (status == 0) return;
    const char* reason = stream->get_last_error(stream);
    fail("the Arrow stream failed: ", reason == nullptr ? "no reason given" : reason);
  };
  ArrowSchema schema{};
  const ArrowOwner<ArrowSchema> schema_owner(&schema);
  check(stream->get_schema(stream, &schema));
  std::vector<Column> columns = detail::empty_columns(schema, as_text);
  for (;;) {
    ArrowArray batch{};
    const ArrowOwner<ArrowArray> batch_owner(&batch);
    check(stream->get_next(stream, &batch));
    if (batch.release == nullptr) return Table(std::move(columns));
    detail::append_batch(columns, schema, batch);
  }
}

}  // namespace baleen

#pragma once

// Plain values, and vectors and strings of them, as the bytes that this machine holds.

#include <cstdint>
#include <cstring>
#include <ranges>
#include <string>
#include <string_view>
#include <type_traits>

#include "baleen/core/error.hpp"

namespace baleen {
namespace detail {

template <class T>
void append_bytes(const T& value, std::string& to) {
  if constexpr (!std::ranges::range<T>) {
    static_assert(std::is_trivially_copyable_v<T>);
    to.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else {
    append_bytes(std::uint64_t{value.size()}, to);
    if constexpr (std::ranges::range<typename T::value_type>) {
      for (const auto& item : value) append_bytes(item, to);
    } else if (!value.empty()) {
      to.append(reinterpret_cast<const char*>(value.data()), value.size() * sizeof value[0]);
    }
  }
}

template <class T>
void take_bytes(std::string_view& from, T& value) {
  const auto take = [&](void* to, std::size_t size) {
    require(size <= from.size(), "it is cut short");
    if (size > 0) std::memcpy(to, from.data(), size);
    from.remove_prefix(size);
  };
  if constexpr (!std::ranges::range<T>) {
    take(&value, sizeof value);
  } else {
    std::uint64_t count = 0;
    take(&count, sizeof count);
    constexpr bool kIsNested = std::ranges::range<typename T::value_type>;
    require(count <= from.size() / (kIsNested ? sizeof count : sizeof value[0]), "it is cut short");
    value.resize(count);
    if constexpr (kIsNested) {
      for (auto& item : value) take_bytes(from, item);
    } else {
      take(value.data(), count * sizeof value[0]);
    }
  }
}

}  // namespace detail

template <class... T>
std::string to_bytes(const T&... values) {
  std::string bytes;
  (detail::append_bytes(values, bytes), ...);
  return bytes;
}

template <class... T>
void from_bytes(std::string_view bytes, T&... values) {
  (detail::take_bytes(bytes, values), ...);
}

}  // namespace baleen

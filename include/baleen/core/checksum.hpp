#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace baleen {

/// 64-bit FNV-1a. To add more bytes to a checksum, pass it as `hash`.
inline std::uint64_t checksum(std::string_view bytes, std::uint64_t hash = 0xcbf29ce484222325) {
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return hash;
}

template <class T>
std::uint64_t checksum(std::span<const T> values, std::uint64_t hash) {
  return checksum({reinterpret_cast<const char*>(values.data()), values.size_bytes()}, hash);
}

}  // namespace baleen

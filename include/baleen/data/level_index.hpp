#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace baleen {

/// From texts to ids. Nearly all levels are short, and those are compared as two integers, with no
/// call and no branch on their length.
class LevelIndex {
 public:
  static constexpr std::int32_t kNone = -1;

  /// It has room for twice as many.
  explicit LevelIndex(std::size_t texts)
      : slots_(std::bit_ceil(4 * texts + 1)), mask_(slots_.size() - 1) {}

  /// A text keeps its first id.
  void add(std::string_view text, std::int32_t id) {
    std::uint32_t& slot = slots_[slot_of(text)];
    if (slot != 0) return;
    slot = (key_of(text).hash() & ~mask_) | static_cast<std::uint32_t>(entries_.size());
    entries_.push_back({key_of(text), id});
    if (text.size() > kLongestKey) long_texts_.resize(entries_.size()), long_texts_.back() = text;
  }

  std::int32_t find(std::string_view text) const {
    return entries_[slots_[slot_of(text)] & mask_].id;
  }

  /// The id of a short text that lies in its first two slots, as nearly all do, and else kNone.
  /// Nothing branches on what is found, so the cache misses of many look-ups overlap.
  std::int32_t guess(std::string_view text) const {
    if (text.size() > kLongestKey) return kNone;
    const Key key = key_of(text);
    const std::uint32_t hash = key.hash();
    const std::uint32_t at = hash + ((slots_[hash & mask_] ^ hash) > mask_ ? 1 : 0);
    const Entry& entry = entries_[slots_[at & mask_] & mask_];
    return entry.id | -static_cast<std::int32_t>(!entry.key.matches(key));
  }

 private:
  static constexpr std::size_t kLongestKey = 16;

  /// All of a short text, or the hash of a long one.
  struct Key {
    std::uint64_t start;
    std::uint64_t end;
    std::size_t length;

    bool matches(const Key& other) const {
      return ((start ^ other.start) | (end ^ other.end) | (length ^ other.length)) == 0;
    }

    std::uint32_t hash() const {
      const std::uint64_t mixed = (start + length) * 0x9e3779b97f4a7c15 ^ end;
      return (mixed ^ mixed >> 32U) * 0xbf58476d1ce4e5b9 >> 32U;
    }
  };

  struct Entry {
    Key key;
    std::int32_t id;
  };

  static Key key_of(std::string_view text) {
    const std::size_t length = text.size();
    if (length > kLongestKey) return {std::hash<std::string_view>()(text), 0, length};
    const auto byte = [&](std::size_t at) -> std::uint64_t {
      return static_cast<unsigned char>(text[at]);
    };
    if (length < 4)
      return {length == 0 ? 0 : byte(0) << 16U | byte(length / 2) << 8U | byte(length - 1), 0,
              length};
    const auto word = [&](std::size_t at) -> std::uint64_t {
      std::uint32_t bytes = 0;
      return std::memcpy(&bytes, &text[at], sizeof bytes), bytes;
    };
    const std::size_t inner = length / 8 * 4;
    return {word(0) << 32U | word(inner), word(length - 4) << 32U | word(length - 4 - inner),
            length};
  }

  /// The text's slot, or the empty one where it belongs.
  std::size_t slot_of(std::string_view text) const {
    const Key key = key_of(text);
    for (std::size_t at = key.hash();; ++at) {
      const std::uint32_t entry = slots_[at &= mask_] & mask_;
      if (entry == 0 || (entries_[entry].key.matches(key) &&
                         (key.length <= kLongestKey || long_texts_[entry] == text)))
        return at;
    }
  }

  /// Under the mask a place in `entries_`, whose first stands for no text; above it the hash.
  std::vector<std::uint32_t> slots_;
  std::uint32_t mask_;
  std::vector<Entry> entries_{{{}, kNone}};
  std::vector<std::string> long_texts_;
};

}  // namespace baleen

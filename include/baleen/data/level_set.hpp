#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace baleen {

/// Distinct texts, numbered in order of first appearance. They are found by open addressing: an id
/// column has millions, and a map's node and second copy for each would cost more than all the
/// features.
class LevelSet {
 public:
  const std::vector<std::string>& texts() const { return texts_; }

  /// Its code, or -1.
  std::int32_t find(std::string_view text) const {
    return slots_.empty() ? -1 : slots_[slot_of(text, hash_of(text))].code;
  }

  /// Its code, after adding it if it is new.
  std::int32_t add(std::string_view text) { return add(text, hash_of(text)); }

  /// With millions of levels each look-up misses the cache twice, so those ahead are fetched early.
  std::vector<std::int32_t> add_all(std::span<const std::string> more) {
    constexpr std::size_t kAhead = 8;
    std::vector<std::uint32_t> hashes(more.size() + 2 * kAhead);
    std::ranges::transform(more, hashes.begin(), hash_of);
    std::vector<std::int32_t> codes(more.size());
    for (std::size_t i = 0; i < codes.size(); ++i) {
      codes[i] = add(more[i], hashes[i]);
      __builtin_prefetch(&slots_[hashes[i + 2 * kAhead] & (slots_.size() - 1)]);
      __builtin_prefetch(
          &texts_[std::max(0, slots_[hashes[i + kAhead] & (slots_.size() - 1)].code)]);
    }
    return codes;
  }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    std::int32_t code = -1;
  };

  static std::uint32_t hash_of(std::string_view text) {
    return static_cast<std::uint32_t>(std::hash<std::string_view>()(text));
  }

  /// The slot whose code satisfies `matches`, or else the empty one where it belongs.
  template <class Matches>
  std::size_t find_slot(std::uint32_t hash, const Matches& matches) const {
    for (std::size_t at = hash;; ++at) {
      const Slot& slot = slots_[at & (slots_.size() - 1)];
      if (slot.code < 0 || (slot.hash == hash && matches(slot.code)))
        return at & (slots_.size() - 1);
    }
  }

  std::size_t slot_of(std::string_view text, std::uint32_t hash) const {
    return find_slot(hash, [&](std::int32_t code) { return texts_[code] == text; });
  }

  std::int32_t add(std::string_view text, std::uint32_t hash) {
    if (2 * texts_.size() >= slots_.size()) grow();
    Slot& slot = slots_[slot_of(text, hash)];
    if (slot.code < 0) {
      slot = {hash, static_cast<std::int32_t>(texts_.size())};
      texts_.emplace_back(text);
    }
    return slot.code;
  }

  void grow() {
    const std::vector<Slot> old =
        std::exchange(slots_, std::vector<Slot>(slots_.empty() ? 16 : 2 * slots_.size()));
    for (const Slot& slot : old) {
      if (slot.code >= 0)
        slots_[find_slot(slot.hash, [](std::int32_t /*code*/) { return false; })] = slot;
    }
  }

  std::vector<std::string> texts_;
  std::vector<Slot> slots_;
};

}  // namespace baleen

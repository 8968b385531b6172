#pragma once

namespace baleen::cpu {

/// Starts moving floats, or anything of their size, into the second-level cache. It and its callers
/// must be inlined, because g++ deletes a call that does nothing but prefetch.
[[gnu::always_inline]] inline void prefetch(const void* first, int count) {
  constexpr int kToSecondLevel = 2;
  const auto* floats = static_cast<const float*>(first);
  for (int at = 0; at < count; at += 16) __builtin_prefetch(floats + at, 0, kToSecondLevel);
  __builtin_prefetch(floats + count - 1, 0, kToSecondLevel);
}

}  // namespace baleen::cpu

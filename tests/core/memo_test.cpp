#include "baleen/core/memo.hpp"

#include <gtest/gtest.h>

namespace baleen::test {
namespace {

TEST(Memo, KeepsWhatWasUsedLastAndFits) {
  Memo memo(10);
  int made = 0;
  const auto get = [&](const char* key, std::size_t bytes) {
    return *memo.get(key, bytes, [&] { return ++made; });
  };
  EXPECT_EQ(get("a", 4), 1);
  EXPECT_EQ(get("b", 4), 2);
  EXPECT_EQ(get("a", 4), 1);
  EXPECT_EQ(get("huge", 11), 3);
  EXPECT_EQ(get("c", 4), 4);
  EXPECT_EQ(get("a", 4), 1);
  EXPECT_EQ(get("b", 4), 5);
}

}  // namespace
}  // namespace baleen::test

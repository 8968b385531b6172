#include "baleen/core/radix_sort.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "baleen/core/random.hpp"

namespace baleen::test {
namespace {

TEST(RadixSort, IsAStableSortOfAnyNumbers) {
  using Item = std::pair<double, int>;
  Random random(1);
  for (const int size : {0, 1, 24, 25, 300, 5000}) {
    std::vector<Item> items(size), scratch;
    for (int i = 0; i < size; ++i)
      items[i] = {
          i % 3 == 0 ? std::round(random.normal()) : std::ldexp(random.normal(), i % 2100 - 1070),
          i};
    std::vector<Item> expected = items;
    std::ranges::stable_sort(expected, {}, &Item::first);
    radix_sort(items, scratch, [](const Item& item) { return order_key(item.first); });
    EXPECT_EQ(items, expected);
  }
}

}  // namespace
}  // namespace baleen::test

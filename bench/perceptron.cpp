// For compile_times.sh.

#include <baleen/nn.hpp>

int main() {
  baleen::Dataset data;
  data.add_numbers("x", std::vector<float>{1, 2, 3, 4})
      .add_numbers("y", std::vector<float>{2, 4, 6, 8});
  const baleen::Mlp mlp({1, 8, 1});
  baleen::fit([&](const baleen::Batch& b) { return baleen::squared_error(mlp(b["x"]), b["y"]); },
              data);
}

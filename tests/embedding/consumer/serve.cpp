#include <baleen/serving.hpp>

int main() {
  baleen::LiveModel model("model");
  const baleen::Binding inputs = baleen::Binding::of(*model.model());
  baleen::Scorer scorer(model, inputs);
  return scorer(std::vector(inputs.numbers.size(), 3.0),
                std::vector<std::string_view>(inputs.texts.size()))[0] > 0
             ? 0
             : 1;
}

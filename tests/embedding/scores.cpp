#include <baleen/baleen.hpp>
#include <iostream>

baleen::Model trained(const char* name);

int main() {
  for (const char* name : {"boost", "ziln"}) {
    const baleen::Model model = trained(name);
    const double gini = *model.evaluate(baleen::synthetic_game(2000, 2)).gini;
    baleen::LiveModel live(model);
    const baleen::Binding inputs = baleen::Binding::of(model);
    const double ltv =
        baleen::Scorer(live, inputs)(std::vector(inputs.numbers.size(), 3.0),
                                     std::vector<std::string_view>(inputs.texts.size()))[0];
    std::cout << name << ": Gini " << gini << ", one user " << ltv << '\n';
    if (!(gini > 0.6 && ltv > 0)) return 1;
  }
}

// Trains ExpLTV on a synthetic game, and scores the users of another.

#include <baleen/baleen.hpp>
#include <iostream>

int main() try {
  const baleen::Table players = baleen::synthetic_game(20000, 1);
  const baleen::Model model =
      baleen::train(players, {.target = "ltv", .id = "user", .model = "expltv"});

  const baleen::Table newcomers = baleen::synthetic_game(5000, 2);
  const baleen::Predictions scores = model.predict(newcomers);
  const baleen::Row whale = scores.whale_ranking()[0];
  std::cout << "Gini " << model.evaluate(newcomers).gini.value() << '\n'
            << "likeliest whale " << newcomers["user"].text(whale) << ", expected to spend "
            << scores.ltv[whale] << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

#include <baleen/data/synthetic_game.hpp>
#include <baleen/models/train.hpp>

int main() {
  baleen::train(baleen::synthetic_game(600, 1),
                {.target = "ltv", .id = "user", .settings = {"folds=2"}})
      .save("model");
  return *baleen::Model::load("model").evaluate(baleen::synthetic_game(2000, 2)).gini > 0.6 ? 0 : 1;
}

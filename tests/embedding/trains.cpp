#include <baleen/baleen.hpp>

baleen::Model trained(const char* name) {
  return baleen::train(baleen::synthetic_game(600, 1),
                       {.target = "ltv", .id = "user", .model = name, .settings = {"folds=2"}});
}

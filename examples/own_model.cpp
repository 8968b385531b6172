// A network and a loss of your own: the 90th percentile of spend, on synthetic users.

#include <baleen/models/file/graph_file.hpp>
#include <baleen/nn.hpp>
#include <iostream>

using baleen::Tensor;

baleen::Dataset synthetic_users(std::size_t count, std::uint64_t seed) {
  baleen::Random random(seed);
  std::vector<std::int32_t> country(count);
  std::vector<float> playtime(count);
  std::vector<float> spend(count);
  for (std::size_t i = 0; i < count; ++i) {
    country[i] = static_cast<std::int32_t>(random.below(20));
    playtime[i] = static_cast<float>(random.normal());
    spend[i] =
        static_cast<float>(std::exp(0.05 * country[i] + 0.5 * playtime[i] + 0.5 * random.normal()));
  }
  return baleen::Dataset()
      .add_ids("country", country)
      .add_numbers("playtime", playtime)
      .add_numbers("spend", spend);
}

Tensor pinball_loss(const Tensor& prediction, const Tensor& target, double level) {
  const Tensor error = target - prediction;
  return mean(max(level * error, (level - 1) * error));
}

int main() try {
  const baleen::Dataset train = synthetic_users(20000, 1);
  const baleen::Dataset valid = synthetic_users(5000, 2);
  const baleen::Dataset test = synthetic_users(5000, 3);

  const baleen::Embedding country(20, 4);
  const baleen::Mlp tower({5, 32, 1});
  const auto percentile = [&](const baleen::Batch& b) {
    return softplus(tower(baleen::concat({country(b["country"]), b["playtime"]})));
  };
  const auto loss = [&](const baleen::Batch& b) {
    return pinball_loss(percentile(b), b["spend"], 0.9);
  };
  baleen::fit(loss, train, {.epochs = 30, .optimizer = baleen::adamw(3e-3), .validation = &valid});

  const baleen::Batch batch(test);
  baleen::save_network("percentile.baleen", {{"q90", percentile(batch)}});
  const Tensor loaded = baleen::load_network("percentile.baleen").at("q90");
  std::cout << "the 90th percentile covers " << evaluate(mean(batch["spend"] <= loaded), test)[0]
            << " of new users\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

#pragma once

// A schedule maps the share of training that is done, from 0 to 1, to a factor on the rate.

#include <cmath>
#include <functional>
#include <numbers>
#include <utility>

namespace baleen {

using Schedule = std::function<double(double done)>;

inline Schedule constant_rate() {
  return [](double /*done*/) { return 1.0; };
}

/// Falls from 1 to `last` along half a cosine.
inline Schedule cosine_decay(double last = 0) {
  return [last](double done) {
    return last + (1 - last) * (1 + std::cos(std::numbers::pi * done)) / 2;
  };
}

/// Multiplies by `factor` each time a further share `every` is done.
inline Schedule step_decay(double every, double factor) {
  return [=](double done) { return std::pow(factor, std::floor(done / every)); };
}

/// Rises from 0 over the first `share` of training, and runs `rest` over the remainder.
inline Schedule warm_up(double share, Schedule rest = constant_rate()) {
  return [share, rest = std::move(rest)](double done) {
    return done < share ? done / share : rest((done - share) / (1 - share));
  };
}

}  // namespace baleen

#pragma once

#include <map>
#include <string>
#include <vector>

namespace baleen {

/// What a model says of some rows, by name and row after row. Amounts are money.
using NamedValues = std::map<std::string, std::vector<double>>;

}  // namespace baleen

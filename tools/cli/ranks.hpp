#pragma once

// The tool under mpirun.

#include <functional>

#include "commands.hpp"

namespace baleen::cli {

using Command = std::function<void(const Arguments&)>;

enum class Ranks { kFirstOnly, kAll };

/// Runs the command in this process, as one of mpirun's if that started it. Only the first speaks.
void run_as_rank(const Command& command, Arguments arguments, Ranks ranks);

}  // namespace baleen::cli

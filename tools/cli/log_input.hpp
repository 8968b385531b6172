#pragma once

#include <string>
#include <vector>

#include "baleen/data/events/user_table.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "input.hpp"

namespace baleen::cli {

inline constexpr const char* kInstallWeek = "install_week";

Recipe recipe_of(const Arguments& arguments);

/// With the cutoff and rates of the command line, if it has any.
Recipe updated(Recipe recipe, const Arguments& arguments);

/// Reads a log and any installs, builds the features, and prints the ledger. `as_text` are the
/// attributes that must be categories.
UserTable read_users(const InputFiles& inputs, const Recipe& recipe, const Arguments& arguments,
                     const std::vector<std::string>& as_text, LogOptions options, Console& console);

/// The Monday on or before each user's start.
Column install_weeks(const UserTable& users);

}  // namespace baleen::cli

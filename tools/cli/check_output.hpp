#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "baleen/core/error.hpp"
#include "commands.hpp"

namespace baleen::cli {

/// Fails before the work, not after it, and never lets an output replace an input.
inline void check_output(const std::string& out, const Arguments& arguments) {
  namespace fs = std::filesystem;
  require(!out.empty(), "the output needs a name");
  const fs::path folder = fs::absolute(out).parent_path();
  require(fs::is_directory(folder), "cannot write ", out, ": there is no folder ", folder);
  require(!fs::is_directory(out), "cannot write ", out, ": it is a folder");
  std::vector<std::string> inputs = arguments.tables;
  inputs.append_range(arguments.log.installs);
  inputs.push_back(arguments.model);
  for (const std::string& input : inputs) {
    std::error_code missing;
    require(!fs::equivalent(input == "-" ? "/dev/stdin" : input, out, missing),
            "the output would overwrite the input ", input);
  }
}

/// All but the first may be empty.
inline void check_outputs(const std::vector<std::string>& outs, const Arguments& arguments) {
  std::set<std::filesystem::path> paths;
  for (const std::string& out : outs) {
    if (out.empty() && !paths.empty()) continue;
    check_output(out, arguments);
    require(paths.insert(std::filesystem::weakly_canonical(std::filesystem::absolute(out))).second,
            "two outputs cannot both be ", out);
  }
}

}  // namespace baleen::cli

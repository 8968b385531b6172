#pragma once

#include <string>
#include <vector>

namespace baleen::cli {

/// How the user says that text files are written. What is empty is found from the file.
struct TextFormat {
  std::string decimal;
  std::string date_order;
  std::string encoding;
};

struct ReadOptions {
  TextFormat format{};
  /// Columns that must be there. They take these spellings.
  std::vector<std::string> needed{};
  /// Those of them to read as text, and those to leave out.
  std::vector<std::string> as_text{};
  std::vector<std::string> ignored{};
  /// Whether columns that are not needed are read too.
  bool keep_others = false;
};

}  // namespace baleen::cli

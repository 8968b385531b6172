#pragma once

#include <string>
#include <vector>

namespace baleen::cli {

/// How the user says that files are written. What is empty is found from the file or its name.
struct FileFormat {
  std::string kind;
  std::string decimal;
  std::string date_order;
  std::string encoding;
};

struct ReadOptions {
  FileFormat format{};
  /// Columns that must be there. They take these spellings.
  std::vector<std::string> needed{};
  /// Those of them to read as text, those that must be numbers or times, and those to leave out.
  std::vector<std::string> as_text{};
  std::vector<std::string> as_numbers{};
  std::vector<std::string> ignored{};
  /// Those of the numbers that cannot be times.
  std::vector<std::string> amounts{};
  /// Whether columns that are not needed are read too.
  bool keep_others = false;
  /// Whether files without rows give a table without columns, and not an error.
  bool may_be_empty = false;
  /// Of times that are written without one; empty is UTC.
  std::string time_zone{};
  int threads = 0;

  /// Each skips empty names.
  void need(const std::vector<std::string>& names) { add(names, needed); }
  void need_text(const std::vector<std::string>& names) { need(names), add(names, as_text); }
  void need_numbers(const std::vector<std::string>& names) { need(names), add(names, as_numbers); }
  void need_amounts(const std::vector<std::string>& names) {
    need_numbers(names), add(names, amounts);
  }

 private:
  static void add(const std::vector<std::string>& names, std::vector<std::string>& to) {
    for (const std::string& name : names) {
      if (!name.empty()) to.push_back(name);
    }
  }
};

}  // namespace baleen::cli

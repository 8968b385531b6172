#pragma once

// A file's kind comes from its name, for reading and writing alike.

#include <string_view>

#include "baleen/data/names.hpp"

namespace baleen::cli {

inline bool names_parquet(std::string_view path) {
  return name_key(path).ends_with(".parquet") || name_key(path).ends_with(".pq");
}

inline bool names_json(std::string_view path) {
  std::string key = name_key(path);
  if (key.ends_with(".gz")) key.resize(key.size() - 3);
  return key.ends_with(".json") || key.ends_with(".jsonl") || key.ends_with(".ndjson");
}

inline bool names_gzip(std::string_view path) { return name_key(path).ends_with(".gz"); }

}  // namespace baleen::cli

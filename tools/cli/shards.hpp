#pragma once

// Files that are shared among ranks. With one rank, these read and write as usual.

#include <functional>
#include <string>
#include <vector>

#include "commands.hpp"
#include "read_table.hpp"
#include "write_table.hpp"

namespace baleen::cli {

/// This rank's run of the files, which may be empty.
InputFiles own_inputs(const std::vector<std::string>& paths, const Arguments& arguments);

/// Whether the first file of some rank has all these columns.
bool any_has_columns(const InputFiles& own, const Arguments& arguments,
                     const std::vector<std::string>& names);

/// A table with the same columns, of the same kinds, on every rank.
WholeTable read_shard(InputFiles own, ReadOptions options, const Cluster& cluster);

/// As write_parts to --out. Of several ranks, each that has rows writes NAME-R-of-N.EXT.
std::size_t write_shard(const Arguments& arguments, const WriteOptions& options,
                        const std::function<void(const TakeTable&)>& produce);

}  // namespace baleen::cli

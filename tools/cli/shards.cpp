#include "shards.hpp"

#include <algorithm>
#include <filesystem>
#include <iomanip>

#include "baleen/data/names.hpp"
#include "baleen/data/shards.hpp"
#include "check_output.hpp"

namespace baleen::cli {
namespace {

std::vector<std::string> names_in(const Table& table, bool only_text = false) {
  std::vector<std::string> names;
  for (const Column& column : table.columns()) {
    if (!only_text || !column.is_numeric()) names.push_back(column.name());
  }
  return names;
}

/// The names of the first rank that has rows.
std::vector<std::string> first_names(const Table& table, const Cluster& cluster) {
  std::vector<std::string> names;
  for (const std::string& bytes : cluster.gather(to_bytes(names_in(table)))) {
    if (names.empty()) from_bytes(bytes, names);
  }
  require(!names.empty(), "the files have no rows");
  return names;
}

}  // namespace

InputFiles own_inputs(const std::vector<std::string>& paths, const Arguments& arguments) {
  const Cluster& cluster = *arguments.cluster;
  const auto start = [&](int rank) {
    return paths.begin() + (std::ssize(paths) * rank + cluster.size() - 1) / cluster.size();
  };
  return inputs_at({start(cluster.rank()), start(cluster.rank() + 1)}, arguments.format);
}

bool any_has_columns(const InputFiles& own, const Arguments& arguments,
                     const std::vector<std::string>& names) {
  return arguments.cluster->any(!own.empty() && has_columns(own[0], arguments.format, names));
}

WholeTable read_shard(InputFiles own, ReadOptions options, const Cluster& cluster) {
  if (cluster.is_alone()) return read_table(std::move(own), std::move(options));
  options.may_be_empty = true;
  for (Input& input : own) input = input.whole();
  WholeTable read = read_table(own, options);
  const std::vector<std::string> names = first_names(read.table, cluster);
  options.need(names);
  if (read.table.rows() > 0 && !std::ranges::is_permutation(names, names_in(read.table)))
    read = read_table(own, options);
  for (const std::string& name : names_in(read.table))
    require(std::ranges::contains(names, name), own[0].name(), " has the column '", name,
            "', which an earlier file lacks");

  // A column that is text anywhere is text everywhere, as it was written.
  const std::vector<std::string> texts = cluster.joined(names_in(read.table, true));
  options.need_text(texts);
  const auto is_number = [&](const std::string& name) { return read.table[name].is_numeric(); };
  if (read.table.rows() > 0 && std::ranges::any_of(texts, is_number))
    read.table = read_table(own, options).table;

  std::vector<Column> columns = std::move(read.table).release();
  for (std::size_t i = columns.size(); i < names.size(); ++i)
    columns.push_back(std::ranges::contains(texts, names[i]) ? Column::of_categories(names[i])
                                                             : Column::of_numbers(names[i]));
  std::ranges::sort(columns, {},
                    [&](const Column& column) { return std::ranges::find(names, column.name()); });
  return {Table(std::move(columns)), std::move(read.first_words)};
}

std::size_t write_shard(const Arguments& arguments, const WriteOptions& options,
                        const std::function<void(const TakeTable&)>& produce) {
  const Cluster& cluster = *arguments.cluster;
  if (cluster.is_alone()) return write_parts(arguments.out, options, produce);
  require(arguments.out != "-", "several ranks write a file each, so --out needs a name");
  std::filesystem::path path = arguments.out;
  std::string name = path.filename();
  const std::string count = std::to_string(cluster.size());
  name.insert(std::min(name.find('.', 1), name.size()),
              message('-', std::setfill('0'), std::setw(static_cast<int>(count.size())),
                      cluster.rank() + 1, "-of-", count));
  check_output(path.replace_filename(name), arguments);
  std::size_t rows = 0;
  const std::size_t guarded = write_parts(path, options, [&](const TakeTable& take) {
    produce([&](const Table& table) { rows += table.rows(), take(table); });
  });
  if (rows == 0) std::filesystem::remove(path);
  return cluster.count(guarded);
}

}  // namespace baleen::cli

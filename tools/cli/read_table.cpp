#include "read_table.hpp"

#include <arrow/memory_pool.h>
#include <arrow/table.h>

#include <algorithm>
#include <exception>
#include <mutex>
#include <set>
#include <utility>

#include "baleen/core/thread_pool.hpp"
#include "file_kinds.hpp"
#include "import_piece.hpp"

namespace baleen::cli {
namespace {

Source open_source(const Input& input, const ReadOptions& options, const InputFiles& siblings) {
  const std::string& kind = options.format.kind;
  if (kind.empty() ? names_parquet(input.path) : kind == "parquet")
    return open_parquet(input, options);
  if (kind.empty() ? names_json(input.path) : kind == "jsonl") return open_json(input, options);
  return open_csv(input, options, siblings);
}

/// Joins pieces into columns, a round of pieces at a time. Rounds do not depend on the threads.
class TableReader {
 public:
  TableReader(const InputFiles& inputs, ReadOptions given)
      : options(std::move(given)), inputs_(inputs), pool_(options.threads) {}

  /// Adds some rows to `columns`, and returns false once there are no more. If a column has been
  /// read as numbers and turns out to be text, all that was read is stale.
  bool read_round() {
    // The first piece settles the columns' names and kinds for the others.
    std::vector<Slot> slots(has_rows_ ? kRound : 1);
    std::size_t taken = 0;
    pool_.run(static_cast<int>(slots.size()), [&](int /*index*/, int /*thread*/) {
      std::unique_lock lock(mutex_);
      Slot& slot = slots[taken++];
      try {
        const Piece piece = next_piece(slot);
        lock.unlock();
        if (piece.parse) slot.piece = import_piece(piece, options);
      } catch (const std::exception& error) {
        if (lock.owns_lock()) next_input_ = inputs_.size(), source_ = nullptr;
        slot.fault = error.what();
      }
    });
    for (const Slot& slot : slots) {
      if (!slot.fault.empty()) fail("cannot read ", slot.input->name(), ": ", slot.fault);
    }
    std::erase_if(slots, [](const Slot& slot) { return slot.piece.rows == 0; });
    for (const Slot& slot : slots) admit(slot);
    if (!is_stale)
      pool_.run(static_cast<int>(columns.size()),
                [&](int i, int /*thread*/) { append(columns[i], slots); });
    if (source_ == nullptr && !is_stale) check_end();
    return source_ != nullptr;
  }

  ReadOptions options;
  std::vector<Column> columns;
  std::map<std::string, std::string> first_words;
  bool is_stale = false;

 private:
  static constexpr int kRound = 16;

  struct Slot {
    const Input* input = nullptr;
    ImportedPiece piece;
    std::string fault;
  };

  Piece next_piece(Slot& slot) {
    for (;; source_ = open_source(*(slot.input = &inputs_[next_input_++]), options, inputs_)) {
      if (source_ != nullptr) {
        slot.input = &inputs_[next_input_ - 1];
        if (Piece piece = source_(); piece.parse) return piece;
        source_ = nullptr;
      }
      if (next_input_ == inputs_.size()) return {};
    }
  }

  void admit(const Slot& slot) {
    const bool is_first = !std::exchange(has_rows_, true);
    for (const Column& column : slot.piece.table.columns()) {
      const std::string& name = column.name();
      if (!column.is_numeric() && !std::ranges::contains(options.as_text, name))
        options.as_text.push_back(name);
      if (slot.piece.first_words.contains(name))
        first_words.emplace(name,
                            message(slot.piece.first_words.at(name), " of ", slot.input->name()));
      if (slot.piece.signs.contains(name)) {
        const std::string_view sign = slot.piece.signs.at(name),
                               earlier = signs_.emplace(name, sign).first->second;
        require(sign == earlier, "column '", name, "' of ", slot.input->name(), " has amounts in ",
                sign, " after some in ", earlier, ", which cannot be added");
      }
      if (is_first) add_column(name), options.needed.push_back(name);
      const auto own = std::ranges::find(columns, name, &Column::name);
      require(own != columns.end(), slot.input->name(), " has the column '", name,
              "', which an earlier file lacks");
      is_stale |= own->is_numeric() != column.is_numeric();
      seen_.insert(name);
    }
    for (std::size_t i = 0; is_first && i < options.needed.size(); ++i) {
      if (!std::ranges::contains(options.ignored, options.needed[i])) add_column(options.needed[i]);
    }
  }

  void add_column(const std::string& name) {
    if (!std::ranges::contains(columns, name, &Column::name))
      columns.push_back(std::ranges::contains(options.as_text, name) ? Column::of_categories(name)
                                                                     : Column::of_numbers(name));
  }

  static void append(Column& column, const std::vector<Slot>& slots) {
    for (const Slot& slot : slots) {
      const Table& table = slot.piece.table;
      if (table.contains(column.name())) {
        column.append(table[column.name()]);
      } else {
        for (std::size_t row = 0; row < slot.piece.rows; ++row) column.append(kMissing);
      }
    }
  }

  void check_end() const {
    if (!has_rows_ && options.may_be_empty) return;
    require(has_rows_, inputs_[0].name(), " has a header but no rows");
    for (const Column& column : columns)
      require(seen_.contains(column.name()), "no row has the field '", column.name(), "'");
  }

  const InputFiles& inputs_;
  ThreadPool pool_;
  std::mutex mutex_;
  std::size_t next_input_ = 0;
  Source source_;
  bool has_rows_ = false;
  std::set<std::string> seen_;
  std::map<std::string, std::string_view> signs_;
};

}  // namespace

WholeTable read_table(InputFiles inputs, ReadOptions options) {
  for (Input& input : inputs) input = input.whole();
  std::map<std::string, std::string> first_words;
  for (;;) {
    TableReader reader(inputs, options);
    while (reader.read_round() && !reader.is_stale) continue;
    first_words.merge(reader.first_words);
    options.as_text = reader.options.as_text;
    if (reader.is_stale) continue;
    arrow::default_memory_pool()->ReleaseUnused();
    return {Table(std::move(reader.columns)), std::move(first_words)};
  }
}

void stream_table(const InputFiles& inputs, const ReadOptions& options,
                  const std::function<void(const Table&)>& take) {
  TableReader reader(inputs, options);
  for (bool has_more = true; has_more;) {
    has_more = reader.read_round();
    std::vector<Column> empty;
    empty.reserve(reader.columns.size());
    for (const Column& column : reader.columns) empty.push_back(column.take({}));
    const Table part(std::exchange(reader.columns, std::move(empty)));
    if (part.rows() > 0) take(part);
  }
}

bool has_columns(const Input& input, const FileFormat& format,
                 const std::vector<std::string>& names) {
  ReadOptions options{.format = format};
  options.need_text(names);
  try {
    const Piece piece = open_source(input.start(), options, {})();
    return !piece.parse || std::cmp_equal(piece.parse()->num_columns(),
                                          std::set(names.begin(), names.end()).size());
  } catch (const Error&) {
    return false;  // Reading it for real will name the fault.
  }
}

}  // namespace baleen::cli

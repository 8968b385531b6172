#pragma once

// A plan is a graph made ready to run; it is plain data.
//
// Batched values never exist for the whole batch. A tile of rows is carried through every batched
// operator, forward and backward, in one small scratch area. The scratch is a set of *columns*: one
// value of a row, for each row of the tile. SIMD lanes run across rows, so no width is awkward, and
// steps name their columns one by one, so slices, joins and broadcasts cost nothing.
//
// Values without a batch axis live in *buffers*. Sums over the batch end a *stage*. A small sum is
// added up in a *shard*, a fixed range of tiles; a large one is left to tasks that read what each
// tile put in its *stash*. Both fix the order of additions, whatever the number of threads.
//
// Reading order: columns.hpp, tile_program.hpp, batch_sums.hpp, spills.hpp, scratch.hpp,
// planner.hpp.

#include <algorithm>
#include <cstddef>
#include <variant>
#include <vector>

#include "baleen/tensor/tensor.hpp"

namespace baleen::plan {

struct Options {
  /// Rows in a tile, and floats in a SIMD register.
  int tile_rows = 64;
  int lanes = 16;
  /// Warps read columns in any order, so nothing is packed into rows: kOuter reads the columns of
  /// both factors and kScatter its own. Columns keep their numbers, for gpu/ to place.
  bool for_gpu = false;
  /// Whether dropout is on.
  bool training = false;
  /// The most rows in a batch.
  int batch_size = 1;
  /// Whether an output that scatters into a tall table may be given as its touched rows alone.
  bool sparse_outputs = false;
  /// The most floats of weight gradient that one product, and all together, may keep in a shard
  /// for each part of a row that adds to them.
  int largest_shard_product = 1 << 14;
  int largest_shard = 1 << 16;
};

struct Buffer {
  /// The parameter, constant or input that holds the values; undefined for a part of the arena.
  Tensor owner{};
  int size = 0;
  std::size_t arena_offset = 0;

  bool is_input() const { return owner.defined() && owner.node()->kind == Kind::kInput; }
};

struct Address {
  int buffer = -1;
  int offset = 0;

  Address operator+(int distance) const { return {buffer, offset + distance}; }
};

/// A matrix from which each row of a tile reads the row that an id column names.
struct Lookup {
  Address first;
  int stride = 0;
  int id_column = 0;
};

/// Id column 0 holds each row's own place in the data set.
inline constexpr int kRowIds = 0;

/// The number of the column that holds zeros.
inline constexpr int kZeroColumn = 0;

enum class StepKind {
  kLoad,     ///< writes = the sum of the rows that `lookups` name
  kSplat,    ///< writes[i] = address[write_places[i]]
  kNoise,    ///< writes[i] = the noise numbered write_places[i]
  kMap,      ///< writes[i] = primitive(reads[i * arity ...])
  kSum,      ///< writes[i] = a sum of reads, then of products of reads; `terms` has both counts
  kMatmul,   ///< writes[i] = sum over k of address[write_places[i] + read_places[k]] * reads[k]
  kSpill,    ///< stash[read_places[i]] = reads[i]
  kReload,   ///< writes[i] = stash[write_places[i]]
  kStore,    ///< reads, as rows `stride` apart, to the stash at `place`
  kPack,     ///< the same to the workspace, at the start of the scratch
  kTotal,    ///< sums[read_places[i]] += the sum of reads[i] over the rows
  kScatter,  ///< sums[place + id * width ...] += the workspace's rows, `stride` apart
  kOuter,    ///< sums[read_places[k] + n] += reads[k] . column n < width of the rows at `place`
};

/// `reads` and `writes` hold column numbers while planning, and then offsets into the scratch.
struct Step {
  StepKind kind = StepKind::kMap;
  std::vector<int> reads{};
  std::vector<int> writes{};
  std::vector<int> read_places{};
  std::vector<int> write_places{};
  std::vector<int> terms{};
  std::vector<Lookup> lookups{};
  Address address{};
  int primitive = 0;
  int place = 0;
  int stride = 0;
  int width = 0;
  int id_column = 0;
  /// kMatmul: whether the weights, whose rows are `stride` apart, are read transposed.
  bool transposed = false;
  /// kOuter for a GPU: whether `address` is among the shards' sums, or a buffer of its own.
  bool in_shard = false;
};

using Steps = std::vector<Step>;

/// Rows that each tile left in its stash.
struct StashedRows {
  int place = 0;
  int stride = 0;
};

/// Adds the shards' sums, from `first`, into `result`.
struct ShardSumTask {
  Address result;
  int first = 0;
  int count = 0;
};

/// One block of a large weight gradient: runs `steps` on the stash of every tile.
struct OuterTask {
  Address result;
  int height = 0;
  int width = 0;
  int stride = 0;
  Steps steps{};
};

struct ScatterTask {
  struct Part {
    StashedRows rows;
    int id_column = 0;
  };
  /// A whole table, unless `sparse_output` says which output keeps only the touched rows.
  Address result{};
  int sparse_output = -1;
  int height = 0;
  int width = 0;
  std::vector<Part> parts{};
  /// For a GPU: the `place` of the kScatter steps that fill it.
  int number = 0;
};

struct MapTask {
  Address result;
  int count = 0;
  int primitive = 0;
  std::vector<Address> operands{};
};

struct RemapTask {
  Address result;
  int count = 0;
  std::vector<Address> operands{};
  Runs runs{};
};

struct Matrix {
  Address first;
  int row_step = 0;
  int column_step = 0;
};

/// result [height, width] = left [height, depth] times right [depth, width].
struct ProductTask {
  Address result;
  int height = 0;
  int depth = 0;
  int width = 0;
  Matrix left;
  Matrix right;
};

using Task = std::variant<ShardSumTask, OuterTask, ScatterTask, MapTask, RemapTask, ProductTask>;

/// Work that may run side by side: a tile program over all tiles, or else tasks.
struct Phase {
  Steps tile_program{};
  /// How many floats of sums the tile program keeps in a shard.
  int shard_size = 0;
  std::vector<Task> tasks{};
  /// Whether the tasks are worth handing to other threads.
  bool parallel = false;
};

struct IdField {
  Tensor input;
  int first_id_column = 0;
  /// For each column, the height of the smallest table in which it is looked up.
  std::vector<int> table_heights{};
};

struct Output {
  Shape shape;
  Address address{};
  StashedRows rows{};
};

struct ConstantColumn {
  int place = 0;
  float value = 0;
};

struct Plan {
  std::vector<Buffer> buffers;
  std::vector<Phase> phases;
  std::vector<Output> outputs;
  std::vector<IdField> id_fields;
  std::vector<ConstantColumn> constants;
  /// Where the executor puts one over the number of rows.
  Address row_share;
  /// Columns are numbered below this.
  int columns = 0;
  int id_columns = 1;
  int scatters = 0;
  // Sizes in floats.
  int scratch_size = 0;
  int stash_size = 0;
  std::size_t arena_size = 0;

  Address add_buffer(int size, const Tensor& owner = {}) {
    buffers.push_back({.owner = owner, .size = size});
    return {.buffer = static_cast<int>(buffers.size()) - 1};
  }
};

template <class Integer>
constexpr Integer blocks_of(Integer count, Integer block) {
  return (count + block - 1) / block;
}

template <class Integer>
constexpr Integer round_up(Integer count, Integer multiple) {
  return blocks_of(count, multiple) * multiple;
}

/// The number of shards depends on the size of the batch alone.
constexpr int shards_for(int tiles) { return std::min(tiles, std::clamp(tiles / 8, 8, 64)); }

template <class Items>
int count_of(const Items& items) {
  return static_cast<int>(items.size());
}

/// Copies a batched output, row after row, from the stashes of consecutive tiles.
inline void copy_rows(const Plan& plan, const Output& output, const float* stash, int tile_rows,
                      int rows, float* to) {
  const int width = output.shape.size();
  for (int first = 0; first < rows; first += tile_rows, stash += plan.stash_size) {
    const float* row = stash + output.rows.place;
    for (int left = std::min(tile_rows, rows - first); left > 0;
         --left, row += output.rows.stride) {
      for (int i = 0; i < width; ++i) *to++ = row[i];
    }
  }
}

}  // namespace baleen::plan

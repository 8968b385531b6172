#pragma once

// A plan as the GPU reads it. One kernel interprets it, so models of any shape, and different
// models, run in one launch.
//
// A block carries a tile of 32 rows, and a lane of a warp is a row. The tile program is a list of
// *items*, each the work of one warp, sorted into *levels* with a barrier between them. Work
// without a batch axis is a list of *tasks*, cut into chunks of one warp. A *pass* is some levels
// over all tiles, or some tasks; a step is a list of passes.

#include <cstdint>

#include "baleen/math/update.hpp"

namespace baleen::gpu {

inline constexpr int kLanes = 32;
inline constexpr int kTileRows = kLanes;
inline constexpr int kBlockWarps = 16;
/// The distance between columns in shared memory. Padding spreads a product's reads over the banks.
inline constexpr int kSharedStride = kTileRows + 4;
/// A warp's product is kProductHeight x kProductWidth, the shape of one tensor-core instruction.
inline constexpr int kProductHeight = 16;
inline constexpr int kProductWidth = 8;
/// The most columns that one item loads, stores or scatters.
inline constexpr int kItemColumns = 8;
inline constexpr int kMostShards = 128;
inline constexpr int kNormBins = 32;

/// An *operand* is a column of the tile or, if negative, the complement of a place among the values
/// that all rows share. A *list* is a place in the program's lists.
enum class ItemKind : int {
  kMap,      ///< column `out` = primitive `option` of operands a, b, c
  kSum,      ///< column `out` = b operands and then c products of two, from list a
  kCopy,     ///< column `out` = operand a; with `option`, rows past the batch become zero
  kNoise,    ///< column `out` = the noise numbered a
  kLoad,     ///< n columns, list a = the sum of b look-ups, list c
  kSpill,    ///< stash[out] = operand a
  kReload,   ///< column `out` = stash[a]
  kStore,    ///< n operands, list a, to the stash at `out` as rows b apart
  kTotal,    ///< sums[out] += operand a over the rows
  kScatter,  ///< cells[out + id * b ...] += n operands, list a; the ids are column c
  kMatmul,   ///< n outputs, list c, from b inputs, list a, and weights at `out`; rows from `option`
  kOuter,    ///< sums[out ...] += b columns, list a, times n columns, list c, over the rows
};

struct alignas(16) Item {
  ItemKind kind;
  int option = 0;
  int out = 0;
  int a = 0;
  int b = 0;
  int c = 0;
  int n = 0;
  /// The item that the same warp runs next, with no barrier between; 0 for none.
  int then = 0;
};

/// The integers of one look-up in a list: the field (or kArena), an offset, a stride, an id column.
inline constexpr int kLookupLength = 4;
inline constexpr int kArena = -1;

/// Where a task finds a gradient or the loss.
enum class Source : int { kBuffer, kShards, kCells };

/// Places are in the arena unless a Source says otherwise.
enum class TaskKind : int {
  kCollect,  ///< out[i] = source[a + i], which clears cells
  kMap,      ///< out[i] = primitive `option` of a[i], b[i], c[i]
  kRemap,    ///< out[i] = the sum of the places in list a's entry i; with `option`, a warp for each
  kProduct,  ///< out = the product that list a describes
  kNorm,     ///< adds the squares of source[a + i] to the norm
  kUpdate,   ///< updates weights out[i] by source[a + i]; `option` is whether they decay
  kUpdateRows,  ///< the same for rows of width b that the batch's id columns, list c, name
  kFinish,      ///< records the loss source[a], and sets up the next step
};

struct Task {
  TaskKind kind;
  int count = 0;
  Source source = Source::kBuffer;
  int option = 0;
  int out = 0;
  int a = 0;
  int b = 0;
  int c = 0;
  /// Where this task's chunks start within its pass.
  int first_chunk = 0;
};

struct Pass {
  bool over_tiles = false;
  /// Levels, or tasks.
  int first = 0;
  int end = 0;
  /// Over tiles: whether it begins a stage, and so loads the ids and clears `shard_size` sums.
  bool begins_stage = false;
  int shard_size = 0;
  /// Over tiles: how many blocks share one tile's items. Else the number of chunks.
  int parts = 1;
};

/// A part of the arena that a fused block keeps in shared memory.
struct StagedRange {
  int from = 0;
  int to = 0;
  int count = 0;
};

struct IdColumn {
  int field = 0;
  int width = 0;
  int index = 0;
};

/// A read-only array on the device.
template <class T>
struct Array {
  const T* data = nullptr;
  int size = 0;
};

struct Program {
  Array<Item> items{};
  Array<int> lists{};
  /// For each level, the first and the end of the items that start its chains.
  Array<int> levels{};
  Array<Task> tasks{};
  Array<int> task_lists{};
  Array<Pass> passes{};
  Array<StagedRange> staged{};
  /// Column 0 holds each row's place in the data; these follow it.
  Array<IdColumn> id_columns{};
  int columns = 0;
  int staged_size = 0;
  int stash_size = 0;
  int shard_size = 0;
  /// The most rows of a batch, rounded up to whole tiles.
  int padded_rows = 0;
  int row_share = 0;
  /// Whether items, tasks, lists and levels fit in shared memory too.
  bool code_is_shared = false;
};

/// Which rows the steps of one launch read.
struct Feed {
  const void* const* fields = nullptr;
  /// If null, the fields hold the rows in order, from position `origin` on.
  const std::uint32_t* rows = nullptr;
  int origin = 0;
  int row_count = 0;
  /// Zero leaves the rows in order.
  std::uint32_t shuffle_key = 0;
  /// The steps of a whole epoch, and the ones to run now.
  int steps = 0;
  int first_step = 0;
  int end_step = 0;
};

/// One model with all its memory.
struct Member {
  Program program;
  Feed feed;
  bool strict = false;
  float* arena = nullptr;
  /// The columns of all tiles, where they do not fit in shared memory.
  float* scratch = nullptr;
  float* stash = nullptr;
  float* shards = nullptr;
  int* batch_ids = nullptr;
  /// For each step of the epoch.
  float* losses = nullptr;
  const math::UpdateRule* rules = nullptr;

  std::uint32_t steps_before = 0;
  std::uint32_t noise_key = 0;
  float clip_norm = 0;
  /// Each weight's mean and root, side by side.
  float* moments = nullptr;
  /// Embedding gradients in fixed point, and when each of those weights last moved.
  unsigned long long* cells = nullptr;
  std::uint32_t* last_step = nullptr;
  Array<math::Lag> lags{};
  /// Two sets, for odd and even steps.
  unsigned long long* norm_bins = nullptr;
  /// Set when a gradient does not fit the cells.
  std::uint32_t* overflowed = nullptr;

  // These two start each launch at zero.
  std::uint32_t arrivals = 0;
  int steps_done = 0;
};

/// A fused block keeps a copy of its Member at the start of shared memory.
inline constexpr int kSharedMemberBytes = (sizeof(Member) + 15) / 16 * 16;

struct Launch {
  enum class Mode {
    kFused,    ///< `team` blocks for each member run all its steps
    kOnePass,  ///< all blocks run `pass` of the first member's current step
    kNextStep,
  };

  Mode mode = Mode::kFused;
  Member* members = nullptr;
  int blocks = 1;
  int team = 1;
  int shared_bytes = 0;
  Pass pass{};
};

}  // namespace baleen::gpu

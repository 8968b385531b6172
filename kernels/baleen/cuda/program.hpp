#pragma once

// A plan as the GPU reads it. One kernel interprets it, so models of any shape, and different
// models, run in one launch.
//
// A block carries a tile of 32 rows. It loads the tile, and then each warp runs its own *stream* of
// *items*. Barriers cut the streams into *levels*, whose items do not depend on each other. Work
// without a batch axis is a list of *tasks*, cut into chunks of one warp. A *pass* is some levels
// over all tiles, or some tasks; a step is a list of passes.

#include <cstddef>
#include <cstdint>

#include "baleen/math/update.hpp"

namespace baleen::gpu {

inline constexpr int kLanes = 32;
inline constexpr int kTileRows = kLanes;
/// The distance between columns in shared memory. Padding spreads a product's reads over the banks.
inline constexpr int kSharedStride = kTileRows + 4;
/// The values that a lane reads or writes in one access.
inline constexpr int kQuad = 4;
/// The shape of one tensor-core instruction.
inline constexpr int kProductHeight = 16;
inline constexpr int kProductWidth = 8;
inline constexpr int kProductDepth = 8;
/// The most columns that one item loads, stores or scatters, and that it gives a product.
inline constexpr int kItemColumns = 8;
inline constexpr int kMatmulColumns = 2 * kProductWidth;
inline constexpr int kOuterColumns = 4 * kProductWidth;
/// A warp may read this far past the end of a list.
inline constexpr int kListSlack = 8 * kQuad;
inline constexpr int kMostShards = 128;
inline constexpr int kNormBins = 32;
inline constexpr int kInSharedMemory = 1 << 29;

/// An *operand* is a column of the tile or, if negative, a value that all rows share. In shared
/// memory it is a distance in bytes from column 0, before which each such value fills a quad. In
/// device memory it is the column's number, or the complement of a place in the arena. On the graph
/// path, kInSharedMemory is added to a distance in shared memory.
///
/// Column 0 holds zeros, and the id columns follow it. A *list* is a place in the program's lists,
/// and starts on a quad.
enum class ItemKind : std::uint8_t {
  /// n columns, list `out`, each from b quads of operands in list a. The first c pairs of operands
  /// are added, and the rest multiplied.
  kSum,
  /// The same for one column, which is `out`.
  kSumOne,
  /// n outputs from b inputs, list a. The weights start at `out`, in the arena unless negative, and
  /// lie d apart by input and `option` apart by output. List c has a pair for each output: twice
  /// its column, plus one if ReLU follows, or -1 if it is unused; then an operand to add to it.
  kMatmul,
  /// sums[out + k * d + j] += column k of b, list a, times column j of n, list c, over the rows.
  /// Both lists hold `option` such parts.
  kOuter,
  /// sums[place] += operand over the rows, for n such pairs in list a.
  kTotal,
  /// cells[out + id * b ...] += n operands, list a. The ids are column c, and are copied to the
  /// batch's ids at d unless that is negative.
  kScatter,
  kCopy,    ///< column `out` = operand a; with `option`, rows past the batch become zero
  kNoise,   ///< column `out` = the noise numbered a
  kSpill,   ///< stash[out] = operand a
  kReload,  ///< column `out` = stash[a]
  kStore,   ///< n operands, list a, to the stash at `out` as rows b apart
  kLoad,    ///< n columns, list a, from `out` in rows b apart: the tile's own of field `option`
  kLookUp,  ///< the same from the rows in the arena that id column c names
  kEnd,
  /// List a has a column and three operands for each of n results of primitive `option`. In a
  /// stream its kind is kMap + 2 option, plus one for a single column `out` of operands a, b, c.
  kMap,
};

struct alignas(16) Item {
  ItemKind kind;
  /// Whether a barrier follows at once, and how many come first. A warp decodes its item before
  /// those, while others work.
  bool ends_level = false;
  std::uint16_t waits = 0;
  int option = 0;
  int out = 0;
  int a = 0;
  int b = 0;
  int c = 0;
  int d = 0;
  int n = 0;
};

/// Where a task finds a gradient or the loss.
enum class Source : int { kBuffer, kShards, kCells };

/// Places are in the arena unless a Source says otherwise.
enum class TaskKind : int {
  kCollect,  ///< out[i] = source[a + i], which clears cells
  kMap,      ///< out[i] = primitive `option` of a[i], b[i], c[i]
  kRemap,    ///< out[i] = the sum of the places in list a's entry i; with `option`, a warp for each
  kProduct,  ///< out = the product that list a describes
  kNorm,     ///< adds the squares of source[a + i] to the norm
  kUpdate,   ///< updates weights out[i] by source[a + i]; `option` is whether they decay,
             ///< and dense ones have their moments from c on
  kUpdateRows,  ///< the same for the rows, of b packs, that the batch's ids from c on name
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
  /// How many weights a lane updates: 1 or kQuad. An update's `count` is of such packs.
  int pack = 1;
  /// Where this task's chunks start within its pass.
  int first_chunk = 0;
};

struct Pass {
  bool over_tiles = false;
  /// Tasks, or the items that load a tile, among which look-ups come last.
  int first = 0;
  int end = 0;
  int first_look_up = 0;
  /// The list of each warp's first item. On the graph path, the first of the pass's shares.
  int streams = 0;
  /// Over tiles: how many blocks share one tile's items. Else the number of chunks.
  int parts = 1;
  int shared_bytes = 0;
};

/// One block's part of a pass on the graph path. Its shared memory holds its own columns, then
/// copies of its inputs, then its code.
struct alignas(16) Share {
  /// What its streams and lists are counted from.
  int first_item = 0;
  int first_list = 0;
  /// How much of each is copied to shared memory: all or nothing.
  int staged_items = 0;
  int staged_lists = 0;
  int streams = 0;
  int input_list = 0;
  int inputs = 0;
  int first_input_place = 0;
};

/// A read-only array on the device.
template <class T>
struct Array {
  const T* data = nullptr;
  int size = 0;
  /// Where a fused block has put its copy.
  int shared_place = 0;
};

struct Program {
  Array<Item> items{};
  Array<int> lists{};
  Array<Task> tasks{};
  Array<int> task_lists{};
  Array<Pass> passes{};
  Array<Share> shares{};
  /// Where each quad that a fused block keeps in shared memory lies in the arena.
  Array<int> staged{};
  /// The same for the operands that all rows share, each of which fills a quad.
  Array<int> uniforms{};
  int columns = 0;
  int stash_size = 0;
  int shard_size = 0;
  /// The most rows of a batch, rounded up to whole tiles.
  int padded_rows = 0;
  int row_share = 0;
};

/// Which rows the steps of one launch read.
struct Feed {
  Array<const void*> fields{};
  /// In the order of this epoch. If null, the fields hold the rows so, from position `origin` on.
  const std::uint32_t* rows = nullptr;
  int origin = 0;
  int row_count = 0;
  /// The steps of a whole epoch, and the ones to run now.
  int steps = 0;
  int first_step = 0;
  int end_step = 0;
};

/// For four weights of an embedding: their gradients in fixed point, then each one's mean and root.
/// Memory moves 64 bytes at a time, so a scatter brings in what the update needs.
struct alignas(16) Cells {
  unsigned long long gradients[kQuad];
  float moments[2 * kQuad];
};

BALEEN_FORMULA inline unsigned long long* cell_at(Cells* cells, unsigned i) {
  return cells[i / kQuad].gradients + i % kQuad;
}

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
  /// For each look-up in a tall table, its ids in this batch; -1 past the batch's end.
  int* batch_ids = nullptr;
  /// For each step of the epoch.
  float* losses = nullptr;
  const math::UpdateRule* rules = nullptr;

  std::uint32_t steps_before = 0;
  std::uint32_t noise_key = 0;
  float clip_norm = 0;
  /// Each dense weight's mean and root, side by side.
  float* moments = nullptr;
  Cells* cells = nullptr;
  /// When each pack of an embedding's weights last moved.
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

/// What lies in shared memory starts on 16 bytes.
BALEEN_FORMULA constexpr std::size_t shared_room(std::size_t bytes) {
  return (bytes + 15) / 16 * 16;
}

/// A fused block keeps a copy of its Member at the start of shared memory.
inline constexpr int kSharedMemberBytes = shared_room(sizeof(Member));

/// One block adds a small batch's tiles into one shard. That gives the bits of adding their shards.
BALEEN_FORMULA constexpr int shards_for(int tiles, bool on_one_block) {
  return tiles > kMostShards ? kMostShards : on_one_block ? 1 : tiles;
}

struct Launch {
  enum class Mode {
    kFused,          ///< `team` blocks for each member run all its steps
    kFusedLongCode,  ///< the same, where the code does not fit in shared memory
    kOnePass,        ///< all blocks run `pass` of the first member's current step
    kNextStep,
  };

  Mode mode = Mode::kFused;
  Member* members = nullptr;
  int blocks = 1;
  int team = 1;
  int shared_bytes = 0;
  Pass pass{};
  /// The passes that follow `pass` in a launch of one block.
  int next_pass = 0;
  int end_pass = 0;
};

}  // namespace baleen::gpu

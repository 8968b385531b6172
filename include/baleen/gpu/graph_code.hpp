#pragma once

// Writes a stage for the graph path. A column that outlives its pass has a home in device memory,
// which nothing else ever uses. As far as there is room, a block keeps in shared memory the columns
// that die in its pass, its code, and copies of the columns that it reads from earlier passes.

#include <algorithm>
#include <functional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "baleen/gpu/independent_parts.hpp"
#include "baleen/gpu/item_code.hpp"
#include "baleen/gpu/library_products.hpp"
#include "baleen/gpu/rounds.hpp"

namespace baleen::gpu {

class GraphCode {
 public:
  GraphCode(Code& code, const Setting& setting, std::size_t shared_bytes)
      : code_(code),
        setting_(setting),
        shared_bytes_(static_cast<int>(shared_bytes)),
        homes_(setting.first_free_column()),
        products_(setting, homes_, code.program.row_share) {}

  void add_stage(PieceList pieces) {
    assign_rounds(pieces);
    LibraryProducts::ByRound gemms = products_.join(pieces);
    Part loads;
    std::vector<Part> rounds;
    sort_out(pieces, loads, rounds);
    add_loads(loads);
    for (int round = 0; round < plan::count_of(rounds); ++round) {
      add_pass(rounds[round]);
      if (gemms.contains(round)) code_.schedule.emplace_back(std::move(gemms[round]));
    }
    code_.program.columns = homes_.size();
  }

 private:
  static constexpr int kColumnBytes = kSharedStride * sizeof(float);

  /// Counts levels within each round, and gives homes to the columns that cross between passes.
  void sort_out(PieceList& pieces, Part& loads, std::vector<Part>& rounds) {
    for (const int column : pieces.kept) homes_.ensure(column);
    for (Piece& piece : pieces.all) {
      if (piece.round >= plan::count_of(rounds)) rounds.resize(piece.round + 1);
      if (piece.product) continue;
      if (piece.level == kLoadLevel) {
        for (const int column : piece.writes) homes_.ensure(column);
        loads.push_back(&piece);
        continue;
      }
      piece.level = kLoadLevel + 1;
      for (const int column : piece.reads) {
        if (pieces.writer_of(column) < 0) continue;
        const Piece& writer = pieces.all[pieces.writer_of(column)];
        if (writer.round == piece.round) piece.level = std::max(piece.level, writer.level + 1);
        if (writer.round != piece.round) homes_.ensure(column);
      }
      rounds[piece.round].push_back(&piece);
    }
  }

  /// Later stages find the ids where the first left them.
  void add_loads(Pieces loads) {
    ItemCode items(code_, setting_.warps, &homes_);
    Share share = items.share();
    Pass pass = items.add_loads(std::exchange(id_fields_, {}), loads);
    if (pass.first == pass.end) return;
    share.streams = items.add_streams({});
    pass.streams = plan::count_of(code_.shares);
    code_.shares.push_back(share);
    code_.schedule.emplace_back(pass);
  }

  void add_pass(Part& pieces) {
    if (pieces.empty()) return;
    std::ranges::stable_sort(pieces, {}, &Piece::level);
    // Blocks take parts in turn if one each would be too large for shared memory.
    constexpr int kMostPieces = 6000;
    const int count = plan::count_of(pieces);
    const int blocks = std::max(1, kMostShards * kTileRows / std::max(1, setting_.padded_rows));
    const int wanted = std::min(plan::round_up(plan::blocks_of(count, kMostPieces), blocks),
                                plan::blocks_of(count, kQuad * setting_.warps));
    const std::vector<Part> parts = independent_parts(pieces, wanted);
    Pass pass{.over_tiles = true,
              .streams = plan::count_of(code_.shares),
              .parts = plan::count_of(parts)};
    for (const Part& part : parts) pass.shared_bytes = std::max(pass.shared_bytes, add_share(part));
    code_.schedule.emplace_back(pass);
  }

  /// Returns how many bytes of shared memory it needs.
  int add_share(Pieces part) {
    const int guess = guess_code_bytes(part);
    const int code_room = guess <= shared_bytes_ / 2 ? guess : 0;
    const int room = (shared_bytes_ - code_room) / kColumnBytes;
    ColumnPlaces places = reused_places(part, 0, [&](int column) { return !homes_.has(column); });
    std::erase_if(places, [&](const auto& each) { return each.second >= room; });
    int used = 0;
    for (const auto& [column, place] : places) used = std::max(used, place + 1);

    List inputs = most_read_inputs(part);
    inputs.resize(std::min(plan::count_of(inputs), room - used));
    const int first_input_place = used;
    for (int& input : inputs) {
      places[input] = used++;
      input = homes_.of(input);
    }
    for (const Piece* piece : part) {
      for (const int column : piece->writes) {
        if (!places.contains(column)) homes_.ensure(column);
      }
    }

    ItemCode items(code_, setting_.warps, &homes_);
    items.places = std::move(places);
    Share share = items.share();
    share.streams = items.add_streams(part);
    const int lists = plan::count_of(code_.lists) - share.first_list + kListSlack;
    const int item_count = plan::count_of(code_.items) - share.first_item;
    int bytes = used * kColumnBytes;
    const int code_bytes = lists * int{sizeof(int)} + item_count * int{sizeof(Item)};
    if (code_bytes <= shared_bytes_ - bytes) {
      share.staged_lists = lists;
      share.staged_items = item_count;
      bytes += code_bytes;
    }
    share.input_list = items.list(inputs);
    share.inputs = plan::count_of(inputs);
    share.first_input_place = first_input_place;
    code_.shares.push_back(share);
    return bytes;
  }

  /// Its lists, and an item for each warp and level or for each few pieces.
  int guess_code_bytes(Pieces part) const {
    std::size_t bytes = sizeof(Item) * setting_.warps * (2 * part.back()->level + 2);
    for (const Piece* piece : part) {
      const std::size_t entries = piece->reads.size() + piece->writes.size();
      bytes += sizeof(int) * (std::max<std::size_t>(entries, kQuad) + 1);
    }
    return static_cast<int>(std::min<std::size_t>(bytes, shared_bytes_));
  }

  /// The columns that `part` reads and does not write.
  static List most_read_inputs(Pieces part) {
    List inputs;
    std::unordered_map<int, int> readers(part.size());
    for (const Piece* piece : part) {
      for (const int column : piece->reads) {
        if (column > 0 && readers[column]++ == 0) inputs.push_back(column);
      }
      for (const int column : piece->writes) readers[column] = 1;
    }
    std::ranges::stable_sort(inputs, std::greater(), [&](int column) { return readers[column]; });
    return inputs;
  }

  Code& code_;
  const Setting& setting_;
  int shared_bytes_;
  Homes homes_;
  LibraryProducts products_;
  std::vector<IdColumns> id_fields_ = setting_.id_fields;
};

}  // namespace baleen::gpu

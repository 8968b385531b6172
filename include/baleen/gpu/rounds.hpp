#pragma once

// On the graph path a stage is a row of *rounds*: a pass, then the library products that are ready.

#include <algorithm>

#include "baleen/gpu/pieces.hpp"

namespace baleen::gpu {

/// Library products run as early as they can. Other pieces wait for the round of their first
/// reader, so that their results seldom leave shared memory; but not those with many readers,
/// which they would tie to one block.
inline void assign_rounds(PieceList& pieces) {
  constexpr int kManyReaders = 32;
  int last = 0;
  for (Piece& piece : pieces.all) {
    for (const int read : piece.reads) piece.round = std::max(piece.round, pieces.ready_in(read));
    if (piece.product) last = std::max(last, piece.round + 1);
  }
  List due(pieces.all.size(), kMaxSize);
  List readers(pieces.all.size());
  for (int i = plan::count_of(due) - 1; i >= 0; --i) {
    Piece& piece = pieces.all[i];
    if (piece.item.kind == ItemKind::kTotal || piece.item.kind == ItemKind::kOuter) {
      // A sum over all steps of a sequence would tie their work to one block.
      piece.round = std::min(piece.round + 1, last);
    } else if (readers[i] > 0 && readers[i] < kManyReaders && !piece.product &&
               piece.level != kLoadLevel) {
      piece.round = due[i];
    }
    for (const int read : piece.reads) {
      const int writer = pieces.writer_of(read);
      if (writer < 0) continue;
      due[writer] = std::min(due[writer], piece.round);
      ++readers[writer];
    }
  }
}

}  // namespace baleen::gpu

#pragma once

// Gets rows to the device. A data set that fits stays there, and is shuffled and batched
// there. A larger one streams: the host gathers the next steps' rows into one pinned buffer while
// the device works on what came from the other.

#include <algorithm>
#include <array>
#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "baleen/core/dataset.hpp"
#include "baleen/gpu/memory.hpp"
#include "baleen/math/batches.hpp"

namespace baleen::gpu {

inline std::span<const std::byte> bytes_of(const Dataset::Field& field) {
  return field.holds_ids() ? std::as_bytes(std::span(field.ids))
                           : std::as_bytes(std::span(field.numbers));
}

/// The fields that are on the device. The models of a population share them.
class ResidentFields {
 public:
  ResidentFields(Runtime& runtime, std::size_t budget) : memory_(runtime), budget_(budget) {}

  /// The fields on the device, or none if they do not all fit.
  std::vector<const void*> find(const std::vector<const Dataset::Field*>& fields) {
    std::size_t missing = 0;
    for (const Dataset::Field* field : fields)
      missing += copies_.contains(field) ? 0 : bytes_of(*field).size();
    if (missing > budget_) return {};
    budget_ -= missing;
    std::vector<const void*> found;
    for (const Dataset::Field* field : fields) {
      if (!copies_.contains(field)) copies_[field] = memory_.copy_of(bytes_of(*field));
      found.push_back(copies_[field]);
    }
    return found;
  }

 private:
  Memory memory_;
  std::size_t budget_;
  std::map<const Dataset::Field*, const void*> copies_;
};

class Feeder {
 public:
  /// An epoch of `steps` over `rows`. Without `resident`, or without room there, it streams through
  /// buffers of about `stream_bytes`.
  Feeder(Runtime& runtime, const Dataset& data, const std::vector<std::string>& names,
         std::span<const Row> rows, int steps, ResidentFields* resident, std::size_t stream_bytes)
      : runtime_(runtime),
        memory_(runtime),
        rows_(rows),
        feed_{.row_count = static_cast<int>(rows.size()), .steps = steps} {
    for (const std::string& name : names) {
      fields_.push_back(&data.field(name));
      row_bytes_ += width_in_bytes(*fields_.back());
    }
    std::vector<const void*> on_device =
        resident == nullptr ? std::vector<const void*>() : resident->find(fields_);
    if (on_device.size() == fields_.size()) {
      feed_.rows = memory_.copy_of(rows);
    } else {
      on_device = reserve_stream(stream_bytes);
    }
    feed_.fields = memory_.array_of(on_device);
  }

  int steps() const { return feed_.steps; }

  /// Prepares as many steps from `first` as one launch should take. Key 0 keeps the rows' order.
  Feed prepare(int first, std::uint32_t shuffle_key) {
    Feed feed = feed_;
    feed.first_step = first;
    feed.end_step = first + std::min(steps_at_once_, feed.steps - first);
    feed.origin = math::batch_start(feed.row_count, feed.steps, first);
    if (staged_ != nullptr) {
      stream(feed, shuffle_key);
    } else if (shuffle_key != 0) {
      if (order_ == nullptr) order_ = memory_.zeros<Row>(rows_.size());
      if (first == 0) runtime_.shuffle(order_, feed.rows, feed.row_count, shuffle_key);
      feed.rows = order_;
    }
    return feed;
  }

 private:
  static std::size_t width_in_bytes(const Dataset::Field& field) {
    return field.width * sizeof(float);
  }

  std::vector<const void*> reserve_stream(std::size_t bytes) {
    const std::size_t batch_rows = rows_.size() / feed_.steps + 1;
    steps_at_once_ = static_cast<int>(std::clamp<std::size_t>(
        bytes / (batch_rows * row_bytes_), 1, std::min(steps_at_once_, feed_.steps)));
    capacity_ = batch_rows * steps_at_once_;
    staged_ = memory_.zeros<std::byte>(capacity_ * row_bytes_);
    for (auto& buffer : pinned_) buffer = runtime_.allocate_pinned(capacity_ * row_bytes_);
    std::vector<const void*> starts;
    const std::byte* next = staged_;
    starts.reserve(fields_.size());
    for (const Dataset::Field* field : fields_)
      starts.push_back(std::exchange(next, next + capacity_ * width_in_bytes(*field)));
    return starts;
  }

  void stream(const Feed& feed, std::uint32_t shuffle_key) {
    std::swap(pinned_[0], pinned_[1]);
    auto* const buffer = static_cast<std::byte*>(pinned_[0].get());
    const int end = math::batch_start(feed.row_count, feed.steps, feed.end_step);
    for (int position = feed.origin; position < end; ++position) {
      const std::size_t row = rows_[math::shuffled(position, feed.row_count, shuffle_key)];
      std::byte* start = buffer;
      for (const Dataset::Field* field : fields_) {
        const std::size_t width = width_in_bytes(*field);
        std::copy_n(bytes_of(*field).data() + row * width, width,
                    start + (position - feed.origin) * width);
        start += capacity_ * width;
      }
    }
    // The other buffer's copy is then done, so the next call may fill it.
    runtime_.wait();
    runtime_.copy(staged_, buffer, capacity_ * row_bytes_);
  }

  Runtime& runtime_;
  Memory memory_;
  std::span<const Row> rows_;
  std::vector<const Dataset::Field*> fields_;
  std::size_t row_bytes_ = 0;
  Feed feed_;
  Row* order_ = nullptr;
  /// A launch ends now and then, so that progress is shown and a cancellation is seen.
  int steps_at_once_ = 2048;
  std::size_t capacity_ = 0;
  std::byte* staged_ = nullptr;
  std::array<std::shared_ptr<void>, 2> pinned_;
};

}  // namespace baleen::gpu

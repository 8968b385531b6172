#pragma once

// What a training needs to go on after a kill: a state for each of its fits, in the order in which
// they start. The file is a line that names the format, the fingerprint, the states and a checksum.

#include <filesystem>
#include <fstream>
#include <string>
#include <utility>
#include <vector>

#include "baleen/core/atomic_file.hpp"
#include "baleen/core/checksum.hpp"
#include "baleen/core/cluster.hpp"
#include "baleen/core/stopwatch.hpp"

namespace baleen {

/// The first rank reads and writes the file.
class Checkpoint {
 public:
  /// One fit's place in it. Without a checkpoint it does nothing.
  class Fit {
   public:
    explicit Fit(Checkpoint* all) : all_(all), index_(all == nullptr ? 0 : all->started_++) {
      if (all != nullptr) all->states_.resize(std::max(all->states_.size(), all->started_));
    }

    /// Empty if it is new.
    std::string_view saved() const {
      return all_ == nullptr ? std::string_view() : all_->states_[index_];
    }

    /// Stores state() if a write is due, or for a later write if the fit has ended.
    template <class State>
    void offer(bool has_ended, const State& state) const {
      if (all_ == nullptr || !all_->is_writer_) return;
      const bool is_due = all_->since_writing_.seconds() >= all_->seconds_;
      if (is_due || has_ended) all_->states_[index_] = state();
      if (is_due) all_->write();
    }

   private:
    Checkpoint* all_;
    std::size_t index_;
  };

  /// It is written at most once in `seconds`. A file with another `fingerprint` is refused.
  Checkpoint(std::filesystem::path path, double seconds, std::uint64_t fingerprint,
             const Cluster& cluster = kAlone)
      : path_(std::move(path)),
        seconds_(seconds),
        fingerprint_(fingerprint),
        is_writer_(cluster.rank() == 0) {
    require(seconds >= 0, "the time between checkpoints must be at least 0, not ", seconds);
    if (is_writer_) std::filesystem::exists(path_) ? read() : write();
    from_bytes(cluster.of_first(to_bytes(states_)), states_);
  }

 private:
  static constexpr std::string_view kHeading = "baleen checkpoint 1\n";

  void write() {
    const std::string bytes = std::string(kHeading) + to_bytes(fingerprint_, states_);
    write_file(path_, bytes + to_bytes(checksum(bytes)));
    since_writing_ = {};
  }

  void read() try {
    require(std::filesystem::is_regular_file(path_), "it is not a plain file");
    std::ifstream file(path_, std::ios::binary);
    std::string bytes(kHeading.size(), '\0');
    require(file.read(bytes.data(), std::ssize(bytes)) && bytes == kHeading,
            "it is not a checkpoint of format 1");
    bytes.resize(std::filesystem::file_size(path_));
    file.seekg(0).read(bytes.data(), std::ssize(bytes));
    const std::string_view content(bytes.data(), bytes.size() - sizeof(std::uint64_t));
    require(bytes.ends_with(to_bytes(checksum(content))) && content.size() > kHeading.size(),
            "it is damaged");
    std::uint64_t fingerprint = 0;
    from_bytes(content.substr(kHeading.size()), fingerprint, states_);
    require(fingerprint == fingerprint_,
            "it is of other rows, options or ranks; delete it, or name a new file");
  } catch (const Error& error) {
    fail("cannot resume from ", path_, ": ", error.what());
  }

  std::filesystem::path path_;
  double seconds_;
  std::uint64_t fingerprint_;
  bool is_writer_;
  Stopwatch since_writing_;
  std::size_t started_ = 0;
  std::vector<std::string> states_;
};

}  // namespace baleen

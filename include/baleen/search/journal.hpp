#pragma once

// A search's record, as lines of JSON that are only ever appended. A kill can cut off the last
// line, which is then dropped.

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "baleen/core/atomic_file.hpp"
#include "baleen/models/program/program.hpp"
#include "baleen/search/trial.hpp"

namespace baleen::search {

class Journal {
 public:
  static constexpr int kFormatVersion = 1;

  /// With an empty path, nothing is stored.
  Journal(std::filesystem::path path, const std::string& fingerprint) : path_(std::move(path)) {
    if (path_.empty()) return;
    require(!std::filesystem::exists(path_) || std::filesystem::is_regular_file(path_),
            "the journal ", path_, " must be a plain file");
    file_.reset(std::fopen(path_.c_str(), "ae"));
    if (!file_) fail_to_write(path_);
    require(::flock(::fileno(file_.get()), LOCK_EX | LOCK_NB) == 0, "the journal ", path_,
            " is in use by another search");
    if (std::filesystem::file_size(path_) == 0) {
      write({{"baleen_journal", kFormatVersion}, {"data", fingerprint}});
      return;
    }
    try {
      with_json_errors("it is damaged", [&] { read(fingerprint); });
    } catch (const Error& error) {
      fail("cannot resume from ", path_, ": ", error.what());
    }
  }

  const Trials& trials() const { return trials_; }
  /// What language models have used.
  double tokens() const { return tokens_; }
  /// Set before the test rows are opened; the search cannot go on after that.
  std::optional<int> winner() const { return winner_; }

  void add_round(const Trials& round) { record({{"round", round}}); }
  void add_outcome(int id, const Outcome& outcome) {
    record({{"trial", id}, {"outcome", outcome}});
  }
  void set_tokens(double tokens) { record({{"tokens", tokens}}); }
  void set_winner(int id) { record({{"winner", id}}); }

 private:
  static constexpr std::size_t kLongestLine = 1 << 25;

  /// The search goes on from what a later run would read.
  void record(const Json& entry) {
    if (file_) write(entry);
    apply(Json::parse(text_of(entry)));
  }

  void write(const Json& entry) {
    const std::string line = text_of(entry) + '\n';
    if (std::fputs(line.c_str(), file_.get()) < 0 || std::fflush(file_.get()) != 0)
      fail_to_write(path_);
  }

  void read(const std::string& fingerprint) {
    std::ifstream file(path_, std::ios::binary);
    std::string line(std::min<std::size_t>(kLongestLine, std::filesystem::file_size(path_) + 1), 0);
    std::size_t whole_bytes = 0;
    while (file.getline(line.data(), std::ssize(line)).good()) {
      const std::string_view text(line.data(), file.gcount() - 1);
      whole_bytes == 0 ? check_header(text, fingerprint) : apply(entry_of(text));
      whole_bytes += text.size() + 1;
    }
    require(whole_bytes > 0, "it is not a journal");
    require(file.eof(), "it is damaged: a line is too long");
    std::filesystem::resize_file(path_, whole_bytes);
  }

  /// An entry holds programs three levels down.
  static Json entry_of(std::string_view line) {
    return parse_json(line, "it is damaged", kDeepestJson + 3);
  }

  static void check_header(std::string_view line, const std::string& fingerprint) {
    require(line.starts_with("{\"baleen_journal\":"), "it is not a journal");
    const Json header = parse_json(line, "it is damaged");
    require(header["baleen_journal"] == kFormatVersion, "it is of format ",
            header["baleen_journal"], ", and this version reads ", kFormatVersion);
    require(header.at("data") == fingerprint,
            "it is of other rows, columns, roots or seed; name a new file");
  }

  void apply(const Json& entry) {
    if (entry.contains("round")) {
      for (const Json& trial : entry["round"]) add(trial);
    } else if (entry.contains("tokens")) {
      tokens_ = entry["tokens"];
    } else if (entry.contains("winner")) {
      winner_ = entry["winner"];
      require(has_score(*winner_), "it is damaged: its winner has no score");
    } else {
      const int id = entry.at("trial");
      require(exists(id) && trials_[id].outcome.status == Status::kPending,
              "it is damaged: an outcome has no trial");
      trials_[id].outcome = entry.at("outcome");
    }
  }

  void add(Trial trial) {
    require(std::ranges::all_of(trial.parents, [this](int id) { return has_score(id); }) &&
                (trial.stage == Stage::kRoot) == trial.parents.empty() && trial.island >= 0 &&
                trial.round >= 0 && trial.round <= std::ssize(trials_) && trial.generation >= 0 &&
                trial.generation <= std::ssize(trials_),
            "it is damaged: a trial has an impossible origin");
    if (trial.outcome.status != Status::kInvalid) trial.program = program::completed(trial.program);
    trials_.push_back(std::move(trial));
  }

  bool exists(int id) const { return id >= 0 && id < std::ssize(trials_); }
  bool has_score(int id) const { return exists(id) && trials_[id].is_scored(); }

  std::filesystem::path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
  Trials trials_;
  double tokens_ = 0;
  std::optional<int> winner_;
};

}  // namespace baleen::search

#pragma once

// The Sums of a node's rows by every feature's codes, in one array of integers. Arrays from
// different rows simply add up, whether those come from threads or from machines.

#include <algorithm>
#include <span>
#include <vector>

#include "baleen/trees/grow/slabs.hpp"

namespace baleen::trees {

/// The work is in *sections* of the features. A section stays with one thread, whose cache then
/// holds its part of every histogram.
class Histograms {
 public:
  Histograms(const Bins& bins, const FixedPoint& sums, ThreadPool& pool)
      : bins_(bins), sums_(sums), pool_(pool), starts_(bins.size()) {
    // On a short table the work is in the bins, not the rows: taking bundles apart costs more than
    // they save, and a narrow section's histograms stay in cache until they are searched.
    constexpr std::size_t kShortTable = 20000;
    bins.rows < kShortTable ? deal(single_columns(bins), 12) : deal(shared_columns(bins), 48);
    for (int feature = 0; feature < bins.size(); ++feature) {
      if (!bins.features[feature].is_narrow()) sections_.push_back({.features = {feature}});
    }
    for (const Section& section : sections_) {
      for (const int feature : section.features)
        starts_[feature] = std::exchange(size_, size_ + bins.features[feature].codes);
    }
    use(std::vector<bool>(bins.size(), true));
  }

  /// Only the features that are marked get histograms from now on.
  void use(const std::vector<bool>& is_used) {
    used_.clear();
    for (int feature = 0; feature < bins_.size(); ++feature) {
      if (is_used[feature]) used_.push_back(feature);
    }
    const auto any_used = [&](const Bundle& column) {
      return std::ranges::any_of(column.digits, [&](const Digit& d) { return is_used[d.feature]; });
    };
    for (std::size_t i = 0; i < sections_.size(); ++i) {
      Section& section = sections_[i];
      section.used = section.features;
      std::erase_if(section.used, [&](int feature) { return !is_used[feature]; });
      section.columns.clear();
      for (int k = 0; i < slabs_.size() && k < std::ssize(slabs_[i].columns); ++k) {
        if (any_used(slabs_[i].columns[k])) section.columns.push_back(k);
      }
    }
  }

  std::size_t size() const { return size_; }
  std::size_t start(int feature) const { return starts_[feature]; }
  int sections() const { return static_cast<int>(sections_.size()); }
  const std::vector<int>& features_of(int section) const { return sections_[section].used; }

  struct Job {
    std::span<const Row> rows;
    Sums* histogram;
  };

  /// Writes each job's histogram, of its rows on all ranks, and calls then(section, thread) as each
  /// section of them all is ready.
  template <class Then>
  void build(std::span<const Job> jobs, const Then& then) {
    if (sums_.cluster().is_alone()) return build_own(jobs, then);
    build_own(jobs, [](int /*section*/, int /*thread*/) {});
    add_other_ranks(jobs);
    pool_.run(sections(), then);
  }

 private:
  template <class Then>
  void build_own(std::span<const Job> jobs, const Then& then) {
    const int slabs = static_cast<int>(slabs_.size());
    for (const Job& job : jobs) {
      const int parts = parts_of(job);
      if (parts == 1) continue;
      pool_.run(slabs * parts,
                [&](int i, int /*thread*/) { fill(job, i / parts, i % parts, scratch_[i]); });
      pool_.run(slabs, [&](int slab, int /*thread*/) {
        collect(job, slab, std::span(scratch_).subspan(slab * parts, parts));
      });
    }
    pool_.run(sections(), [&](int section, int thread) {
      for (const Job& job : jobs) {
        if (section >= slabs) {
          for (const int feature : sections_[section].used) fill_wide(job, feature);
        } else if (parts_of(job) == 1) {
          fill(job, section, 0, scratch_[thread]);
          collect(job, section, {&scratch_[thread], 1});
        }
      }
      then(section, thread);
    });
  }

  int parts_of(const Job& job) const {
    constexpr std::size_t kRowsForAPart = 4096;
    return static_cast<int>(
        std::clamp<std::size_t>(job.rows.size() / kRowsForAPart, 1, most_parts_));
  }

  void fill(const Job& job, int slab, int part, AlignedVector<Sums>& scratch) const {
    const Section& section = sections_[slab];
    if (section.columns.empty()) return;
    const std::size_t parts = parts_of(job), first = job.rows.size() * part / parts,
                      end = job.rows.size() * (part + 1) / parts;
    cpu::learner_kernels().fill(slabs_[slab].job(
        section.columns, job.rows.subspan(first, end - first), sums_, scratch.data()));
  }

  /// In the order of the features, because each rank lays its sections out in its own way.
  void add_other_ranks(std::span<const Job> jobs) {
    const auto each_used = [&](const auto& visit) {
      for (const Job& job : jobs) {
        for (const int feature : used_)
          visit(job.histogram + starts_[feature], bins_.features[feature].codes);
      }
    };
    message_.clear();
    each_used([&](Sums* own, int codes) { message_.insert(message_.end(), own, own + codes); });
    sums_.add_up(message_);
    const Sums* next = message_.data();
    each_used(
        [&](Sums* own, int codes) { std::copy_n(std::exchange(next, next + codes), codes, own); });
  }

  struct Section {
    std::vector<int> features;
    std::vector<int> used{};
    std::vector<int> columns{};
  };

  /// Threads take columns where there are enough, and else also parts of the rows.
  void deal(const std::vector<Bundle>& columns, std::size_t most_columns) {
    constexpr std::size_t kFewestColumns = 8;
    const std::size_t threads = pool_.threads();
    const std::size_t count =
        columns.size() < kFewestColumns * threads
            ? std::min<std::size_t>(columns.size(),
                                    std::max<std::size_t>(1, columns.size() / kFewestColumns))
            : ((columns.size() - 1) / (most_columns * threads) + 1) * threads;
    most_parts_ = count == 0 ? 1 : (threads - 1) / count + 1;
    for (std::size_t slab = 0; slab < count; ++slab) {
      std::vector<Bundle> own;
      Section& section = sections_.emplace_back();
      for (std::size_t k = slab; k < columns.size(); k += count) {
        own.push_back(columns[k]);
        for (const Digit& digit : columns[k].digits) section.features.push_back(digit.feature);
      }
      slabs_.emplace_back(std::move(own), bins_, pool_);
    }
    const std::size_t widest = count == 0 ? 0 : slabs_[0].columns.size();
    scratch_.assign(most_parts_ == 1 ? threads : count * most_parts_,
                    AlignedVector<Sums>(widest * cpu::kHistogramStride));
  }

  void fill_wide(const Job& job, int feature) const {
    const BinnedFeature& binned = bins_.features[feature];
    Sums* own = job.histogram + starts_[feature];
    std::fill_n(own, binned.codes, Sums{});
    for (const Row row : job.rows) own[binned.wide[row]] += sums_.of_rows()[row];
  }

  void collect(const Job& job, int slab, std::span<AlignedVector<Sums>> parts) const {
    const Section& section = sections_[slab];
    for (std::size_t k = 0; k < section.columns.size(); ++k) {
      const Bundle& column = slabs_[slab].columns[section.columns[k]];
      Sums* joint = &parts[0][k * cpu::kHistogramStride];
      for (AlignedVector<Sums>& part : parts.subspan(1)) {
        Sums* more = &part[k * cpu::kHistogramStride];
        for (int value = 0; value < column.values; ++value)
          joint[value] += std::exchange(more[value], {});
      }
      for (const Digit& digit : column.digits)
        take_digit(joint, column.values, digit, job.histogram + starts_[digit.feature]);
      std::fill_n(joint, column.values, Sums{});
    }
  }

  static void take_digit(const Sums* joint, int values, const Digit digit, Sums* own) {
    own[0] = {};
    own += digit.first_code;
    if (digit.radix == values) {
      std::copy_n(joint, values, own);
      return;
    }
    for (int value = 0; value < digit.radix; ++value) {
      Sums total{};
      for (int first = value * digit.place; first < values; first += digit.radix * digit.place) {
        for (int i = first; i < first + digit.place; ++i) total += joint[i];
      }
      own[value] = total;
    }
  }

  const Bins& bins_;
  const FixedPoint& sums_;
  ThreadPool& pool_;
  std::vector<Slab> slabs_;
  /// One for each slab, then one for each wide feature.
  std::vector<Section> sections_;
  /// For each thread, or each part of each slab; all zero between builds.
  std::vector<AlignedVector<Sums>> scratch_;
  std::vector<std::size_t> starts_;
  std::vector<int> used_;
  std::vector<Sums> message_;
  std::size_t size_ = 0;
  std::size_t most_parts_ = 1;
};

}  // namespace baleen::trees

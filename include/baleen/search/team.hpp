#pragma once

// Runs a round's candidates side by side: on this rank's threads or GPU, and on the other ranks.
// The first rank leads the search. Every rank has all the data, and trains its candidates alone.

#include <exception>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "baleen/nn/shared_device.hpp"
#include "baleen/search/evaluator.hpp"

namespace baleen::search {

/// All that a job is but its program.
struct JobTerms {
  int id = 0;
  double seconds = HUGE_VAL;
  /// Whether it must also end with the search's time.
  bool has_deadline = false;
  /// If it is screened, its score on a quarter of the rows must reach `least` on this scale.
  bool is_screened = false;
  Scale scale{};
  double least = -HUGE_VAL;
};

struct Job {
  JobTerms terms;
  Json program;
};

class Team {
 public:
  /// Called from any thread.
  using SecondsLeft = std::function<double()>;
  using Record = std::function<void(int id, const Outcome&)>;

  Team(const Data& data, const CandidateLimits& limits, const Cluster& cluster)
      : evaluator_(data, limits),
        device_(data.options.device),
        threads_(ThreadPool(data.options.threads).threads()),
        cluster_(cluster) {}
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;

  /// However the search ends, its helpers are sent home.
  ~Team() {
    try {
      if (cluster_.rank() == 0) cluster_.exchange(std::vector<std::string_view>(cluster_.size()));
    } catch (const Error&) {
      return;  // They are out of reach already.
    }
  }

  int threads() const { return threads_; }

  /// For the first rank. Jobs are dealt out in turn, as children are to islands.
  void run(const std::vector<Job>& jobs, const SecondsLeft& seconds_left, const Record& record) {
    std::vector<std::vector<Job>> dealt(cluster_.size());
    for (std::size_t i = 0; i < jobs.size(); ++i) dealt[i % dealt.size()].push_back(jobs[i]);
    std::vector<std::string> orders(dealt.size());
    for (std::size_t rank = 1; rank < dealt.size(); ++rank)
      orders[rank] = order_for(dealt[rank], seconds_left());
    cluster_.exchange(std::vector<std::string_view>(orders.begin(), orders.end()));
    std::exception_ptr failure;
    try {
      run_here(dealt[0], seconds_left, record);
    } catch (...) {
      failure = std::current_exception();
    }
    const std::vector<std::string> reports = cluster_.gather({});
    if (failure) std::rethrow_exception(failure);
    for (std::size_t rank = 1; rank < reports.size(); ++rank) {
      for (const auto& [id, outcome] : Json::parse(reports[rank]).get<std::map<int, Outcome>>())
        record(id, outcome);
    }
  }

  /// For the other ranks, until the search ends.
  void help() {
    for (;;) {
      const std::string order =
          cluster_.exchange(std::vector<std::string_view>(cluster_.size()))[0];
      if (order.empty()) return;
      const Stopwatch watch;
      double seconds = 0;
      const std::vector<Job> jobs = jobs_in(order, seconds);
      std::map<int, Outcome> outcomes;
      std::mutex recording;
      run_here(
          jobs, [&] { return seconds - watch.seconds(); },
          [&](int id, const Outcome& outcome) {
            const std::scoped_lock lock(recording);
            outcomes[id] = outcome;
          });
      cluster_.gather(text_of(outcomes));
    }
  }

 private:
  static std::string order_for(const std::vector<Job>& jobs, double seconds) {
    std::vector<JobTerms> terms;
    std::vector<std::string> programs;
    for (const Job& job : jobs)
      terms.push_back(job.terms), programs.push_back(text_of(job.program));
    return to_bytes(seconds, terms, programs);
  }

  static std::vector<Job> jobs_in(std::string_view order, double& seconds) {
    std::vector<JobTerms> terms;
    std::vector<std::string> programs;
    from_bytes(order, seconds, terms, programs);
    std::vector<Job> jobs;
    jobs.reserve(terms.size());
    for (std::size_t i = 0; i < terms.size(); ++i)
      jobs.push_back({terms[i], Json::parse(programs[i])});
    return jobs;
  }

  void run_here(const std::vector<Job>& jobs, const SecondsLeft& seconds_left,
                const Record& record) {
    if (jobs.empty()) return;
    const auto count = static_cast<int>(jobs.size());
    const auto gpu = device_ && device_->most_side_by_side() > 1
                         ? std::make_shared<SharedDevice>(device_, count)
                         : nullptr;
    ThreadPool(gpu ? count : threads_).run(count, [&](int index, int /*thread*/) {
      const JobTerms& terms = jobs[index].terms;
      Evaluator::Conditions conditions{
          std::max(1, threads_ / count), gpu,
          terms.has_deadline ? std::min(terms.seconds, seconds_left()) : terms.seconds};
      if (terms.is_screened)
        conditions.is_promising = [&](const Measures& measures) {
          return terms.scale.score(measures) >= terms.least;
        };
      const Outcome outcome = evaluator_.run(jobs[index].program, conditions);
      if (gpu) gpu->leave();
      record(terms.id, outcome);
    });
  }

  Evaluator evaluator_;
  std::shared_ptr<Device> device_;
  int threads_;
  const Cluster& cluster_;
};

}  // namespace baleen::search

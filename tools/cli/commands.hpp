#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "baleen/core/cluster.hpp"
#include "baleen/data/events/recipe.hpp"
#include "read_options.hpp"

namespace baleen::cli {

/// What the command line says of a log. The recipe has the parts that need no parsing.
struct LogArguments {
  Recipe recipe{};
  std::string observe;
  std::string cutoff;
  std::vector<std::string> horizons;
  std::string start;
  std::string end;
  std::string session_gap;
  std::string label = "spend";
  std::string refunds = "signed";
  std::string time_unit = "auto";
  std::vector<std::string> rates;
  std::vector<std::string> filters;
  std::vector<std::string> event_types;
  std::vector<std::string> installs;
  int days = -1;
  bool keep_immature = false;
};

/// A 0 stands for the library's default.
struct SearchArguments {
  int trials = 0;
  double seconds = 0;
  std::string method = "both";
  std::vector<std::string> roots;
  std::vector<double> weights;
  std::optional<double> total_tolerance;
  int ensemble = 0;
  int round_width = 0;
  double trial_seconds = 0;
  double trial_work = 0;
  double trial_megabytes = 0;
  double latency = 0;
  bool may_keep_rows = false;
  std::string journal;
  std::string report;
  std::string program;

  std::string llm_url;
  std::string llm_api = "openai";
  std::string llm_model;
  double llm_tokens = 0;
  int llm_reply_tokens = 0;
  double llm_timeout = 0;
};

/// Everything that the command line can say; each command reads its own part.
struct Arguments {
  /// All of it, as it was given.
  std::string words;
  std::vector<std::string> tables;
  /// A preset or program for `train` and `models`; a model file for `predict` and `evaluate`.
  std::string model;
  std::string out;
  FileFormat format;
  LogArguments log;
  SearchArguments search;
  std::uint64_t seed = 0;
  int threads = 0;
  std::string device = "cpu";
  bool strict_float32 = false;
  bool quiet = false;
  /// The ranks among which the command shares its files.
  const Cluster* cluster = &kAlone;

  std::string target;
  std::string id;
  std::string weight;
  std::string exposure;
  std::vector<std::string> ignore;
  std::vector<std::string> categorical;
  std::vector<std::string> settings;
  double whale_threshold = 0;
  std::string split_by_time;
  double gap = 0;
  std::string checkpoint;
  double checkpoint_seconds = 60;

  std::vector<double> quantiles{0.5, 0.9};
  bool embeddings = false;
  bool contributions = false;
  std::size_t whales = 0;

  std::vector<std::string> models;
  int folds = 5;

  bool dot = false;
  std::size_t tree = 0;

  /// 0 for the command's own default.
  std::size_t users = 0;
  std::string truth;
  double refund_share = 0;
  bool as_table = false;

  std::vector<std::size_t> top;
  std::vector<std::string> cohorts;
  bool json = false;
};

void run_simulate(const Arguments& arguments);
void run_features(const Arguments& arguments);
void run_train(const Arguments& arguments);
void run_predict(const Arguments& arguments);
void run_evaluate(const Arguments& arguments);
void run_compare(const Arguments& arguments);
void run_search(const Arguments& arguments);
void run_explain(const Arguments& arguments);
void run_models(const Arguments& arguments);
void run_demo(const Arguments& arguments);

}  // namespace baleen::cli

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "read_options.hpp"

namespace baleen::cli {

/// Everything that the command line can say; each command reads its own part.
struct Arguments {
  std::vector<std::string> tables;
  /// A preset or program for `train` and `models`; a model file for `predict` and `evaluate`.
  std::string model;
  std::string out;
  TextFormat format;
  std::uint64_t seed = 0;
  int threads = 0;
  std::string device = "cpu";
  bool strict_float32 = false;
  bool quiet = false;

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

  std::vector<double> quantiles{0.5, 0.9};
  bool embeddings = false;
  bool contributions = false;
  std::size_t whales = 0;

  std::vector<std::string> models;
  int folds = 5;

  bool dot = false;
  std::size_t tree = 0;

  std::size_t users = 100000;

  std::vector<std::size_t> top;
  bool json = false;
};

void run_train(const Arguments& arguments);
void run_predict(const Arguments& arguments);
void run_evaluate(const Arguments& arguments);
void run_compare(const Arguments& arguments);
void run_explain(const Arguments& arguments);
void run_models(const Arguments& arguments);
void run_demo(const Arguments& arguments);

}  // namespace baleen::cli

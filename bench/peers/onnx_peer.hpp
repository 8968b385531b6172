#pragma once

// The graph of small_onnx.py in ONNX Runtime, for up to 1,024 rows a call.

#include <onnxruntime_cxx_api.h>

#include <string>
#include <unordered_map>
#include <vector>

#include "support/serving.hpp"

namespace baleen::bench {

/// Levels are looked up in hash maps outside the graph, which is faster than its own LabelEncoder.
class OnnxPeer {
 public:
  OnnxPeer(const std::string& path, const Schema& schema, const test::BoundRows& rows)
      : rows_(rows), session_(environment_, path.c_str(), on_one_thread()) {
    std::int64_t next = 0;
    for (const CategoryFeature& feature : schema.categories) {
      auto& [pooled, ids] = levels_.emplace_back(next++, Levels());
      for (const std::string& level : feature.levels) ids[level] = next++;
    }
  }

  void look_up(std::size_t first, std::size_t count) {
    std::copy_n(&rows_.numbers[first * width_], count * width_, numbers_.begin());
    for (std::size_t k = 0; k < fields_; ++k) {
      const auto& [pooled, ids] = levels_[k];
      for (std::size_t i = 0; i < count; ++i) {
        const auto found = ids.find(rows_.texts[(first + i) * fields_ + k]);
        ids_[i * fields_ + k] = found == ids.end() ? pooled : found->second;
      }
    }
  }

  void run(std::size_t count) {
    if (std::exchange(bound_rows_, count) != count) {
      const auto tensor = [&](auto& values, std::size_t width) {
        const std::array shape{static_cast<std::int64_t>(count), static_cast<std::int64_t>(width)};
        return Ort::Value::CreateTensor(memory_, values.data(), count * width, shape.data(), 2);
      };
      binding_.BindInput("ids", tensor(ids_, fields_));
      binding_.BindInput("numbers", tensor(numbers_, width_));
      binding_.BindOutput("scores", tensor(scores, 3));
    }
    session_.Run(options_, binding_);
  }

  std::vector<float> scores = std::vector<float>(1024 * 3);

 private:
  using Levels = std::unordered_map<std::string_view, std::int64_t>;

  static Ort::SessionOptions on_one_thread() {
    Ort::SessionOptions options;
    options.SetIntraOpNumThreads(1);
    return options;
  }

  const test::BoundRows& rows_;
  std::size_t fields_ = rows_.binding.texts.size();
  std::size_t width_ = rows_.binding.numbers.size();
  Ort::Env environment_;
  Ort::Session session_;
  Ort::IoBinding binding_{session_};
  Ort::RunOptions options_;
  Ort::MemoryInfo memory_ = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
  std::vector<std::pair<std::int64_t, Levels>> levels_;
  std::vector<std::int64_t> ids_ = std::vector<std::int64_t>(1024 * fields_);
  std::vector<float> numbers_ = std::vector<float>(1024 * width_);
  std::size_t bound_rows_ = 0;
};

}  // namespace baleen::bench

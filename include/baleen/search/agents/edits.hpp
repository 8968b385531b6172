#pragma once

// The built-in adviser's edits of one program: features, architecture, settings, loss and output.

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "baleen/core/checksum.hpp"
#include "baleen/search/agents/edit_list.hpp"

namespace baleen::search {

inline void edit_features(EditList& list) {
  const Profile& data = list.data;
  const Json& features = list.program["features"];
  if (data.has_exposure || !features["keep_columns"]) return;
  if (data.days >= 7) list.set("features", "week_summaries", !features["week_summaries"], 0.7);
  if (!data.categories.empty()) {
    const int levels = std::ranges::max(data.categories, {}, &CategoryProfile::levels).levels;
    list.set("features", "target_encoding",
             features["target_encoding"] == "off" ? "optional" : "off", levels > 30 ? 1 : 0.3);
  }
  if (!features["formulas"].empty()) {
    const auto last = std::prev(features["formulas"].end());
    list.offer("drop a formula", {{"features", {{"formulas", {{last.key(), nullptr}}}}}}, 0.3);
  }
  // Strong columns are drawn more often.
  const auto column = [&] {
    const std::size_t few = 1 + list.random.below(std::min<std::size_t>(data.numbers.size(), 24));
    return '\'' + data.numbers[list.random.below(few)].name + '\'';
  };
  for (int i = 0; i < 3 && data.numbers.size() >= 2; ++i) {
    const std::string a = column(), b = column();
    if (a == b || std::ranges::count(a + b, '\'') != 4) continue;
    const std::string text = std::array{message(a, " / (abs(", a, ") + abs(", b, ") + 1e-9)"),
                                        message(a, " - ", b), message(a, " * ", b)}[i];
    const std::string name = message(std::hex, checksum(text) >> 40U);
    list.offer("add the feature " + text, {{"features", {{"formulas", {{name, text}}}}}}, 0.5);
  }
}

inline void edit_architecture(EditList& list) {
  if (list.program.contains("boost")) {
    for (const char* shape : {"oblivious", "depth-wise", "leaf-wise"})
      list.set("boost", "shape", shape, 0.6);
  }
  if (!list.defines("embedding")) return;
  if (list.defines("encoder")) {
    list.set("network", "encoder", list.one_of<Json>({"deep", "wide_deep", "deepfm"}));
  }
  if (list.defines("hidden")) {
    const int width = 8 << list.random.below(4);
    list.set("network", "hidden",
             list.one_of<Json>(
                 {Json::array({2 * width}), {2 * width, width}, {2 * width, width, width}}),
             1.5);
  }
  const std::string old = message("embedding_", list.program["network"].size());
  const auto rebuild = [&](const std::string& description, const std::string& text, double appeal) {
    list.offer(description,
               {{"network", {{old, list.program["network"]["embedding"]}, {"embedding", text}}}},
               appeal * list.room());
  };
  const auto branch = [&](const std::vector<std::string>& choices, double appeal) {
    const std::string text = list.one_of(choices);
    rebuild("add the branch " + text, message("concat(", old, ", ", text, ')'), appeal);
  };
  branch({"numbers", "fm(embed(4))", "cross(concat(embed(4), numbers), 2)",
          "gated_tower(numbers, [16], 0.1)"},
         0.8);
  if (list.data.days > 0) {
    branch({"step_summaries(days)", "last_step(gru(days, 8))", "max_pool(conv(days, 8, 3))",
            "mean_pool(tcn(project(kinematics(days), 8), [1, 4], 0.1))"},
           0.8);
  }
  if (list.data.purchases > 0)
    branch({"attention_pool(positions(project(purchases, 8)))", "last_step(gru(purchases, 8))"},
           0.5);
  const auto [block, arguments] = list.one_of<std::pair<std::string, std::string>>(
      {{"residual", ", 1, 0.1"}, {"layer_norm", ""}, {"experts", ", 3, [16]"}, {"cross", ", 1"}});
  rebuild("put " + block + " on the embedding", message(block, '(', old, arguments, ')'), 0.6);
}

/// A number that the adviser moves up or down.
struct Knob {
  const char* section;
  const char* name;
  double lowest;
  double highest;
  /// 1 if more of it adds capacity, -1 if that restrains the model, and else 0.
  int capacity;
  bool is_whole = false;
};

inline constexpr std::array kKnobs{
    Knob{"boost", "rate", 0.02, 0.2, 1},
    Knob{"boost", "depth", 2, 8, 1, true},
    Knob{"boost", "leaves", 4, 64, 1, true},
    Knob{"boost", "leaf_rows", 5, 1000, -1, true},
    Knob{"boost", "l2", 1, 3000, -1},
    Knob{"boost", "row_share", 0.3, 1, 1},
    Knob{"boost", "feature_share", 0.1, 1, 1},
    Knob{"forest", "leaf_rows", 5, 500, -1, true},
    Knob{"linear", "l2", 0.1, 10000, -1},
    Knob{"features", "min_level_rows", 5, 2000, -1, true},
    Knob{"features", "rows_per_number", 10, 2000, -1, true},
    Knob{"training", "rate", 0.0003, 0.01, 0},
    Knob{"training", "weight_decay", 0.03, 5, -1},
    Knob{"training", "batch_size", 64, 1024, 0, true},
    Knob{"network", "dropout_rate", 0.02, 0.5, -1},
    Knob{"network", "embedding_width", 2, 16, 1, true},
};

inline void edit_settings(EditList& list) {
  const Json& program = list.program;
  const auto has = [&](const char* section, const char* name) {
    return program.contains(section) && program[section].value(name, Json()).is_number();
  };
  for (const Knob& knob : kKnobs) {
    const std::string_view name = knob.name;
    if (!has(knob.section, knob.name) ||
        (name == "leaves" && program["boost"]["shape"] != "leaf-wise") ||
        (name == "min_level_rows" && list.data.categories.empty()) ||
        (name == "rows_per_number" && list.data.numbers.size() <= 32))
      continue;
    const double now = std::max(program[knob.section][knob.name].get<double>(), knob.lowest);
    for (const int direction : {-1, 1}) {
      const double step = direction * (0.15 + 0.3 * list.random.uniform());
      const double value =
          std::clamp(now * std::pow(knob.highest / knob.lowest, step), knob.lowest, knob.highest);
      list.set(knob.section, knob.name,
               knob.is_whole ? Json(std::lround(value)) : Json(rounded(value)),
               0.6 * std::pow(list.room(), direction * knob.capacity));
    }
  }
  if (list.diagnostics.budget_used > 0.9) {
    for (const auto& [section, name] : {std::pair{"boost", "trees"}, {"training", "epochs"}}) {
      if (has(section, name)) list.set(section, name, 2 * program[section][name].get<int>(), 3);
    }
  }
}

inline void edit_loss(EditList& list) {
  const double for_losses = list.data.negative_share > 0.01 ? 1.5 : 0.3;
  if (list.program.contains("boost") && list.program["boost"]["loss"] != "logistic") {
    // A part that learns only sizes has no zeros.
    const bool has_zeros = list.program.value("label", "value") == "value";
    list.set("boost", "loss", list.one_of<Json>({"tweedie", has_zeros ? "ziln" : "tweedie"}));
    list.set("boost", "loss", list.one_of<Json>({"squared", "awmse"}), for_losses);
    if (list.program["boost"]["loss"] == "tweedie")
      list.set("boost", "power", rounded(1.1 + 0.8 * list.random.uniform()));
  }
  if (!list.defines("loss")) return;
  const auto add = [&](const std::string& term, double appeal) {
    const std::string text = message(rounded(std::pow(10, list.random.uniform() - 1)), " * ", term);
    list.offer("add the loss " + text,
               {{"network", {{"loss", list.definition("loss") + " + " + text}}}}, appeal);
  };
  add(list.one_of<std::string>({"pearson_loss(ltv, y)",
                                "log_cosh(ltv / label_deviation, y / label_deviation)",
                                "huber(ltv, y, label_size) / square(label_size)"}),
      0.8);
  add("awmse(ltv, y) / square(label_deviation)", for_losses / 2);
  for (const auto& [name, value] : list.program["network"].items()) {
    if (name.ends_with("_weight") && value.is_number())
      list.set("network", name, rounded(value.get<double>() * list.one_of<double>({0.3, 3})), 0.6);
  }
}

inline void edit_output(EditList& list) {
  const Json& calibration = list.program["calibration"];
  const auto [low, middle, top] = list.diagnostics.bucket_bias;
  list.set("calibration", "match_total", true, std::abs(low + middle + top) > 0.05 ? 6 : 1);
  if (list.data.has_exposure) return;
  list.set("calibration", "line", !calibration["line"], std::abs(top - low) > 0.1 ? 1.5 : 0.3);
  if (list.defines("low_quantile") && list.defines("negative_probability"))
    list.set("calibration", "policy", !calibration["policy"], 0.5);
  if (list.diagnostics.false_positives > 0.4 || calibration["most_false_positives"] < 1)
    list.set("calibration", "most_false_positives",
             calibration["most_false_positives"] < 1 ? 1.0 : 0.4);
}

/// Those of its parts too.
inline std::vector<Edit> edits_of(const Profile& data, const Json& program,
                                  const Diagnostics& diagnostics, Random& random) {
  EditList list{data, program, diagnostics, random};
  const Json& parts = program["parts"];
  // A formula over parts has nothing of its own to train.
  if (!program::is_network(program) || list.defines("loss")) {
    for (const auto rule : {edit_features, edit_architecture, edit_settings, edit_loss}) rule(list);
  }
  if (!program.contains("label")) edit_output(list);
  for (const auto& [name, part] : parts.items()) {
    if (data.negative_share == 0 && (part["label"] == "loss" || part["label"] == "is_negative"))
      continue;
    for (Edit& edit : edits_of(data, part, diagnostics, random)) {
      Json edited = program;
      edited["parts"][name] = std::move(edit.program);
      list.edits.push_back({message("in ", name, ", ", edit.description), std::move(edited),
                            edit.appeal / static_cast<double>(parts.size())});
    }
  }
  return std::move(list.edits);
}

}  // namespace baleen::search

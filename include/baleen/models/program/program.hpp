#pragma once

// A program is a JSON value that describes a whole pipeline: features, a network or another
// learner, training and calibration. This file finds one, fills in what it leaves out, and checks
// its settings.

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "baleen/models/network_contract.hpp"
#include "baleen/models/program/pipeline.hpp"
#include "baleen/models/program/presets.hpp"

namespace baleen::program {

inline constexpr std::size_t kLongestFile = 1 << 16;

inline Json preset(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Preset& each : presets()) {
    names.push_back(each.name);
    if (each.name != name) continue;
    Json program = Json::parse(each.program);
    program["name"] = each.name;
    return program;
  }
  fail("there is no model '", name, "'; choose a .json program or one of: ", listed(names));
}

namespace detail {

inline void check_setting(const std::string& name, const Json& value, const Json& usual,
                          bool may_be_zero) {
  if (usual.is_number_integer()) {
    require(value.is_number_integer() && value >= (may_be_zero ? 0 : 1) && value <= 1'000'000'000,
            "the setting '", name, "' must be a ", may_be_zero ? "" : "positive ",
            "whole number, not ", value);
  }
  require(value.is_number() ? usual.is_number() : value.type() == usual.type(), "the setting '",
          name, "' must be a ", usual.type_name(), ", not ", value);
}

inline Json defaults_for(const Json& program) {
  const std::string section = learner_section(program);
  Json defaults = Json::parse(kDefaults);
  defaults.merge_patch(Json::parse(section.empty() ? kNetworkDefaults : kLearnerDefaults));
  if (section.empty()) return defaults;
  std::visit([&](const auto& options) { defaults[section] = options; }, kLearners.at(section));
  return defaults;
}

/// Every section but the network and the parts has exactly the settings of the defaults.
inline void check(const Json& program) {
  const Json defaults = defaults_for(program);
  for (const auto& [section, settings] : program.items()) {
    if (section == "name") continue;
    std::vector<std::string> sections;
    for (const auto& each : defaults.items()) sections.push_back(each.key());
    require(defaults.contains(section) && settings.is_object(), "this program has no section '",
            section, "'; it has the objects ", listed(sections));
    if (section == "network" || section == "parts") continue;
    for (const auto& [name, value] : settings.items()) {
      require(defaults[section].contains(name), "a program's ", section, " has no setting '", name,
              "'");
      check_setting(name, value, defaults[section][name],
                    kLearners.contains(section) || defaults[section][name] == 0);
    }
  }
  for (const auto& [section, settings] : defaults.items()) {
    require(program.contains(section) &&
                (settings.empty() || program[section].size() == settings.size()),
            "a program cannot remove settings from its ", section);
  }
  const double most_false = program["calibration"]["most_false_positives"];
  require(most_false >= 0 && most_false <= 1, "most_false_positives must be from 0 to 1, not ",
          most_false);
  program["features"]["target_encoding"].get<Need>();
  for (const auto& [name, text] : program["features"]["formulas"].items())
    require(text.is_string(), "the formula '", name, "' must be a text, not ", text);
  require(program["features"]["keep_columns"] || derives_features(program),
          "keep_columns=false needs parts or derived features");
  if (is_network(program)) return (void)program["features"]["only_as_sequence"].get<SequenceKind>();
  learner_options(program);
  smote_options(program);
}

/// A new definition that nothing mentions is a misspelt one.
inline void refuse_unread(const Json& program, const Json& base) {
  if (!program.contains("network") || !program["network"].is_object()) return;
  std::string text = listed(kNetworkOutputs) + " loss ";
  for (const Json& definition : program["network"]) text += definition.dump();
  std::ranges::replace_if(text, [](char c) { return !kNameLetters.contains(c); }, ' ');
  for (const auto& [name, definition] : program["network"].items()) {
    require((base.contains("network") && base["network"].contains(name)) ||
                (' ' + text + ' ').contains(' ' + name + ' '),
            "the program defines '", name, "', which nothing reads");
  }
}

inline std::size_t count_parts(const Json& program) {
  std::size_t count = 0;
  for (const Json& part : program["parts"]) count += 1 + count_parts(part);
  return count;
}

}  // namespace detail

/// `program` over its base, and that over the defaults. A null removes a definition.
inline Json completed(Json program, int depth = 0) {
  require(program.is_object(), "a program must be a JSON object");
  require_shallow(program, "the program");
  const Json base = program.value("base", Json());
  require(base.is_null() || base.is_string(), "a program's base must be the name of a model");
  program.erase("base");
  Json result = base.is_null() ? detail::defaults_for(program)
                               : completed(preset(base.get<std::string>()), depth);
  if (!base.is_null()) detail::refuse_unread(program, result);
  result["name"] = "custom";
  result.merge_patch(program);
  detail::check(result);
  require(result["parts"].empty() || depth < kDeepestParts, "parts can be nested only ",
          kDeepestParts, " deep");
  require(result["parts"].size() <= kMostParts, "a program has at most ", kMostParts, " parts");
  for (const auto& [name, part] : result["parts"].items()) {
    require(!name.empty() && name[0] > '9' &&
                name.find_first_not_of(kNameLetters) == std::string::npos && part.is_object(),
            "the part '", name,
            "' must be a program, with a name of lower-case letters, digits and _");
    const PartRole role = role_of(part);
    part = completed(without_role(part), depth + 1);
    require(!learns_horizons(part), "a part cannot learn several horizons");
    part.update({{"label", role.label},
                 {"gives_embedding", role.gives_embedding},
                 {"enough_rows", role.enough_rows}});
  }
  require(detail::count_parts(result) <= kMostParts, "a program has at most ", kMostParts,
          " parts");
  return result;
}

/// A preset, or the program in a .json file.
inline Json find(const std::string& name) {
  if (!name.ends_with(".json")) return completed(preset(name));
  std::ifstream file(name, std::ios::binary);
  require(file.is_open(), "cannot open the program '", name, "'");
  std::string text(kLongestFile + 1, '\0');
  text.resize(file.read(text.data(), static_cast<std::streamsize>(text.size())).gcount());
  require(text.size() <= kLongestFile, "the program '", name, "' is longer than ", kLongestFile,
          " bytes");
  return completed(parse_json(text, "the program '" + name + "'"));
}

inline std::vector<std::string> setting_names(const Json& program) {
  std::vector<std::string> names;
  for (const auto& [title, section] : program.items()) {
    if (!section.is_object()) continue;
    for (const auto& [name, value] : section.items()) {
      if (title != "parts") names.push_back(name);
      if (title != "parts") continue;
      for (const std::string& inner : setting_names(value))
        names.push_back(message(name, '.', inner));
    }
  }
  return names;
}

inline bool has_setting(const Json& program, const std::string& assignment) {
  return std::ranges::contains(setting_names(program), assignment.substr(0, assignment.find('=')));
}

/// Applies "name=value" to whichever section has that name. A list of columns may be written a,b.
/// "part.name=value" goes to a part.
inline void set(Json& program, const std::string& assignment) {
  const std::size_t equals = assignment.find('=');
  require(equals != std::string::npos, "a setting is written name=value, not '", assignment, "'");
  const std::string name = assignment.substr(0, equals);
  const std::string text = assignment.substr(equals + 1);
  if (const std::size_t dot = name.find('.');
      dot != std::string::npos && program["parts"].contains(name.substr(0, dot)))
    return set(program["parts"][name.substr(0, dot)], assignment.substr(dot + 1));
  for (const auto& [title, section] : program.items()) {
    if (title == "parts" || !section.is_object() || !section.contains(name)) continue;
    Json value = Json::accept(text) ? parse_json(text, name) : Json(text);
    if (!is_network(program) && section[name].is_array() && !value.is_array()) {
      value = Json::array();
      std::istringstream columns(text);
      for (std::string column; std::getline(columns, column, ',');) value.push_back(column);
    }
    section[name] = value;
    return detail::check(without_role(program));
  }
  fail("the model has no setting '", name, "'; it has: ", listed(setting_names(program)));
}

}  // namespace baleen::program

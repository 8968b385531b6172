#pragma once

// Recorded graphs in a model file. A file holds the graph itself and not the code that made it, so
// it scores the same whatever becomes of that code. Loading goes through the checked constructors.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "baleen/models/file/archive.hpp"
#include "baleen/tensor/graph.hpp"

namespace baleen {

using NamedTensors = std::map<std::string, Tensor>;

namespace detail {

/// Kinds are stored by these names. Outer products and scatters occur only in gradients.
inline constexpr std::array<std::pair<Kind, std::string_view>, 13> kKindNames{
    {{Kind::kConstant, "constant"},
     {Kind::kParameter, "parameter"},
     {Kind::kInput, "input"},
     {Kind::kNoise, "noise"},
     {Kind::kTraining, "training"},
     {Kind::kRowShare, "row_share"},
     {Kind::kStopGradient, "stop_gradient"},
     {Kind::kMap, "map"},
     {Kind::kRemap, "remap"},
     {Kind::kMatmul, "matmul"},
     {Kind::kSpread, "spread"},
     {Kind::kBatchSum, "batch_sum"},
     {Kind::kGather, "gather"}}};

inline constexpr std::size_t kIntegersInRun = 6;

/// A few bytes can describe a huge tensor. So what a stored graph computes is held in proportion to
/// what it stores.
class Allowance {
 public:
  void spend_on(const Node& node) {
    left_ += kForEachNumber * static_cast<std::int64_t>(node.values.size() +
                                                        kIntegersInRun * (node.runs.size() + 1));
    left_ -= node.shape.size();
    for (const Run& run : node.runs) left_ -= run.count;
    require(left_ >= 0, "its graph computes more than ", kFree, " values and ", kForEachNumber,
            " for each number that it stores");
  }

 private:
  static constexpr std::int64_t kFree = 1 << 22, kForEachNumber = 256;
  std::int64_t left_ = kFree;
};

inline Json write_node(const Node& node, const std::string& array, Archive& archive) {
  const auto* kind =
      std::ranges::find(kKindNames, node.kind, [](const auto& each) { return each.first; });
  require(kind != kKindNames.end(), "a graph that holds gradients cannot be saved");
  Json entry{{"kind", kind->second}, {"shape", node.shape.lengths()}};
  if (node.kind == Kind::kInput) entry.update({{"name", node.name}, {"ids", node.holds_ids}});
  if (node.kind == Kind::kMap) entry["primitive"] = math::Primitives::kNames[node.primitive];
  if (node.kind == Kind::kMatmul) entry["transposed"] = node.transposed;
  if (!node.values.empty()) archive.put<float>(array, node.values);
  if (node.kind == Kind::kRemap) {
    std::vector<std::int32_t> runs;
    for (const Run& run : node.runs) {
      runs.insert(runs.end(), {run.input, run.from, run.to, run.count, run.from_step, run.to_step});
    }
    archive.put<std::int32_t>(array, runs);
  }
  return entry;
}

inline Runs read_runs(const Ids& numbers) {
  Runs runs;
  for (std::size_t at = 0; at + kIntegersInRun <= numbers.size(); at += kIntegersInRun) {
    const std::int32_t* n = &numbers[at];
    runs.push_back({n[0], n[1], n[2], n[3], n[4], n[5]});
  }
  return runs;
}

inline Tensor read_node(const Json& entry, const Tensors& inputs, const std::string& array,
                        const Archive& archive) {
  const auto name = entry.at("kind").get<std::string>();
  const auto* kind =
      std::ranges::find(kKindNames, name, [](const auto& each) { return each.second; });
  require(kind != kKindNames.end(), "it uses the unknown operator '", name, "'");
  const Shape shape(entry.at("shape").get<std::vector<int>>());
  const auto input = [&](std::size_t index) {
    require(index < inputs.size(), "a '", name, "' node lacks an input");
    return inputs[index];
  };
  switch (kind->first) {
    case Kind::kInput: return graph::input(entry.at("name"), shape.size(), entry.at("ids"));
    case Kind::kNoise: return graph::noise(shape);
    case Kind::kTraining: return graph::training();
    case Kind::kRowShare: return graph::row_share();
    case Kind::kStopGradient: return graph::stop_gradient(input(0));
    case Kind::kRemap:
      return graph::remap(shape, inputs, read_runs(archive.get<std::int32_t>(array)));
    case Kind::kMatmul: return graph::matmul(input(0), input(1), entry.at("transposed"));
    case Kind::kSpread: return graph::spread(input(0));
    case Kind::kBatchSum: return graph::batch_sum(input(0));
    case Kind::kGather: return graph::gather(inputs);
    case Kind::kMap: {
      const auto& names = math::Primitives::kNames;
      const auto* primitive = std::ranges::find(names, entry.at("primitive").get<std::string>());
      require(primitive != names.end(), "it uses the unknown operator ", entry.at("primitive"));
      return graph::map(static_cast<int>(primitive - names.begin()), inputs);
    }
    default: return graph::stored(kind->first, shape, archive.get<float>(array));
  }
}

}  // namespace detail

/// Stores the graphs of `networks`, which may share nodes.
inline void write_networks(const std::vector<NamedTensors>& networks, Archive& archive) {
  Tensors outputs;
  for (const NamedTensors& network : networks) {
    for (const auto& output : network) outputs.push_back(output.second);
  }
  Json nodes = Json::array();
  std::unordered_map<const Node*, std::size_t> number_of;
  detail::Allowance allowance;
  for (const Tensor& tensor : graph::in_order(outputs)) {
    allowance.spend_on(*tensor.node());
    Json entry = detail::write_node(*tensor.node(), message("node", nodes.size()), archive);
    for (const Tensor& input : tensor.node()->inputs)
      entry["inputs"].push_back(number_of.at(input.node()));
    number_of[tensor.node()] = nodes.size();
    nodes.push_back(std::move(entry));
  }
  archive.description["nodes"] = std::move(nodes);
  for (const NamedTensors& network : networks) {
    Json numbers = Json::object();
    for (const auto& [name, output] : network) numbers[name] = number_of.at(output.node());
    archive.description["networks"].push_back(std::move(numbers));
  }
}

inline std::vector<NamedTensors> read_networks(const Archive& archive) {
  Tensors nodes;
  const auto node_at = [&](const Json& number) {
    require(number.get<std::size_t>() < nodes.size(), "a node refers to a later one");
    return nodes[number.get<std::size_t>()];
  };
  detail::Allowance allowance;
  for (const Json& entry : archive.description.at("nodes")) {
    Tensors inputs;
    for (const Json& number : entry.value("inputs", Json::array()))
      inputs.push_back(node_at(number));
    nodes.push_back(detail::read_node(entry, inputs, message("node", nodes.size()), archive));
    allowance.spend_on(*nodes.back().node());
  }
  std::vector<NamedTensors> networks;
  for (const Json& numbers : archive.description.at("networks")) {
    networks.emplace_back();
    for (const auto& [name, number] : numbers.items()) networks.back()[name] = node_at(number);
  }
  require(!networks.empty() && networks.size() <= 100, "it must hold 1 to 100 networks, not ",
          networks.size());
  return networks;
}

/// Saves tensors of your own with their graph and weights.
inline void save_network(const std::filesystem::path& path, const NamedTensors& outputs) {
  Archive archive;
  write_networks({outputs}, archive);
  archive.save(path);
}

/// The saved tensors, ready to evaluate or to train further.
inline NamedTensors load_network(const std::filesystem::path& path) {
  return Archive::load(path, [](const Archive& archive) { return read_networks(archive)[0]; });
}

}  // namespace baleen

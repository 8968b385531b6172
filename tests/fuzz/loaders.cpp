// libFuzzer on the loader that BALEEN_FUZZ names: model, program or journal. Each must refuse its
// input with an Error, or give something that is safe to use. tools/fuzz.sh runs it.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <sstream>
#include <string>

#include "baleen/models/model.hpp"
#include "baleen/models/program/definitions.hpp"
#include "baleen/search/journal.hpp"
#include "baleen/search/standings.hpp"
#include "baleen/serving.hpp"
#include "support/files.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

namespace baleen::test {
namespace {

const ScratchFolder kFolder;
const std::filesystem::path kPath = kFolder / "input.json";
const std::string kLoader =
    std::getenv("BALEEN_FUZZ") == nullptr ? "model" : std::getenv("BALEEN_FUZZ");

void use_model(std::string bytes) {
  // Or hardly any input would get past the checksum.
  if (bytes.size() > 8) bytes.resize(bytes.size() - 8), bytes += to_bytes(checksum(bytes));
  write_bytes(kPath, bytes);
  const Model model = Model::load(kPath);
  const Binding binding = Binding::of(model);
  Table table;
  for (const std::string& name : binding.numbers) table.add_numbers(name, {1, kMissing});
  for (const std::string& name : binding.texts) table.add_categories(name, {"US", ""});
  LiveModel live(model);
  Scorer(live, binding)(std::vector(binding.numbers.size(), 1.0),
                        std::vector<std::string_view>(binding.texts.size(), "US"));
  model.predict(table, {.threads = 1});
  if (model.trees() != nullptr) model.contributions(table, 0, 1);
}

void use_program(const std::string& bytes) {
  write_bytes(kPath, bytes);
  const Json found = program::find(kPath);
  if (!program::is_network(found)) return;
  const Sequence steps(reshape(graph::input("days", 14, false), {kBatch, 7, 2}));
  const std::array labels{1.0, 2.0, 5.0};
  const WeightLimit limit(1e6);
  program::Definitions(found["network"], {.numbers = graph::input("numbers", 3, false),
                                          .categories = graph::input("categories", 2, true),
                                          .id_counts = {3, 4},
                                          .y = graph::input("y", 1, false),
                                          .labels = {10, 3, 0, 8, 0, 0, 5, 1, 0.5, 5, 1},
                                          .nonzero_labels = labels,
                                          .days = steps,
                                          .purchases = steps})
      .outputs();
}

void use_journal(const std::string& bytes) {
  write_bytes(kPath, "{\"baleen_journal\":1,\"data\":\"\"}\n" + bytes);
  const search::Standings standings(search::Journal(kPath, "").trials(), {});
}

/// Removes some value, or puts an awkward one or another of the document's in its place.
void change(Json& document, Random& random) {
  std::vector<std::pair<Json*, Json*>> places{{nullptr, &document}};
  for (std::size_t i = 0; i < places.size(); ++i) {
    Json* holder = places[i].second;
    if (!holder->is_structured()) continue;
    for (Json& part : *holder) places.emplace_back(holder, &part);
  }
  const auto [parent, value] = places[random.below(places.size())];
  const Json awkward = Json::parse(
      R"([0, -1, 1, 2, 255, 1000000, 2147483647, 1e300, -1e300, 0.5, "", [], {}, null, true])");
  const std::size_t kind = random.below(6);
  if (kind == 0 && parent != nullptr) {
    parent->erase(
        std::ranges::find_if(*parent, [own = value](const Json& each) { return &each == own; }));
  } else if (kind == 1 && value->is_number_integer()) {
    *value = value->get<std::uint32_t>() + (random.below(2) == 0 ? 1L : -1L);
  } else {
    *value = Json(kind == 2 ? *places[random.below(places.size())].second
                            : awkward[random.below(awkward.size())]);
  }
}

std::string changed(const std::string& bytes, Random random) {
  if (kLoader == "model") {
    write_bytes(kPath, bytes);
    Archive archive = Archive::load(kPath, [](const Archive& loaded) { return loaded; });
    change(archive.description, random);
    archive.save(kPath);
    return read_bytes(kPath);
  }
  Json lines = Json::array();
  std::istringstream text(bytes);
  for (std::string line; std::getline(text, line, kLoader == "journal" ? '\n' : '\0');)
    lines.push_back(parse_json(line, "", 20));
  change(lines, random);
  std::string result;
  for (const Json& line : lines) result += search::text_of(line) + '\n';
  return result;
}

}  // namespace
}  // namespace baleen::test

// NOLINTBEGIN(readability-identifier-naming)
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t most, unsigned seed) {
  try {
    if (seed % 3 != 0)
      return baleen::test::changed({data, data + size}, baleen::Random(seed))
          .copy(reinterpret_cast<char*>(data), most);
  } catch (const baleen::Error&) {
    return LLVMFuzzerMutate(data, size, most);
  }
  return LLVMFuzzerMutate(data, size, most);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  using namespace baleen::test;
  const std::string bytes(data, data + size);
  kLoader == "model"     ? use_model(bytes)
  : kLoader == "program" ? use_program(bytes)
                         : use_journal(bytes);
  return 0;
} catch (const baleen::Error&) {
  return 0;
}
// NOLINTEND(readability-identifier-naming)

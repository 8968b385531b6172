#include <clocale>

#include "baleen/data/synthetic_game.hpp"
#include "baleen/models/train.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/operator_cases.hpp"

namespace baleen::test {
namespace {

class ModelFile : public testing::Test {
 protected:
  ModelFile() { model.save(path); }

  /// Changes the description and saves it again with a valid checksum.
  void tamper(const std::function<void(Json&)>& change) const {
    model.save(path);
    Archive archive = Archive::load(path, [](const Archive& loaded) { return loaded; });
    change(archive.description);
    archive.save(path);
  }

  ScratchFolder folder;
  std::filesystem::path path = folder / "model";
  Table users = synthetic_game(300, 1);
  Model model = train(users, {.target = "ltv",
                              .ignore = {"campaign", "country", "minutes", "sessions"},
                              .program = {{"network",
                                           {{"ltv", "exp(head(concat(embed(2), numbers), []))"},
                                            {"loss", "square(ltv - y)"}}}},
                              .settings = {"folds=2", "epochs=2"}});
};

TEST_F(ModelFile, ACutAtAnyByteIsRefused) {  // T21
  for (std::size_t size = std::filesystem::file_size(path); size-- > 0;) {
    std::filesystem::resize_file(path, size);
    ASSERT_THROW(Model::load(path), Error) << size;
    if (size == 100) {
      EXPECT_ERROR(Model::load(path), "cut short");
    }
  }
}

TEST_F(ModelFile, AFlipOfAnyByteIsRefused) {  // T21
  const std::string bytes = read_bytes(path);
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    std::string damaged = bytes;
    damaged[at] = static_cast<char>(damaged[at] ^ (1 << at % 8));
    write_bytes(path, damaged);
    ASSERT_THROW(Model::load(path), Error) << at;
  }
}

TEST_F(ModelFile, ALaterVersionAndOtherFilesAreNamed) {  // T21
  std::string bytes = read_bytes(path);
  bytes[bytes.find(R"("version":"1")") + 11] = '2';
  write_bytes(path, bytes);
  EXPECT_ERROR(Model::load(path), "format version 2, and this Baleen reads version 1");
  write_bytes(path, "user,ltv\n1,0\n2,5\n3,0\n");
  EXPECT_ERROR(Model::load(path), "not a Baleen model file");
  EXPECT_ERROR(Model::load(folder / "none"), "No such file");
}

TEST_F(ModelFile, ScoresAndBytesAreTheSameUnderAGermanLocale) {  // T21
  const std::string bytes = read_bytes(path);
  if (std::setlocale(LC_ALL, "de_DE.UTF-8") == nullptr)
    GTEST_SKIP() << "de_DE.UTF-8 is not installed";
  std::locale::global(std::locale("de_DE.UTF-8"));
  const Model loaded = Model::load(path);
  loaded.save(folder / "again");
  const std::vector<double> scores = loaded.predict(users).ltv;
  std::locale::global(std::locale::classic());
  EXPECT_EQ(scores, model.predict(users).ltv);
  EXPECT_TRUE(read_bytes(folder / "again") == bytes);
}

TEST_F(ModelFile, AValidChecksumDoesNotExcuseAnImpossibleModel) {
  const auto first = [](Json& stored, const char* kind) -> Json& {
    return *std::find_if(stored["nodes"].begin(), stored["nodes"].end(),
                         [&](Json& node) { return node["kind"] == kind; });
  };
  tamper([&](Json& stored) { first(stored, "parameter")["shape"] = {2000000000}; });
  EXPECT_ERROR(Model::load(path), "needs 2000000000 values");
  tamper([&](Json& stored) { first(stored, "matmul")["inputs"][0] = 9999; });
  EXPECT_ERROR(Model::load(path), "refers to a later one");
  tamper([&](Json& stored) { first(stored, "map")["primitive"] = "system"; });
  EXPECT_ERROR(Model::load(path), "unknown operator");
  tamper([](Json& stored) { stored["encoder"]["scales"][0]["deviation"] = 0; });
  EXPECT_ERROR(Model::load(path), "impossible");
  tamper([](Json& stored) {
    stored["nodes"].insert(stored["nodes"].end(), 100,
                           {{"kind", "noise"}, {"shape", {-1, 1000000}}});
  });
  EXPECT_ERROR(Model::load(path), "its graph computes more than");
  tamper([](Json& stored) { stored.erase("labels"); });
  EXPECT_ERROR(Model::load(path), "it is damaged");
}

TEST(NetworkFile, EveryOperatorSurvivesSavingAndCanBeTrainedFurther) {
  const ScratchFolder folder;
  const Dataset data = sample_data(9);
  NamedTensors outputs{{"dropout", mean(dropout(Operands(Batch(data)).a, 0.5))}};
  for (const OperatorCase& each : operator_cases()) outputs[each.name] = each.loss(data);
  save_network(folder / "net", outputs);
  const NamedTensors loaded = load_network(folder / "net");
  for (const auto& [name, output] : outputs) {
    EXPECT_EQ(evaluate(loaded.at(name), data), evaluate(output, data)) << name;
  }
  const FitReport report = fit([&](const Batch&) { return loaded.at("squared_error"); }, data);
  EXPECT_LT(report.history.back().loss, report.history.front().loss);
  EXPECT_ERROR(Model::load(folder / "net"), "bare network");
}

}  // namespace
}  // namespace baleen::test

#include "baleen/search/journal.hpp"

#include "support/errors.hpp"
#include "support/files.hpp"

namespace baleen::search {
namespace {

class Journals : public testing::Test {
 protected:
  Journals() {
    Journal journal(path, "data");
    journal.add_round({{.edit = "ridge \xff", .program = program::find("ridge")}});
    journal.add_outcome(0, {.status = Status::kScored, .measures = {.gini = 0.1 + 0.2}});
    journal.set_tokens(70);
  }

  test::ScratchFolder folder;
  std::filesystem::path path = folder / "journal";
};

TEST_F(Journals, ReadBackExactlyAndDropALineThatWasCut) {
  const std::string whole = test::read_bytes(path);
  test::write_bytes(path, whole + R"({"winn)");
  Journal journal(path, "data");
  EXPECT_EQ(journal.trials().at(0).outcome.measures.gini, 0.1 + 0.2);
  EXPECT_EQ(journal.tokens(), 70);
  EXPECT_FALSE(journal.winner());
  journal.set_winner(0);
  EXPECT_EQ(test::read_bytes(path), whole + "{\"winner\":0}\n");
  EXPECT_ERROR(Journal(path, "data"), "in use by another search");
}

TEST_F(Journals, AStoredOneOfFormat1Opens) {
  const std::string bytes = test::read_bytes(test::kStored / "search.jsonl");
  test::write_bytes(path, bytes);
  const Journal journal(path, Json::parse(bytes.substr(0, bytes.find('\n')))["data"]);
  EXPECT_EQ(journal.trials().at(0).edit, "ridge");
  EXPECT_GE(journal.trials().size(), 6);
  EXPECT_TRUE(journal.trials().at(journal.winner().value()).is_scored());
}

TEST_F(Journals, RefuseOtherFilesAndLeaveThemAlone) {
  const std::string whole = test::read_bytes(path);
  EXPECT_ERROR(Journal(path, "other"), "other rows");
  const std::pair<std::string, const char*> cases[]{
      {"user,ltv\n1,2", "not a journal"},
      {"no line end", "not a journal"},
      {"{\"baleen_journal\":2}\n", "format 2"},
      {whole + "{\"winner\":1}\n", "winner has no score"},
      {whole + "{\"trial\":0}\n", "has no trial"},
      {whole + "[}\n", "damaged"},
      {whole + std::string(100000, '[') + std::string(100000, ']') + '\n', "nested"},
      {whole + Json{{"round", Trials{{.stage = Stage::kTree, .parents = {1}}}}}.dump() + '\n',
       "impossible origin"}};
  for (const auto& each : cases) {
    test::write_bytes(path, each.first);
    EXPECT_ERROR(Journal(path, "data"), each.second);
    EXPECT_EQ(test::read_bytes(path), each.first);
  }
}

}  // namespace
}  // namespace baleen::search

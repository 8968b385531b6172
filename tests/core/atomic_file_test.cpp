#include "baleen/core/atomic_file.hpp"

#include "support/errors.hpp"
#include "support/files.hpp"

namespace baleen::test {
namespace {

namespace fs = std::filesystem;

void write_new(const fs::path& path) { std::ofstream(path) << "new"; }

TEST(AtomicFile, AFailedWriteLeavesTheOldFileAndNothingElse) {
  const ScratchFolder folder;
  write_bytes(folder / "out", "old");
  const auto write_then_fail = [](const fs::path& path) {
    write_new(path);
    fail("disk full");
  };
  EXPECT_ERROR(write_atomically(folder / "out", write_then_fail), "disk full");
  EXPECT_EQ(read_bytes(folder / "out"), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder / ""), {}), 1);
}

TEST(AtomicFile, WritesThroughALinkAndKeepsAPrivateFilePrivate) {
  const ScratchFolder folder;
  write_bytes(folder / "out", "old");
  const fs::perms owner_only = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(folder / "out", owner_only);
  fs::create_symlink("out", folder / "link");
  write_atomically(folder / "link", write_new);
  EXPECT_EQ(read_bytes(folder / "out"), "new");
  EXPECT_EQ(fs::status(folder / "out").permissions(), owner_only);
}

TEST(AtomicFile, NamesAMissingFolder) {
  const ScratchFolder folder;
  EXPECT_ERROR(write_atomically(folder / "no/out", write_new), "No such file or directory");
  EXPECT_ERROR(write_atomically(folder / "", write_new), "it is a folder");
}

}  // namespace
}  // namespace baleen::test

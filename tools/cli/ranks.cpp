#include "ranks.hpp"

#include <cstdlib>

#ifdef BALEEN_WITH_MPI
#include "baleen/mpi.hpp"
#endif

namespace baleen::cli {

void run_as_rank(const Command& command, Arguments arguments, [[maybe_unused]] Ranks ranks) {
  // Starting MPI takes a third of a second, so it is only done where there are others.
  const char* size = std::getenv("OMPI_COMM_WORLD_SIZE");
  if (size == nullptr || std::string_view(size) == "1") return command(arguments);
#ifdef BALEEN_WITH_MPI
  const MpiCluster cluster;
  try {
    require(cluster.all(cluster.of_first(arguments.words) == arguments.words),
            "under mpirun every rank must be given the same arguments");
    const int threads = cluster.threads();
    if (ranks == Ranks::kAll) {
      arguments.cluster = &cluster;
      arguments.quiet |= cluster.rank() > 0;
      if (arguments.threads == 0) arguments.threads = threads;
    }
    if (ranks == Ranks::kAll || cluster.rank() == 0) command(arguments);
  } catch (const Error& error) {
    fail("rank ", cluster.rank(), ": ", error.what());
  }
#else
  fail("this baleen was built without MPI; build it where Open MPI is installed");
#endif
}

}  // namespace baleen::cli

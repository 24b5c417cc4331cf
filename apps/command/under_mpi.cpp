#include "command/under_mpi.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "files/output.hpp"

namespace command {
namespace {

/// Null unless the mpirun of Open MPI or of MPICH started this process, or a batch system by the same means.
const char* launched_rank() {
  const char* const by_pmix = std::getenv("PMIX_RANK");
  return by_pmix != nullptr ? by_pmix : std::getenv("PMI_RANK");
}

bool is_other_rank() { return launched_rank() != nullptr && std::string_view(launched_rank()) != "0"; }

}  // namespace

bool silence_other_ranks() {
  if (!is_other_rank()) return false;
  const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere, stream);
  close(nowhere);
  return true;
}

void run_as_rank(std::string_view title, const std::function<void()>& command) {
  if (launched_rank() == nullptr) return command();
  if (title != "bench" && !title.starts_with("knn")) {
    if (is_other_rank()) return;
    fmt::print(stderr, "yoke: only knn and bench are shared between ranks, so rank 0 runs this alone.\n");
    return command();
  }
  void* library = dlopen(MPI_LIBRARY, RTLD_NOW | RTLD_GLOBAL);
  if (library == nullptr)
    throw std::runtime_error(fmt::format(
        "mpirun needs yoke::mpi, which cannot be loaded: {}.\nInstall the package yoke-mpi, or build with MPI.",
        dlerror()));
  reinterpret_cast<void (*)(const std::function<void()>&)>(dlsym(library, "yoke_mpi_run"))(command);
}

void write_once(const std::filesystem::path& path, std::string_view bytes) {
  if (yoke::this_rank() == 0) files::write(path, bytes);
}

}  // namespace command

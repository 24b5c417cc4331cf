#pragma once

// The command under mpirun. It loads yoke::mpi only there, so that it needs no MPI elsewhere.

#include <filesystem>
#include <functional>
#include <string_view>
#include <yoke/machine.hpp>

namespace command {

/// Only rank 0 prints. It gets the others' errors too. Returns whether this is another.
bool silence_other_ranks();

/// All ranks run `knn` and `bench` together, and rank 0 runs any other command alone.
void run_as_rank(std::string_view title, const std::function<void()>& command);

/// As files::write, on rank 0.
void write_once(const std::filesystem::path& path, std::string_view bytes);

}  // namespace command

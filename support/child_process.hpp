#pragma once

// Running a program without the user's noticing: it raises no SIGCHLD, wait() does not see it, and it has none of the
// process's open files.

#include <string>
#include <vector>

#include "function_ref.hpp"

namespace yoke::support {

/// The program writes its answer to this descriptor, and no more than a pipe holds. Its other output is dropped.
inline constexpr int answer_descriptor = 3;

struct child_outcome {
  std::string answer;
  int signal = 0;  ///< The one that ended the program, or 0.
};

/// `arguments` begins with the program's path. `is_overdue` is asked now and then, with the seconds so far, and kills
/// the program by saying so. Throws std::system_error if it cannot be started.
child_outcome run_child(std::vector<std::string> arguments, std::vector<std::string> variables,
                        function_ref<bool(double)> is_overdue);

}  // namespace yoke::support

#include "environment.hpp"

#include <unistd.h>

#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "process_hooks.hpp"

namespace yoke::support {
namespace {

struct shared_environment {
  std::shared_mutex mutex;
  std::vector<std::vector<char*>> copies;
  bool is_guarded = false;
};

/// Never destroyed, since `environ` may be one of the copies.
shared_environment& the_environment() {
  static auto* const only = [] {
    // The child of a fork has none of the threads that were reading.
    after_fork([] { std::construct_at(&the_environment().mutex); });
    return new shared_environment;
  }();
  return *only;
}

}  // namespace

environment_view::environment_view()
    : lock_(the_environment().mutex),
      entries_(the_environment().is_guarded ? the_environment().copies.back().data() : environ) {}

const char* variable(const char* name) {
  const std::string_view wanted = name;
  const environment_view all;
  for (char* const* entry = all.entries(); entry != nullptr && *entry != nullptr; ++entry) {
    const char* text = *entry;
    if (std::string_view(text).starts_with(wanted) && text[wanted.size()] == '=') return text + wanted.size() + 1;
  }
  return "";
}

environment_guard::environment_guard() {
  const std::lock_guard lock(the_environment().mutex);
  std::vector<char*>& copy = the_environment().copies.emplace_back();
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) copy.push_back(*entry);
  copy.push_back(nullptr);
  environ = copy.data();
  the_environment().is_guarded = true;
}

environment_guard::~environment_guard() {
  const std::lock_guard lock(the_environment().mutex);
  the_environment().is_guarded = false;
}

}  // namespace yoke::support

#pragma once

// YOKE_TRACE: a timeline in the Trace Event Format, which Perfetto opens. Events go to the file as they happen, and it
// is whole JSON after each.

#include <initializer_list>

#include "clock.hpp"
#include "launch/launch_request.hpp"

namespace yoke::runtime {

using trace_details = std::initializer_list<std::pair<const char*, std::int64_t>>;

/// Begins the file anew, unless it is the one in use. Throws usage_error if it cannot be written.
void open_timeline(std::string_view file);

bool timeline_is_open();

/// Adds a slice to the open file, on the named track, or on this thread's if the name is empty.
void add_to_timeline(std::string_view name, const std::string& track, support::clock::time_point began,
                     support::clock::time_point ended, trace_details details);

/// The kernel's name, or else its line.
std::string title_of(const launch_request& call);

/// Adds a chunk's slice.
inline void trace(const launch_request& call, const std::string& track, support::clock::time_point began,
                  support::clock::time_point ended, trace_details details) {
  add_to_timeline(track.empty() ? "host chunk" : title_of(call), track, began, ended, details);
}

}  // namespace yoke::runtime

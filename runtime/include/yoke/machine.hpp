#pragma once

#include <yoke/characteristics.hpp>
#include <yoke/platform.hpp>

namespace yoke {

/// Describes every device. The first call loads the drivers and probes each device's exactness, which takes
/// seconds the first time on a machine and is then kept on disk.
platform discover_platform();

/// The threads that the host runs a launch on.
unsigned host_threads();

/// This process's number, from 0, among the `rank_count()` that share launches while a yoke::mpi::session lives.
/// Otherwise they are 0 and 1.
int this_rank();
int rank_count();

/// The clock model, in MHz. An element is its clock.
double predict_performance(const processing_element& element, const characteristics& kernel);
/// The sum of the elements; an eighth of that if the kernel uses double precision and the unit lacks it; 0 if the
/// kernel uses atomics and the unit lacks them.
double predict_performance(const compute_unit& unit, const characteristics& kernel);
/// The sum of the units.
double predict_performance(const device_info& device, const characteristics& kernel);
/// The sum of the devices.
double predict_performance(const platform& machine, const characteristics& kernel);

}  // namespace yoke

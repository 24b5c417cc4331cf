yoke_layer(yoke_runtime
  algorithms/copy_if.cpp
  algorithms/fold_operator.cpp
  algorithms/fold_tiles.cpp
  algorithms/fold_tree.cpp
  algorithms/host_fold.cpp
  algorithms/host_scan.cpp
  algorithms/host_sort.cpp
  algorithms/item_function.cpp
  algorithms/item_walk.cpp
  algorithms/kept_kernel.cpp
  algorithms/reduce.cpp
  algorithms/scan.cpp
  algorithms/smallest.cpp
  algorithms/sort.cpp
  algorithms/steps.cpp
  algorithms/team_sorts.cpp
  algorithms/tile_kernel.cpp
  algorithms/users_operator.cpp
  api/batch_queue.cpp
  api/batch_run.cpp
  api/captured_buffers.cpp
  api/copy.cpp
  api/device_access.cpp
  api/element_grids.cpp
  api/foreign_launch.cpp
  api/fusion.cpp
  api/inspection.cpp
  api/launching.cpp
  api/machine.cpp
  api/open_batches.cpp
  api/parallel_for.cpp
  api/program_access.cpp
  api/storage.cpp
  api/users_lambda.cpp
  data/buffer_registry.cpp
  data/buffer_state.cpp
  data/buffer_whereabouts.cpp
  data/launch_buffers.cpp
  data/placer.cpp
  data/program_sharing.cpp
  execution/automatic.cpp
  execution/background_compile.cpp
  execution/chunk_queue.cpp
  execution/declared_parts.cpp
  execution/device_state.cpp
  execution/guarded_copies.cpp
  execution/disjoint_claims.cpp
  execution/dispatch.cpp
  execution/fitness.cpp
  execution/host_run.cpp
  execution/kept_plan.cpp
  execution/named_devices.cpp
  execution/participants.cpp
  execution/preparation.cpp
  execution/program_time.cpp
  execution/ready_launch.cpp
  execution/recent_launches.cpp
  execution/recovery.cpp
  execution/replay.cpp
  execution/round.cpp
  execution/round_division.cpp
  execution/sequence.cpp
  execution/share_account.cpp
  execution/share_out.cpp
  execution/tasks.cpp
  execution/bands.cpp
  execution/workers.cpp
  launch/device_choice.cpp
  launch/launch.cpp
  launch/profile.cpp
  launch/report.cpp
  launch/report_entries.cpp
  launch/settings.cpp
  launch/timeline.cpp
  planning/launch_plan.cpp
  planning/memory_plan.cpp
  planning/sequence_plan.cpp
  planning/survey.cpp
  planning/band_plan.cpp
  programs/checked_kernel.cpp
  programs/compiled_code.cpp
  programs/device_rating.cpp
  programs/kernel_state.cpp
  programs/kernel_usage.cpp
  programs/learned_rates.cpp
  programs/program.cpp
  programs/variant.cpp
  ranks/access.cpp
  ranks/card_dealing.cpp
  ranks/communicator.cpp
  ranks/division.cpp
  ranks/holdings.cpp
  ranks/input_sample.cpp
  ranks/membership.cpp
  ranks/merging.cpp
  ranks/shared_launch.cpp
)
target_link_libraries(yoke_runtime PUBLIC yoke_kernels yoke_devices yoke_scheduler PRIVATE nlohmann_json::nlohmann_json)

function(yoke_shared_library name)
  add_library(${name} SHARED ${ARGN})
  target_link_libraries(${name} PRIVATE yoke_runtime yoke_scheduler yoke_devices yoke_kernels yoke_support)
  add_dependencies(${name} yoke_probe)
  target_compile_features(${name} PUBLIC cxx_std_20)
  foreach(layer kernels devices runtime)
    target_include_directories(${name} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/${layer}/include>)
  endforeach()
  target_link_options(${name} PRIVATE LINKER:-Bsymbolic-functions LINKER:--build-id)
endfunction()

yoke_shared_library(yoke)
add_library(yoke::yoke ALIAS yoke)
yoke_public_library(yoke ${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map)

# The same with every symbol, for tests of the layers' insides.
yoke_shared_library(yoke_whole EXCLUDE_FROM_ALL)

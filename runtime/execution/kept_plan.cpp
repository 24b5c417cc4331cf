#include "execution/kept_plan.hpp"

#include "execution/device_state.hpp"
#include "execution/recovery.hpp"

namespace yoke::runtime {

std::optional<devices::chunk_record> kept_plan::run(const std::shared_ptr<devices::connection>& link,
                                                    const launch_buffers& buffers, launch& call, fetch_count& fetched,
                                                    runner work) {
  std::optional<devices::chunk_run> running;
  bool is_prepared = false;
  const auto undo = [&](const char* reason) {
    setback met{reason};
    if (is_prepared) undo_chunk(data, chunk, running ? &*running : nullptr, met);
    running.reset();
    data.close();
    return met;
  };
  try {
    data.open(link, buffers, false, fetched);
    is_prepared = true;
    data.prepare(chunk, fetched);
    const devices::chunk_record record = work(running);
    data.close();
    note_outcome(data.device, false);
    return record;
  } catch (const data_lost_error& loss) {
    undo(loss.what());
    throw;
  } catch (const device_error& failure) {
    setback met = undo(failure.what());
    recover(data, *link, failure, met, fetched);
    record_setback(call, data.device, met);
    if (!met.is_shortage) note_outcome(data.device, true);
    refuse_doubt(call, data.device, met);
    return std::nullopt;
  } catch (...) {
    undo("the launch ended with an error");
    throw;
  }
}

}  // namespace yoke::runtime

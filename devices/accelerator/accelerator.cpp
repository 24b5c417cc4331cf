#include "accelerator/accelerator.hpp"

#include <utility>

#include "accelerator/accelerator_code.hpp"
#include "accelerator/driver_set_up.hpp"
#include "accelerator/probe_process.hpp"

namespace yoke::devices {

std::unique_ptr<executable> accelerator::compile(const ir::function& kernel, const listing_sink& listings) {
  if (const std::string why = why_cramped(); !why.empty()) throw device_error(why);
  try {
    return std::make_unique<accelerator_code>(connect(), kernel, listings);
  } catch (const driver_error& failure) {
    if (means_unavailable(failure)) disconnect();
    throw;
  }
}

std::shared_ptr<connection> accelerator::connect() {
  const std::lock_guard lock(connecting_);
  if (connection_) return connection_;
  const driver_set_up guard;
  auto made = std::make_shared<connection>(description_);
  if (!has_connected_) figures_ = measure_link(*made);
  is_connected_ = has_connected_ = true;
  return connection_ = std::move(made);
}

void accelerator::disconnect() {
  const std::lock_guard lock(connecting_);
  is_connected_ = false;
  if (connection_) std::exchange(connection_, nullptr)->is_replaced = true;
}

const probe_result& accelerator::exactness() {
  const std::lock_guard lock(probing_);
  if (!exactness_) exactness_ = recall_probe(*this);
  if (!exactness_) exactness_ = run_probe(*this);
  return *exactness_;
}

bool accelerator::knows_exactness() {
  const std::unique_lock lock(probing_, std::try_to_lock);
  if (lock && !exactness_) exactness_ = recall_probe(*this);
  return lock && exactness_;
}

std::string accelerator::why_cramped() {
  const std::string_view shortage = can_be_probed_apart() ? room_.shortage() : "";
  if (shortage.empty() || is_probe_process()) return {};
  std::call_once(has_tried_without_files_,
                 [&] { needs_files_ = ask_probe_process(*this, probe_question::files).findings.size() < 2; });
  return needs_files_ ? "its driver must write files to compile, and " + std::string(shortage) : "";
}

}  // namespace yoke::devices

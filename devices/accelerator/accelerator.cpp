#include "accelerator/accelerator.hpp"

#include <utility>

#include "accelerator/accelerator_code.hpp"
#include "accelerator/signal_guard.hpp"
#include "ir/float_mode.hpp"
#include "process_hooks.hpp"

namespace yoke::devices {

std::unique_ptr<executable> accelerator::compile(const ir::function& kernel, const listing_sink& listings) {
  return std::make_unique<accelerator_code>(connect(), kernel, listings);
}

std::shared_ptr<connection> accelerator::connect() {
  const std::lock_guard lock(connecting_);
  if (connection_) return connection_;
  const signal_guard guard;
  const ir::standard_float_mode mode;  // The threads that drivers start inherit it.
  const support::exit_watch watch;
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

}  // namespace yoke::devices

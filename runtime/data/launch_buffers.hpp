#pragma once

#include <memory_resource>

#include "data/buffer_state.hpp"
#include "planning/memory_plan.hpp"

namespace yoke::runtime {

/// The buffers among a launch's arrays.
class launch_buffers {
 public:
  enum class which : std::uint8_t {
    all,
    needing_care,  ///< Those that the host may simply use are left out.
  };

  launch_buffers(const variant& code, const launch_request& call, which wanted);
  /// For a sequence, by slot.
  explicit launch_buffers(std::span<const std::shared_ptr<buffer_state>> by_slot) : alias_count_(by_slot.size()) {
    by_alias_.assign(by_slot.begin(), by_slot.end());
  }

  [[nodiscard]] bool empty() const { return by_alias_.empty(); }
  /// Null for a view of other memory.
  [[nodiscard]] buffer_state* of(std::size_t alias) const { return empty() ? nullptr : by_alias_[alias].get(); }
  [[nodiscard]] const std::shared_ptr<buffer_state>& shared(std::size_t alias) const { return by_alias_[alias]; }
  /// For planning, by alias set.
  [[nodiscard]] std::vector<buffer_facts> facts_for(const devices::connection& link) const;

  /// False if refuse_loans has nothing to do.
  [[nodiscard]] bool need_checking() const;
  /// Throws usage_error if the program holds a span that these accesses would break.
  void refuse_loans(const ir::footprint& regions, const launch_request& call) const;
  /// How many of their bytes the host lacks.
  [[nodiscard]] std::int64_t bytes_away() const;
  [[nodiscard]] bool are_home() const { return bytes_away() == 0; }
  /// The longer that buffers are left to kernels, the more it is worth moving them.
  void count_launch() const;

  /// Around a chunk on the host, which cannot fail, so what it is certain to overwrite is not fetched. The first throws
  /// data_lost_error.
  void before_host(const ir::footprint& regions, fetch_count& fetched) const;
  void after_host(const ir::footprint& regions) const;

 private:
  std::size_t alias_count_;
  /// A launch with up to this many arrays allocates nothing here.
  static constexpr std::size_t usual_arrays = 16;
  alignas(std::max_align_t) std::array<std::byte, usual_arrays * sizeof(std::shared_ptr<buffer_state>)> room_;
  std::pmr::monotonic_buffer_resource memory_{room_.data(), room_.size(), std::pmr::new_delete_resource()};
  std::pmr::vector<std::shared_ptr<buffer_state>> by_alias_{&memory_};
};

}  // namespace yoke::runtime

#pragma once

#include <memory>
#include <vector>

#include "ir/launch.hpp"

namespace yoke::runtime {

/// The buffer objects that a yoke::kernel's lambda used. Its trace has their elements of that time, so it would not
/// follow an assignment to one of them, which is also what a swap is.
class captured_buffers {
 public:
  /// While one lives, the uses of buffers on its thread are noted in `list`.
  class noting {
   public:
    explicit noting(captured_buffers& list);
    ~noting();
    noting(const noting&) = delete;
    noting& operator=(const noting&) = delete;

   private:
    captured_buffers* outer_;
  };

  /// The list that this thread's uses are noted in, or null.
  static captured_buffers* current();
  /// `holding` always has what the object holds.
  void add(const std::shared_ptr<const detail::lifetime>& holding, detail::site where);

  /// Throws usage_error if one of the objects now holds other elements.
  void require_unchanged(const ir::origin& source) const;

 private:
  struct use {
    std::shared_ptr<const detail::lifetime> holding;
    detail::lifetime held;
    detail::site where;
  };
  std::vector<use> uses_;
};

}  // namespace yoke::runtime

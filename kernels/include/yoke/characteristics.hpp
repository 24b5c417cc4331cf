#pragma once

namespace yoke {

/// What a kernel asks of a device, as read from its IR.
struct characteristics {
  bool uses_double = false;          ///< It computes in double precision.
  bool uses_atomics = false;         ///< It updates memory atomically.
  bool uses_floating_point = false;  ///< It computes in either floating-point width.
  double operations_per_item = 0;    ///< An estimate: both sides of a branch count.
  double bytes_per_item = 0;         ///< An estimate of the bytes loaded and stored.
  bool has_open_loop = false;        ///< Some loop has no fixed length. The estimates count it as 16 passes.
};

}  // namespace yoke

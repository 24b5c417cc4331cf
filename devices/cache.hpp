#pragma once

namespace yoke::devices {

/// Whether compiled code could be kept on disk. Throws usage_error if YOKE_CACHE_MB is not a number.
bool can_keep_code();

}  // namespace yoke::devices

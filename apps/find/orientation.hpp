#pragma once

#include "find/image.hpp"

namespace find {

/// The orientation tag, from 1 to 8, in a JPEG file. It is 1, upright, where there is none that makes sense.
int orientation_in_jpeg(std::string_view file);
/// Likewise in bare EXIF data, as a PNG holds it.
int orientation_in_exif(std::string_view data);

/// Turns and mirrors pixels that were stored in that orientation, into the picture that a viewer shows.
void turn_upright(image& picture, int orientation);

}  // namespace find

#pragma once

// A model as a safetensors file, which docs/mlp.md describes.

#include "mlp/model.hpp"

namespace mlp {

inline constexpr int model_format_version = 1;

/// Throws std::runtime_error if a name or a word is not UTF-8, which the file requires.
void require_storable(const tabular::dataset& data);

std::string to_safetensors(const model& trained);

/// Throws a std::runtime_error that names the file, if it is damaged, newer or something else.
model from_safetensors(const std::string& name, std::string_view bytes);

}  // namespace mlp

#pragma once

// A model as a safetensors file, which docs/mlp.md describes.

#include "mlp/model.hpp"

namespace mlp {

/// Throws std::runtime_error if the words are more than the file can hold.
void require_storable(const tabular::dataset& data);

std::string to_safetensors(const model& trained);

/// Throws a std::runtime_error that names the file, if it is damaged, newer or something else.
model from_safetensors(const std::string& name, std::string_view bytes);

}  // namespace mlp

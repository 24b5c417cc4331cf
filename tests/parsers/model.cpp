// Models of `yoke mlp`. An input is three lines and a table to predict. The lines are the header, the JSON that stands
// for the @ in it as a string, and the tensors' bytes. A header without a checksum is valid, so the seeds have none.

#include <fmt/format.h>

#include <bit>

#include "fuzzing.hpp"
#include "mlp/model_file.hpp"
#include "mlp/prediction.hpp"

void fuzzing::try_input(std::string_view input) {
  allowing_refusal([&] { mlp::from_safetensors("input", input); });

  std::string header(take_until(input, '\n'));
  const std::string columns = fmt::format("{:?}", take_until(input, '\n'));
  if (const std::size_t place = header.find('@'); place != std::string::npos) header.replace(place, 1, columns);
  const auto length = std::bit_cast<std::array<char, 8>>(std::uint64_t{header.size()});
  const std::string file = std::string(length.begin(), length.end()).append(header).append(take_until(input, '\n'));
  allowing_refusal([&] {
    const mlp::model trained = mlp::from_safetensors("input", file);
    const tabular::source table("table", std::string(input), trained.columns.informing({}), std::in_place);
    const tabular::dataset data = tabular::read_unlabelled(table, trained.columns);
    mlp::assess(trained, data, mlp::predict(trained, data));
  });
}

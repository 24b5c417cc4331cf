#include "command/output_names.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "tabular/numbers.hpp"

namespace command {

std::string format_of_output(const std::filesystem::path& output, const std::vector<std::string>& writable) {
  static const std::set<std::string> formats{
      ".csv",     ".tsv",   ".arff", ".xlsx",    ".ods",      ".ots",         ".fods",  ".xls",    ".xlsb",
      ".xlsm",    ".xltx",  ".xltm", ".numbers", ".gnumeric", ".json",        ".jsonl", ".ndjson", ".xml",
      ".yaml",    ".yml",   ".toml", ".html",    ".htm",      ".md",          ".tex",   ".pdf",    ".doc",
      ".docx",    ".svg",   ".eps",  ".png",     ".jpg",      ".jpeg",        ".gif",   ".webp",   ".parquet",
      ".feather", ".arrow", ".avro", ".orc",     ".h5",       ".hdf5",        ".npy",   ".npz",    ".pkl",
      ".mat",     ".rds",   ".dta",  ".sav",     ".libsvm",   ".safetensors", ".onnx",  ".pt",     ".pth",
      ".keras",   ".dbf",   ".db",   ".sql",     ".sqlite",   ".zip",         ".tar",   ".tgz",    ".7z",
      ".gz",      ".bz2",   ".xz",   ".zst",     ".lz4"};
  const std::string given = (output.extension() == ".gz" ? output.stem() : output).extension().string();
  std::string extension = tabular::in_lower_case(given);
  if (extension == ".tab") extension = ".tsv";
  if (formats.contains(extension) && std::ranges::count(writable, extension) == 0)
    throw std::runtime_error(fmt::format("{} files cannot be written here.\nEnd the name with {}{}.", given,
                                         fmt::join(writable, " or "), extension == ".json" ? ", or give --json" : ""));
  return extension;
}

}  // namespace command

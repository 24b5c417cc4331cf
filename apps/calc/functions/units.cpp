// CONVERT. Each unit has the size that defines it today.

#include <cmath>
#include <string>

#include "calc/functions/family.hpp"

namespace calc {
namespace {

enum class quantity : std::uint8_t {
  mass,
  length,
  time,
  pressure,
  force,
  energy,
  power,
  magnetism,
  temperature,
  volume,
  area,
  speed,
  information
};

struct unit {
  quantity measures;
  std::string_view names;  ///< With spaces between them.
  double size;             ///< In SI units.
  int prefix_power = 0;    ///< 0 if it takes no prefix, and 2 for a square metre.
  double zero = 0;         ///< Where its scale starts, in SI units.
};

constexpr double inch = 0.0254;
constexpr double foot = 12 * inch;
constexpr double yard = 3 * foot;
constexpr double mile = 5280 * foot;
constexpr double nautical_mile = 1852;
constexpr double survey_foot = 1200.0 / 3937;
constexpr double point = inch / 72;
constexpr double light_year = 9'460'730'472'580'800.0;
constexpr double pound = 0.453'592'37;
constexpr double gravity = 9.806'65;
constexpr double horsepower = 550 * foot * pound * gravity;
constexpr double gallon = 231 * inch * inch * inch;
constexpr double imperial_gallon = 4.546'09e-3;
constexpr double freezing = 273.15;

namespace units {
using enum quantity;
const std::vector<unit> all{
    {mass, "g", 1e-3, 1},
    {mass, "u", 1.660'538'782e-27, 1},
    {mass, "lbm", pound},
    {mass, "ozm", pound / 16},
    {mass, "sg", pound* gravity / foot},
    {mass, "grain", pound / 7000},
    {mass, "pweight", pound * 24 / 7000},
    {mass, "stone", 14 * pound},
    {mass, "cwt shweight", 100 * pound},
    {mass, "uk_cwt lcwt hweight", 112 * pound},
    {mass, "ton", 2000 * pound},
    {mass, "uk_ton LTON brton", 2240 * pound},
    {length, "m", 1, 1},
    {length, "ang", 1e-10, 1},
    {length, "ly", light_year, 1},
    {length, "parsec pc", 3.085'677'581'491'367e16, 1},
    {length, "in", inch},
    {length, "ft", foot},
    {length, "yd", yard},
    {length, "mi", mile},
    {length, "Nmi", nautical_mile},
    {length, "Pica picapt", point},
    {length, "pica", 12 * point},
    {length, "ell", 45 * inch},
    {length, "survey_mi", 5280 * survey_foot},
    {time, "sec s", 1, 1},
    {time, "mn min", 60},
    {time, "hr", 3600},
    {time, "day d", 86'400},
    {time, "yr", 365.25 * 86'400},
    {pressure, "Pa p", 1, 1},
    {pressure, "atm at", 101'325, 1},
    {pressure, "mmHg", 133.322, 1},
    {pressure, "Torr", 101'325.0 / 760},
    {pressure, "psi", pound* gravity / inch / inch},
    {force, "N", 1, 1},
    {force, "dyn dy", 1e-5, 1},
    {force, "pond", gravity / 1000, 1},
    {force, "lbf", pound* gravity},
    {energy, "J", 1, 1},
    {energy, "e", 1e-7, 1},
    {energy, "c", 4.184, 1},
    {energy, "cal", 4.1868, 1},
    {energy, "eV ev", 1.602'176'487e-19, 1},
    {energy, "Wh wh", 3600, 1},
    {energy, "HPh hh", 3600 * horsepower},
    {energy, "flb", foot* pound* gravity},
    {energy, "BTU btu", 1055.055'852'62},
    {power, "W w", 1, 1},
    {power, "HP h", horsepower},
    {power, "PS", 75 * gravity},
    {magnetism, "T", 1, 1},
    {magnetism, "ga", 1e-4, 1},
    {temperature, "K kel", 1, 1},
    {temperature, "C cel", 1, 0, freezing},
    {temperature, "Rank", 5.0 / 9},
    {temperature, "F fah", 5.0 / 9, 0, freezing - 32 * 5.0 / 9},
    {temperature, "Reau", 1.25, 0, freezing},
    {volume, "l L lt", 1e-3, 1},
    {volume, "tspm", 5e-6},
    {volume, "tsp", gallon / 768},
    {volume, "tbs", gallon / 256},
    {volume, "oz", gallon / 128},
    {volume, "cup", gallon / 16},
    {volume, "pt us_pt", gallon / 8},
    {volume, "qt", gallon / 4},
    {volume, "gal", gallon},
    {volume, "barrel", 42 * gallon},
    {volume, "uk_pt", imperial_gallon / 8},
    {volume, "uk_qt", imperial_gallon / 4},
    {volume, "uk_gal", imperial_gallon},
    {volume, "bushel", 2150.42 * inch* inch* inch},
    {volume, "GRT regton", 100 * foot* foot* foot},
    {volume, "MTON", 40 * foot* foot* foot},
    {area, "ar", 100, 1},
    {area, "ha", 1e4},
    {area, "Morgen", 2500},
    {area, "uk_acre", 43'560 * foot* foot},
    {area, "us_acre", 43'560 * survey_foot* survey_foot},
    {speed, "m/s m/sec", 1, 1},
    {speed, "m/h m/hr", 1.0 / 3600, 1},
    {speed, "mph", mile / 3600, 1},
    {speed, "kn", nautical_mile / 3600},
    {speed, "admkn", 6080 * foot / 3600},
    {information, "bit", 1, 1},
    {information, "byte", 8, 1},
};
}  // namespace units

std::optional<unit> plain_unit(std::string_view name) {
  if (name.find(' ') != std::string_view::npos) return std::nullopt;
  const auto spaced = [](std::string_view words) { return ' ' + std::string(words) + ' '; };
  const std::string wanted = spaced(name);
  for (const unit& each : units::all) {
    if (each.names.find(name) != std::string_view::npos && spaced(each.names).find(wanted) != std::string::npos)
      return each;
  }
  return std::nullopt;
}

/// Also the square or the cube of a length.
std::optional<unit> raised_unit(std::string_view name) {
  if (!name.ends_with('2') && !name.ends_with('3')) return plain_unit(name);
  const int power = name.back() - '0';
  name.remove_suffix(1);
  if (name.ends_with('^')) name.remove_suffix(1);
  const std::optional<unit> side = plain_unit(name);
  if (!side || side->measures != quantity::length) return std::nullopt;
  return unit{power == 2 ? quantity::area : quantity::volume, side->names, std::pow(side->size, power),
              side->prefix_power * power};
}

std::optional<unit> unit_named(std::string_view name) {
  static const std::vector<std::pair<std::string_view, double>> prefixes{
      {"Y", 1e24},    {"Z", 1e21},    {"E", 1e18},    {"P", 1e15},    {"T", 1e12},    {"G", 1e9},
      {"M", 1e6},     {"k", 1e3},     {"h", 1e2},     {"da", 1e1},    {"e", 1e1},     {"d", 1e-1},
      {"c", 1e-2},    {"m", 1e-3},    {"u", 1e-6},    {"n", 1e-9},    {"p", 1e-12},   {"f", 1e-15},
      {"a", 1e-18},   {"z", 1e-21},   {"y", 1e-24},   {"ki", 0x1p10}, {"Mi", 0x1p20}, {"Gi", 0x1p30},
      {"Ti", 0x1p40}, {"Pi", 0x1p50}, {"Ei", 0x1p60}, {"Zi", 0x1p70}, {"Yi", 0x1p80}};
  constexpr std::size_t longest = 16;
  if (name.size() > longest) return std::nullopt;
  if (const std::optional<unit> found = raised_unit(name)) return found;
  for (const auto& [prefix, factor] : prefixes) {
    std::optional<unit> found = name.starts_with(prefix) ? raised_unit(name.substr(prefix.size())) : std::nullopt;
    if (!found || found->prefix_power == 0 || (prefix.ends_with('i') && found->measures != quantity::information))
      continue;
    found->size *= std::pow(factor, found->prefix_power);
    return found;
  }
  return std::nullopt;
}

template <auto member>
std::optional<double> property(std::string_view name, const book& /*within*/) {
  const std::optional<unit> found = unit_named(name);
  return found ? std::optional(static_cast<double>(*found.*member)) : std::nullopt;
}

value convert(call& c) {
  const f64 x = c.number(0);
  const auto of_both = [&](text_tables::reader read) {
    return std::array{read_text(c, 1, read), read_text(c, 2, read)};
  };
  const auto measures = of_both(property<&unit::measures>);
  const auto sizes = of_both(property<&unit::size>);
  const auto zeros = of_both(property<&unit::zero>);
  c.fail_if(!measures[0].is_number() || !measures[1].is_number() || measures[0].number != measures[1].number,
            c.follows_excel() ? error::not_available : error::invalid_argument);
  return difference(x * sizes[0].number, zeros[1].number - zeros[0].number) / sizes[1].number;
}

}  // namespace

std::span<const function> unit_functions() {
  static const std::vector<function> all{{"CONVERT", 3, 3, convert}};
  return all;
}

}  // namespace calc

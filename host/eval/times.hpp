#pragma once

#include <chrono>
#include <cmath>
#include <optional>
#include <string_view>

#include "data/fields.hpp"

namespace topick {

/// A number as it stands, or the Unix time of a date that starts with its year, such as
/// 2020-01-31, 2020/1/31 9:30 or 2020-01-31T09:30:00.5+01:00.
inline std::optional<double> to_time(std::string_view text) {
  if (const auto number = to_number<double>(text))
    return std::isfinite(*number) ? number : std::nullopt;

  const auto skip = [&](std::string_view marks) {
    const bool found = !text.empty() && marks.find(text[0]) != marks.npos;
    text.remove_prefix(found ? 1 : 0);
    return found;
  };
  const auto digits = [&](std::size_t most) {
    int number = 0;
    for (; most > 0 && !text.empty() && is_digit(text[0]); --most, text.remove_prefix(1))
      number = 10 * number + (text[0] - '0');
    return number;
  };
  const int year = digits(4);
  const int month = skip("-/.") ? digits(2) : 0;
  const int day = skip("-/.") ? digits(2) : 0;
  const auto date = std::chrono::year(year) / month / day;
  if (year < 1000 || !date.ok()) return std::nullopt;

  double seconds = 86400.0 * std::chrono::sys_days(date).time_since_epoch().count();
  if (skip("T ")) seconds += 3600 * digits(2);
  if (skip(":")) seconds += 60 * digits(2);
  if (skip(":")) seconds += digits(2);
  if (skip(".,")) {
    for (double unit = 0.1; !text.empty() && is_digit(text[0]); unit /= 10)
      seconds += unit * digits(1);
  }
  skip(" ");
  if (const int sign = text.starts_with('-') ? -1 : 1; skip("+-")) {
    seconds -= sign * 3600 * digits(2);
    skip(":");
    seconds -= sign * 60 * digits(2);
  }
  return text.empty() || text == "Z" || text == "UTC" ? std::optional(seconds) : std::nullopt;
}

}  // namespace topick

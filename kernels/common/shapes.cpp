#include "common/shapes.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <string>

#include "topick/error.hpp"

namespace topick::cuda {
namespace {

struct Setting {
  std::string_view name;
  std::int32_t Shapes::* member;
  std::int32_t least, most;
  bool power_of_two = false;
};

constexpr std::array<Setting, 13> kSettings{{
    {"graphs", &Shapes::graphs, 0, 1},
    {"shard_tokens", &Shapes::shard_tokens, 1, 1 << 30},
    {"item_tokens", &Shapes::item_tokens, 1, 1 << 20},
    {"draw_threads", &Shapes::draw_threads, 32, 512, true},
    {"draw_lanes", &Shapes::draw_lanes, 1, 8, true},
    {"build_threads", &Shapes::build_threads, 32, 256, true},
    {"long_row", &Shapes::long_row, 1, 1 << 30},
    {"piece_entries", &Shapes::piece_entries, 1, 7 << 10},
    {"gram_pieces", &Shapes::gram_pieces, 1, 1 << 20},
    {"cache_kib", &Shapes::cache_kib, 1, 1024},
    {"solve_lanes", &Shapes::solve_lanes, 8, 16, true},
    {"sgd_lanes", &Shapes::sgd_lanes, 8, 16, true},
    {"tile_scores", &Shapes::tile_scores, 1, 1 << 30},
}};

void set(Shapes& shapes, std::string_view assignment) {
  const std::string name(assignment.substr(0, assignment.find('=')));
  const auto* const setting = std::ranges::find(kSettings, name, &Setting::name);
  if (setting == kSettings.end()) throw InputError("there is no launch shape '" + name + "'");
  const std::string_view text = assignment.substr(std::min(name.size() + 1, assignment.size()));
  std::int32_t value = -1;
  if (std::from_chars(text.begin(), text.end(), value).ptr != text.end() ||
      value < setting->least || value > setting->most ||
      (setting->power_of_two && !std::has_single_bit<std::uint32_t>(value))) {
    throw InputError("the launch shape " + name + " must be " +
                     (setting->power_of_two ? "a power of two " : "") + "from " +
                     std::to_string(setting->least) + " to " + std::to_string(setting->most));
  }
  shapes.*setting->member = value;
}

}  // namespace

Shapes Shapes::parse(std::string_view list) {
  Shapes shapes;
  for (std::size_t first = 0, last = 0; first < list.size(); first = last + 1) {
    last = std::min(list.find(',', first), list.size());
    set(shapes, list.substr(first, last - first));
  }
  return shapes;
}

}  // namespace topick::cuda

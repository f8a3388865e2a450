#include "commands.hpp"

namespace topick::cli {

void add_explore(Flags /*program*/) {}

}  // namespace topick::cli

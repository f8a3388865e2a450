#include "commands.hpp"

namespace topick::cli {

void add_update(Flags /*program*/) {}

}  // namespace topick::cli

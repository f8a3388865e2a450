#include "commands.hpp"

namespace topick::cli {

void add_evaluation(Flags /*program*/) {}

}  // namespace topick::cli

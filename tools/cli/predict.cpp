#include "commands.hpp"

namespace topick::cli {

void add_predict(Flags /*program*/) {}

}  // namespace topick::cli

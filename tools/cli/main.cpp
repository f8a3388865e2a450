#include <cstdio>
#include <exception>
#include <new>

#include "commands.hpp"
#include "console.hpp"

namespace {

int fail(const char* message, int status) {
  std::fprintf(stderr, "topick: %s\n", topick::cli::printable(message).c_str());
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    topick::cli::run_command_line(argc, argv);
    return 0;
  } catch (const topick::InputError& failure) {
    return fail(failure.what(), 2);
  } catch (const std::bad_alloc&) {
    return fail("out of memory: use fewer topics or factors, or prune the vocabulary", 1);
  } catch (const std::exception& failure) {
    return fail(failure.what(), 1);
  }
}

#include <cstdint>
#include <fstream>

#include "fuzz/fuzz.hpp"
#include "topick/error.hpp"

/// Adds the seeds to the corpus, if the last argument is its folder.
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  const std::filesystem::path corpus = (*argv)[*argc - 1];
  if (!std::filesystem::is_directory(corpus)) return 0;
  for (int number = 0; const std::string& seed : topick::fuzz::seeds()) {
    std::ofstream(corpus / ("seed-" + std::to_string(number++)), std::ios::binary) << seed;
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  try {
    topick::fuzz::parse({reinterpret_cast<const char*>(bytes), size});
  } catch (const topick::InputError&) {
    return 0;
  }
  return 0;
}

#include "topick/device.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <omp.h>

#include <charconv>

#include "backend/cuda_module.hpp"
#include "cpu/backend.hpp"
#include "topick/error.hpp"

namespace topick {
namespace {

constexpr int kMostThreads = 1024;
// About what one CPU thread gets through while CUDA and cuBLAS start.
constexpr double kOperationsToStartACard = 2e10;

// Neither library is ever closed: backends and their exceptions may outlive any caller.
const CudaModule& cuda_module() {
  if (TOPICK_HAS_CUDA == 0) throw Error("this build has no CUDA backend, as nvcc was not used");
  if (dlopen("libcuda.so.1", RTLD_LAZY) == nullptr) throw Error("no NVIDIA driver is installed");
  void* const library = dlopen(kCudaModuleFile, RTLD_NOW);
  const void* const symbol = library != nullptr ? dlsym(library, kCudaModuleSymbol) : nullptr;
  if (symbol == nullptr) throw Error(fmt::format("the CUDA backend does not load: {}", dlerror()));
  const auto& module = *static_cast<const CudaModule*>(symbol);
  if (module.version != std::string_view(TOPICK_VERSION)) {
    throw Error(fmt::format("{} belongs to topick {}", kCudaModuleFile, module.version));
  }
  return module;
}

int card_ordinal(std::string_view request) {
  constexpr std::string_view kPrefix = "cuda:";
  if (request == "cuda") return 0;
  if (request.starts_with(kPrefix)) {
    int ordinal = -1;
    const char* const end = request.data() + request.size();
    const char* const stop = std::from_chars(request.data() + kPrefix.size(), end, ordinal).ptr;
    if (stop == end && ordinal >= 0) return ordinal;
  }
  throw InputError(fmt::format("--device must be auto, cpu, cuda or cuda:N, not '{}'", request));
}

}  // namespace

Device::Device(std::shared_ptr<Backend> backend, std::string reason)
    : backend_(std::move(backend)), reason_(std::move(reason)) {}

Device::Device(std::string_view request) {
  if (request != "cpu") {
    const bool chooses = request == "auto";
    const int ordinal = chooses ? 0 : card_ordinal(request);
    try {
      backend_ = cuda_module().open_card(ordinal);
      if (chooses) reason_ = "it is the first card";
      return;
    } catch (const Error& failure) {
      if (!chooses) throw InputError(fmt::format("cannot use {}: {}", request, failure.what()));
      reason_ = failure.what();
    }
  }
  backend_ = cpu::make_backend();
}

Device Device::for_job(std::string_view request, double operations) {
  if (request == "auto" && operations < kOperationsToStartACard * omp_get_max_threads()) {
    return {cpu::make_backend(), "the job is too small to repay starting a card"};
  }
  return Device(request);
}

std::string Device::name() const { return backend_->name(); }

std::vector<std::string> describe_devices() {
  std::vector<std::string> lines{cpu::make_backend()->name()};
  try {
    const CudaModule& module = cuda_module();
    for (int ordinal = 0, cards = module.count_cards(); ordinal < cards; ++ordinal) {
      lines.push_back(module.open_card(ordinal)->name());
    }
  } catch (const Error& failure) {
    lines.push_back(fmt::format("no cuda: {}", failure.what()));
  }
  return lines;
}

void set_threads(int threads) {
  if (threads < 1 || threads > kMostThreads) {
    throw InputError(fmt::format("--threads must be from 1 to {}, not {}", kMostThreads, threads));
  }
  omp_set_num_threads(threads);
}

}  // namespace topick

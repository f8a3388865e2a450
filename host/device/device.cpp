#include "topick/device.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <omp.h>

#include <algorithm>
#include <charconv>

#include "backend/cuda_module.hpp"
#include "cpu/backend.hpp"
#include "topick/error.hpp"
#include "topick/job.hpp"

namespace topick {
namespace {

constexpr int kMostThreads = 1024;
constexpr double kThreadOperationsPerSecond = 2e10;
// These two are estimates: no card has been measured.
constexpr double kCardStartSeconds = 1;  // the driver, a context and cuBLAS
constexpr double kThreadsOfACard = 100;
// Reading this much takes a good part of a card's start, and training on it several times that.
constexpr double kBytesForACard = 32 << 20;

void require_driver() {
  if (TOPICK_HAS_CUDA == 0) throw Error("this build has no CUDA backend, as nvcc was not used");
  if (dlopen("libcuda.so.1", RTLD_LAZY) == nullptr) throw Error("no NVIDIA driver is installed");
}

// Neither library is ever closed: backends and their exceptions may outlive any caller.
const CudaModule& cuda_module() {
  require_driver();
  void* const library = dlopen(kCudaModuleFile, RTLD_NOW);
  const void* const symbol = library != nullptr ? dlsym(library, kCudaModuleSymbol) : nullptr;
  if (symbol == nullptr) throw Error(fmt::format("the CUDA backend does not load: {}", dlerror()));
  const auto& module = *static_cast<const CudaModule*>(symbol);
  if (module.version != std::string_view(TOPICK_VERSION)) {
    throw Error(fmt::format("{} belongs to topick {}", kCudaModuleFile, module.version));
  }
  return module;
}

[[noreturn]] void refuse(std::string_view request, const Error& failure) {
  throw InputError(fmt::format("cannot use {}: {}", request, failure.what()));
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
      if (!chooses) refuse(request, failure);
      reason_ = failure.what();
    }
  }
  backend_ = cpu::make_backend();
}

Device Device::for_job(std::string_view request, double operations) {
  return device_for(request, {operations});
}

Device device_for(std::string_view request, const Job& job) {
  if (request != "auto") return Device(request);
  if (job.operations == 0) return {cpu::make_backend(), "this job has no work for a card"};
  const double thread_seconds = job.operations / kThreadOperationsPerSecond;
  const double on_cpu = thread_seconds / std::min(omp_get_max_threads(), omp_get_num_procs());
  const double on_card =
      kCardStartSeconds + std::max(job.least_card_seconds, thread_seconds / kThreadsOfACard);
  const auto estimate = [](double seconds) {
    return seconds < 0.1 ? "under 0.1 s"
                         : fmt::format("about {:.{}f} s", seconds, seconds < 10 ? 1 : 0);
  };
  if (on_cpu < on_card) {
    return {cpu::make_backend(), fmt::format("it should take {}, and a card {} with its start",
                                             estimate(on_cpu), estimate(on_card))};
  }
  try {
    constexpr double kMargin = 1.25;  // The job's bytes are a lower bound.
    std::shared_ptr<Backend> card = cuda_module().open_card(0);
    if (kMargin * job.card_bytes > static_cast<double>(card->free_bytes().value_or(SIZE_MAX))) {
      return {cpu::make_backend(), fmt::format("{} has too little free memory", card->name())};
    }
    return {std::move(card),
            fmt::format("it should take {}, and the CPU {}", estimate(on_card), estimate(on_cpu))};
  } catch (const Error& failure) {
    return {cpu::make_backend(), failure.what()};
  }
}

std::future<void> start_card(std::string_view request, double input_bytes) {
  const bool chooses = request == "auto";
  if (request == "cpu" || (chooses && input_bytes < kBytesForACard)) return {};
  const int ordinal = chooses ? 0 : card_ordinal(request);
  try {
    require_driver();
  } catch (const Error& failure) {
    if (chooses) return {};
    refuse(request, failure);
  }
  // The libraries and the card's context stay when the backend goes. A failure is left in the
  // future: opening the device meets it again.
  return std::async(std::launch::async, [ordinal] { cuda_module().open_card(ordinal); });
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

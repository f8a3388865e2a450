// Times each kernel on each backend, on the user's data or on a generated shape.
#include <malloc.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <utility>

#include "cli/flags.hpp"
#include "cli/results.hpp"
#include "synthetic.hpp"
#include "topick/read.hpp"
#include "workloads.hpp"

namespace topick::bench {
namespace {

constexpr double kMebibyte = 1 << 20;
constexpr double kDefaultScale = 0.02;

struct Call {
  cli::Common common{.device = "all"};
  DocumentsFile documents;
  LikesFile likes;
  std::string corpus_shape, likes_shape;
  double scale = 1;
  Sizes sizes;
  std::vector<std::string> kernels;
  std::filesystem::path folder;
  bool reads = false;
};

template <class Shape>
std::vector<std::string> names_of(const std::map<std::string, Shape>& shapes) {
  std::vector<std::string> names;
  names.reserve(shapes.size());
  for (const auto& [name, shape] : shapes) names.push_back(name);
  return names;
}

void declare(cli::Flags flags, Call& call) {
  std::vector<std::string> kernels;
  for (const Workload& workload : workloads()) kernels.push_back(workload.name);
  const cli::Flag documents = flags.path("--docs", call.documents.path, "Your documents");
  flags.path("--vocab", call.documents.vocabulary, "Their words, for LDA-C").needs(documents);
  const cli::Flag likes = flags.path("--likes", call.likes.path, "Your likes");
  flags.value("--corpus", call.corpus_shape, "Generated documents")
      .one_of(names_of(corpus_shapes()))
      .excludes(documents);
  flags.value("--likes-shape", call.likes_shape, "Generated likes")
      .one_of(names_of(likes_shapes()))
      .excludes(likes);
  flags.value("--scale", call.scale, "Multiplies a shape's documents or users").within(1e-6, 100);
  flags.value("--kernels", call.kernels, "Only these").split_at_commas().one_of(kernels);
  flags.toggle("--read", call.reads, "Time the reading of --docs and --likes instead");
  flags.path("--write", call.folder, "Write the generated data to this folder instead");
  flags.value("--topics", call.sizes.topics, "For lda and gibbs (1024)").within(1, kMaxTopics);
  flags.value("--factors", call.sizes.factors, "For the others (128)").within(1, kMaxRank);
  flags.count("--sweeps", call.sizes.sweeps, 1, "Timed steps, after one to warm up");
  flags.value("--device", call.common.device, "all, auto, cpu, cuda or cuda:N");
  flags.value("--threads", call.common.threads, "CPU threads; all cores if not given");
  flags.toggle("--json", call.common.json, "Print results as JSON");
}

Dataset load(const Call& call, const Notes& notes) {
  Dataset data;
  if (!call.documents.path.empty()) data.documents = read_documents(call.documents, {}, notes);
  if (!call.likes.path.empty()) data.likes = read_likes(call.likes, notes);
  if (!call.corpus_shape.empty())
    data.documents = synthetic_corpus(corpus_shapes().at(call.corpus_shape), call.scale);
  if (!call.likes_shape.empty())
    data.likes = synthetic_likes(likes_shapes().at(call.likes_shape), call.scale);
  return data;
}

std::vector<Device> open_devices(const std::string& request, const Notes& notes) {
  if (request != "all") return {Device(request)};
  std::vector<Device> devices{Device("cpu")};
  try {
    devices.emplace_back("cuda");
  } catch (const InputError& failure) {
    notes(failure.what());
  }
  return devices;
}

/// The process's peak resident memory since the last call, the data included. See proc(5).
double take_host_peak_bytes() {
  std::ifstream status("/proc/self/status");
  double kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kibibytes;
  }
  malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << 5;
  return 1024 * kibibytes;
}

template <class Work>
double seconds_of(Backend& backend, Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  backend.synchronize();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void measure(const Workload& workload, const Dataset& data, const Call& call, Backend& backend,
             cli::Results& results) {
  Dataset rated;
  if (workload.takes_ratings) rated.ratings = synthetic_ratings(*data.likes);
  const Dataset& taken = workload.takes_ratings ? rated : data;
  take_host_peak_bytes();
  Prepared prepared;
  const double setup =
      seconds_of(backend, [&] { prepared = workload.prepare(taken, call.sizes, backend); });
  seconds_of(backend, [&] { prepared.step(0); });
  const double step = seconds_of(backend,
                                 [&] {
                                   for (int sweep = 1; sweep <= call.sizes.sweeps; ++sweep)
                                     prepared.step(sweep);
                                 }) /
                      call.sizes.sweeps;
  results.text(workload.name)
      .text(backend.name())
      .integer(prepared.rank)
      .number(prepared.work / step);
  results.text(workload.unit).number(1e3 * step).number(1e3 * setup);
  results.number(take_host_peak_bytes() / kMebibyte).number(backend.take_peak_bytes() / kMebibyte);
  results.integer(workload.needs_documents ? data.documents->bags.view().entries() : 0);
}

void measure_reading(const Call& call, const Notes& notes) {
  double bytes = 0;
  for (const std::filesystem::path& path : {call.documents.path, call.likes.path}) {
    if (std::filesystem::is_regular_file(path)) bytes += std::filesystem::file_size(path);
  }
  if (bytes == 0) throw InputError("--read needs a file in --docs or --likes");
  Dataset data;
  const double seconds = seconds_of(Device("cpu").backend(), [&] { data = load(call, notes); });
  cli::Results results(cli::output_style(call.common.json), {"bytes", "read_ms", "host_peak_mib"});
  results.number(bytes).number(1e3 * seconds).number(take_host_peak_bytes() / kMebibyte);
  results.finish();
}

void run(const Call& call) {
  const Notes notes = cli::notes_for(call.common);
  if (call.common.threads) set_threads(*call.common.threads);
  if (call.reads) return measure_reading(call, notes);
  Dataset data = load(call, notes);
  if (!data.documents && !data.likes) {
    notes("no data was named: using a fiftieth of --corpus news and --likes-shape netflix");
    data = load(
        {.corpus_shape = "news", .likes_shape = "netflix", .scale = call.scale * kDefaultScale},
        notes);
  }
  if (!call.folder.empty()) return write_synthetic(data, call.folder);
  cli::Results results(cli::output_style(call.common.json),
                       {"kernel", "device", "rank", "per_second", "unit", "sweep_ms", "setup_ms",
                        "host_peak_mib", "device_peak_mib", "distinct_words"});
  Notes device_notes = notes;
  for (const Workload& workload : workloads()) {
    const bool named = std::ranges::count(call.kernels, workload.name) > 0;
    const bool fed =
        (!workload.needs_documents || data.documents) && (!workload.needs_likes || data.likes);
    if (named && !fed) throw InputError("there is no data for " + workload.name);
    if (!fed || (!named && !call.kernels.empty())) continue;
    // Opened afresh, so that one kernel's scratch memory does not count against the next.
    for (const Device& device :
         open_devices(call.common.device, std::exchange(device_notes, ignore_notes))) {
      measure(workload, data, call, device.backend(), results);
    }
  }
  results.finish();
}

}  // namespace
}  // namespace topick::bench

int main(int argc, char** argv) {
  using namespace topick;
  return cli::exit_status_of([&] {
    bench::Call call;
    if (cli::parse(argc, argv, "topick-bench",
                   "Prints the rate and peak memory of each kernel on each backend.",
                   [&](cli::Flags flags) { bench::declare(flags, call); })) {
      bench::run(call);
    }
  });
}

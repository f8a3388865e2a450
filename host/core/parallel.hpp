// Loops over OpenMP's threads. Work is cut by the data, never by the number of threads, wherever
// the cut could show in a result.
#pragma once

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <exception>
#include <vector>

namespace topick {

constexpr std::int64_t ceil_div(std::int64_t count, std::int64_t step) {
  return (count + step - 1) / step;
}
constexpr std::int64_t round_up(std::int64_t count, std::int64_t step) {
  return ceil_div(count, step) * step;
}

/// Calls `work(scratch, task)` for each task, with one `make_scratch()` for each thread.
/// The first exception stops the loop and is thrown again on the caller's thread.
template <class MakeScratch, class Work>
void parallel_for(std::int64_t tasks, MakeScratch make_scratch, Work work) {
  std::atomic<std::int64_t> next = 0;
  std::exception_ptr failure;
#pragma omp parallel if (tasks > 1)
  {
    try {
      if (std::int64_t task = next++; task < tasks) {
        for (auto scratch = make_scratch(); task < tasks; task = next++) work(scratch, task);
      }
    } catch (...) {
      next = tasks;
#pragma omp critical(topick_failure)
      if (!failure) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

/// Calls `work(task)` for each task.
template <class Work>
void parallel_for(std::int64_t tasks, Work work) {
  parallel_for(tasks, [] { return 0; }, [&](int /*unused*/, std::int64_t task) { work(task); });
}

/// Calls `work(first, last)` for each run of `run` elements.
template <class Work>
void parallel_runs(std::int64_t count, std::int64_t run, Work work) {
  parallel_for(ceil_div(count, run),
               [&](std::int64_t task) { work(task * run, std::min(count, (task + 1) * run)); });
}

/// Cuts rows into runs that each cost about `budget`. Returns their bounds, from 0 to `rows`.
template <class Cost>
std::vector<std::int32_t> cut_by_cost(std::int32_t rows, std::int64_t budget, Cost cost) {
  std::vector<std::int32_t> bounds{0};
  std::int64_t spent = 0;
  for (std::int32_t row = 0; row < rows; ++row) {
    spent += cost(row);
    if (spent < budget && row + 1 < rows) continue;
    bounds.push_back(row + 1);
    spent = 0;
  }
  return bounds;
}

}  // namespace topick

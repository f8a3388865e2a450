#pragma once

#include <hwy/aligned_allocator.h>
#include <sys/mman.h>

#include <algorithm>
#include <memory>
#include <new>

namespace topick::cpu {

template <class T>
using AlignedArray = hwy::AlignedFreeUniquePtr<T[]>;

/// Uninitialised, and aligned for any vector. A large one asks for huge pages: tables are read at
/// random, and with small pages nearly each read would miss the TLB.
template <class T>
AlignedArray<T> aligned_array(std::size_t count) {
  constexpr std::size_t kHugePage = 2 << 20;
  AlignedArray<T> array = hwy::AllocateAligned<T>(std::max<std::size_t>(count, 1));
  if (!array) throw std::bad_alloc();
  void* begin = array.get();
  std::size_t bytes = count * sizeof(T);
  if (std::align(kHugePage, kHugePage, begin, bytes) != nullptr) {
    madvise(begin, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
  }
  return array;
}

}  // namespace topick::cpu

#pragma once

#include <malloc.h>

namespace topick::cli {

/// For commands that score batch after batch. glibc would hand each batch's memory back to the
/// kernel, and the threads would queue to fault it in again.
inline void keep_freed_memory() {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
#endif
}

}  // namespace topick::cli

#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/parallel.hpp"
#include "data/line_reader.hpp"

namespace topick {

/// Parses the rest of a file on all threads, while one of them decodes what follows.
///
/// `parse(reader)` reads until `next_filled` ends, and changes nothing but the part that it
/// returns. `take(part, shift)` gets the parts in the file's order, while none is being parsed;
/// `shift` is what the reader's line numbers lacked.
///
/// Each block is parsed in the hope that a row starts where it does. If it turns out that a quoted
/// line break lay there, or if the block fails, `lines` itself reads that stretch. So results and
/// errors are those of reading the file in one pass.
template <class Parse, class Take>
void read_in_blocks(LineReader& lines, Parse parse, Take take) {
  struct Parsed {
    std::optional<std::invoke_result_t<Parse, LineReader&>> part;
    std::int64_t end = 0, lines = 0;
  };
  const std::int64_t count = std::int64_t{8} * omp_get_max_threads();
  for (;;) {
    // Blocks start small, so that most ids are known by the time they are large.
    const std::int64_t bytes = std::clamp<std::int64_t>(lines.offset() / count, 32, 1 << 17);
    const std::vector<LineReader::Block> blocks = lines.blocks(count, bytes);
    if (blocks.empty()) return;
    std::vector<Parsed> parsed(blocks.size());
    parallel_for(std::ssize(blocks) + 1, [&](std::int64_t task) {
      if (task == 0) return lines.read_ahead(count * bytes);
      LineReader reader(lines, blocks[task - 1]);
      try {
        parsed[task - 1] = {parse(reader), reader.offset(), reader.line_number()};
      } catch (const InputError&) {
        parsed[task - 1] = {};
      }
    });
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      if (parsed[i].part && lines.offset() == blocks[i].start) {
        take(std::move(*parsed[i].part), lines.line_number());
        lines.skip(parsed[i].end - blocks[i].start, parsed[i].lines);
      } else if (lines.offset() < blocks[i].end) {
        lines.stop_at(blocks[i].end);
        take(parse(lines), 0);
      }
    }
  }
}

}  // namespace topick

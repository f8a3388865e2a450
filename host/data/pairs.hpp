// Likes or ratings on their way from a file.
#pragma once

#include "data/entries.hpp"
#include "data/id_index.hpp"
#include "data/table.hpp"
#include "topick/read.hpp"

namespace topick {

struct PairEntries {
  IdIndex users, items;
  EntryList entries;  ///< users x items; its shape is not set
  Labels times;       ///< one for each entry, or none
  bool has_values = false;
};

/// Reads lines of `user item item ...`, or of `count item item ...` as in the ctr program.
void read_lists(LineReader& lines, const Layout& layout, LikesFormat format, PairEntries& pairs,
                const Notes& notes);

}  // namespace topick

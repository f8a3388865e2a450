// Files that hold a matrix and its shape. Rows and columns come back numbered from 0.
#pragma once

#include <cstdint>
#include <string>

#include "data/entries.hpp"
#include "data/input.hpp"
#include "data/line_reader.hpp"
#include "topick/notes.hpp"

namespace topick {

bool is_matrix_market(LineReader& lines);
bool looks_like_uci(LineReader& lines);

/// Matrix Market, or without its banner UCI's docword.
EntryList read_text_matrix(LineReader& lines, Value kind, const Notes& notes);

/// What scipy.sparse.save_npz writes.
EntryList read_npz(Input& input, Value kind, const Notes& notes);

/// An empty matrix of the shape that the file `name` claims.
EntryList of_shape(const std::string& name, std::int64_t rows, std::int64_t columns);

/// A stored zero is a rating, but no like or word.
constexpr bool is_kept(float value, Value kind) { return value != 0 || kind == Value::kRating; }

void note_zeros(const std::string& name, std::int64_t zeros, const Notes& notes);

}  // namespace topick

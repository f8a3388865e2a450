// SciPy's sparse matrices: a zip archive of NumPy arrays.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <type_traits>
#include <utility>
#include <vector>

#include "data/fields.hpp"
#include "data/matrices.hpp"
#include "text/wording.hpp"

namespace topick {
namespace {

constexpr std::size_t kRun = 1 << 16;

/// The current file of an archive, as a .npy array of any shape.
class NpyReader {
 public:
  explicit NpyReader(Input& input) : input_(input) {
    if (take(6) != "\x93NUMPY") input.fail("this is no NumPy array");
    const bool is_first_version = take(2)[0] == 1;
    std::uint32_t length = 0;
    std::ranges::copy(take(is_first_version ? 2 : 4), reinterpret_cast<char*>(&length));
    if (length > kRun) input.fail("the array's header is too long");
    const std::string_view header = take(length);

    type_ = value_of(header, "'descr'", '\'', '\'');
    for (std::string_view shape = value_of(header, "'shape'", '(', ')'); !shape.empty();) {
      const std::int64_t extent = take_digits(shape);
      if (extent < 0 || __builtin_mul_overflow(size_, extent, &size_))
        input.fail("the array's shape is damaged");
      shape.remove_prefix(std::min(shape.find_first_not_of("L, "), shape.size()));
    }
  }

  /// A string of ASCII, from bytes or from code points.
  std::string text() {
    const bool is_text =
        type_.size() == 3 && (type_[1] == 'S' || type_[1] == 'U') && is_digit(type_[2]);
    if (!is_text) fail_for_type();
    std::string text(take(std::size_t{type_[1] == 'U' ? 4U : 1U} * (type_[2] - '0')));
    std::erase_if(text, [](char c) { return c < 'a' || c > 'z'; });
    return text;
  }

  /// The elements, each passed through `convert(double)`. Memory follows the bytes that come, not
  /// the size that is claimed.
  auto numbers(auto convert) {
    std::vector<decltype(convert(0.0))> numbers;
    const auto read_if = [&]<class Stored>(std::string_view code, Stored) {
      if (type_.size() != 3 || !type_.ends_with(code)) return false;
      const bool is_reversed = type_[0] == '>';
      for (std::size_t left = size_; left > 0; left -= std::min(left, kRun)) {
        const std::string_view run = take(std::min(left, kRun) * sizeof(Stored));
        for (std::size_t at = 0; at < run.size(); at += sizeof(Stored)) {
          std::array<char, sizeof(Stored)> bytes;
          std::memcpy(bytes.data(), &run[at], bytes.size());
          if (is_reversed) std::ranges::reverse(bytes);
          numbers.push_back(convert(static_cast<double>(std::bit_cast<Stored>(bytes))));
        }
      }
      return true;
    };
    if (!(read_if("f4", float{}) || read_if("f8", double{}) || read_if("b1", std::uint8_t{}) ||
          read_if("i1", std::int8_t{}) || read_if("u1", std::uint8_t{}) ||
          read_if("i2", std::int16_t{}) || read_if("u2", std::uint16_t{}) ||
          read_if("i4", std::int32_t{}) || read_if("u4", std::uint32_t{}) ||
          read_if("i8", std::int64_t{}) || read_if("u8", std::uint64_t{}))) {
      fail_for_type();
    }
    return numbers;
  }

  /// Sizes or positions.
  template <class Index>
  std::vector<Index> indices() {
    constexpr double kMax = std::min<double>(std::numeric_limits<Index>::max(), 0x1p53);
    return numbers([&](double number) {
      if (!(number >= 0 && number <= kMax)) input_.fail(fmt::format("{} is out of range", number));
      return static_cast<Index>(number);
    });
  }

  /// zip's checksum follows the data.
  void finish() {
    if (!unread_.empty() || !input_.read().empty())
      input_.fail("the array is longer than its header says");
  }

 private:
  std::string_view take(std::size_t size) {
    taken_.clear();
    while (taken_.size() < size) {
      if (unread_.empty()) unread_ = input_.read();
      if (unread_.empty()) input_.fail("the array is shorter than its header says");
      const std::string_view piece = unread_.substr(0, size - taken_.size());
      taken_ += piece;
      unread_.remove_prefix(piece.size());
    }
    return taken_;
  }

  /// What lies between `open` and `close` after a key of the header, which is a Python literal.
  std::string_view value_of(std::string_view header, std::string_view key, char open,
                            char close) const {
    const std::size_t place = header.find(key);
    const std::size_t start = place == header.npos ? place : header.find(open, place + key.size());
    const std::size_t end = start == header.npos ? start : header.find(close, start + 1);
    if (end == header.npos) input_.fail(fmt::format("the array's header lacks {}", key));
    return header.substr(start + 1, end - start - 1);
  }

  [[noreturn]] void fail_for_type() const {
    input_.fail("the array's type is not supported; save a matrix of integers, float32 or float64");
  }

  Input& input_;
  std::string_view unread_;
  std::string taken_, type_;
  std::int64_t size_ = 1;
};

struct Arrays {
  std::string format;
  std::vector<std::int64_t> shape, starts;
  std::vector<std::int32_t> majors, minors;
  std::vector<float> values;
};

Arrays read_arrays(Input& input, Value kind) {
  Arrays arrays;
  do {
    const std::string& name = input.member();
    if (!is_among(name, "format.npy shape.npy indptr.npy row.npy col.npy indices.npy data.npy"))
      continue;
    NpyReader array(input);
    if (name == "format.npy") arrays.format = array.text();
    if (name == "shape.npy") arrays.shape = array.indices<std::int64_t>();
    if (name == "indptr.npy") arrays.starts = array.indices<std::int64_t>();
    if (name == "row.npy") arrays.majors = array.indices<std::int32_t>();
    if (name == "col.npy" || name == "indices.npy") arrays.minors = array.indices<std::int32_t>();
    if (name == "data.npy") {
      arrays.values = array.numbers([&](double value) {
        if (!is_valid(value, kind)) input.fail(fault_of(fmt::format("{}", value), kind));
        return static_cast<float>(value);
      });
    }
    array.finish();
  } while (input.next_file());
  return arrays;
}

}  // namespace

EntryList read_npz(Input& input, Value kind, const Notes& notes) {
  const auto [format, shape, starts, majors, minors, values] = read_arrays(input, kind);
  if (!is_among(format, "csr csc coo") || shape.size() != 2)
    input.fail("expected a sparse matrix, as from scipy.sparse.save_npz(file, matrix.tocsr())");
  const bool by_column = format == "csc", is_compressed = format != "coo";
  EntryList matrix = of_shape(input.name(), shape[0], shape[1]);
  const std::int64_t major_count = shape[by_column ? 1 : 0], minor_count = shape[by_column ? 0 : 1];
  const std::int64_t size = std::ssize(values);
  const auto are_below = [size](const std::vector<std::int32_t>& indices, std::int64_t bound) {
    return std::ssize(indices) == size && (size == 0 || std::ranges::max(indices) < bound);
  };
  const bool has_majors = is_compressed
                              ? std::ssize(starts) == major_count + 1 && starts[0] == 0 &&
                                    starts.back() == size && std::ranges::is_sorted(starts)
                              : are_below(majors, major_count);
  if (!has_majors || !are_below(minors, minor_count))
    input.fail("the arrays do not fit each other and the matrix's shape");

  std::int32_t major = 0;
  for (std::int64_t entry = 0; entry < size; ++entry) {
    if (entry % kRun == 0) matrix.blocks.emplace_back();
    if (!is_compressed) major = majors[entry];
    while (is_compressed && starts[major + 1] == entry) ++major;
    if (!is_kept(values[entry], kind)) continue;
    const auto [row, column] =
        by_column ? std::pair(minors[entry], major) : std::pair(major, minors[entry]);
    matrix.blocks.back().add(row, column, values[entry]);
  }
  notes(fmt::format("{}: a SciPy matrix, {} by {}; ids are numbers from 0", input.name(),
                    matrix.rows, matrix.columns));
  note_zeros(input.name(), size - matrix.size(), notes);
  return matrix;
}

}  // namespace topick

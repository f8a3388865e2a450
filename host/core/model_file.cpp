// A model file is safetensors whose last tensor is a checksum of all the bytes before it.
#include <fmt/format.h>
#include <xxhash.h>
#if __has_include(<xxh_x86dispatch.h>) && defined(__x86_64__)
#include <xxh_x86dispatch.h>  // The same calls, with the widest vectors that the CPU has.
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "core/files.hpp"
#include "core/json.hpp"
#include "core/parallel.hpp"
#include "topick/error.hpp"
#include "topick/model.hpp"

namespace topick {
namespace {

static_assert(std::endian::native == std::endian::little, "tensors are mapped as they are");

// Version 2 has more text settings, which a reader of version 1 would pass over in silence.
constexpr std::array<std::string_view, 2> kVersions{"1", "2"};
constexpr auto kMetadata = "__metadata__";
constexpr auto kChecksum = "checksum";
constexpr std::uint64_t kMostHeaderBytes = 100'000'000;  // safetensors' own limit
constexpr std::uint64_t kMostUncheckedHeaderBytes = 1 << 20;
constexpr std::int64_t kMostJsonParts = 10'000;
constexpr int kMostJsonDepth = 8;
constexpr std::size_t kWindowBytes = 32 << 20;
constexpr std::size_t kWord = sizeof(std::uint64_t);

struct TypeCode {
  std::string_view name;
  std::int64_t bytes;
};
constexpr std::array<TypeCode, 4> kTypeCodes{{{"I64", 8}, {"I32", 4}, {"F32", 4}, {"U8", 1}}};

struct Damaged {
  std::string_view why;
};

void require(bool holds, std::string_view why) {
  if (!holds) throw Damaged{why};
}

std::uint64_t read_word(std::span<const std::byte> bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes.data(), kWord);
  return word;
}

class Checksum {
 public:
  Checksum() { XXH3_64bits_reset(state_.get()); }

  void add(std::span<const std::byte> bytes) {
    XXH3_64bits_update(state_.get(), bytes.data(), bytes.size());
  }
  std::uint64_t value() const { return XXH3_64bits_digest(state_.get()); }

 private:
  std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state_{XXH3_createState(),
                                                                  XXH3_freeState};
};

/// Holds one window of the file in memory at a time.
void verify_checksum(const MappedFile& file) {
  Checksum checksum;
  for (auto rest = file.bytes().first(file.bytes().size() - kWord); !rest.empty();) {
    const std::size_t window = std::min(kWindowBytes, rest.size());
    checksum.add(rest.first(window));
    rest = rest.subspan(window);
    if (!rest.empty()) file.release_pages();
  }
  require(checksum.value() == read_word(file.bytes().last(kWord)), "its checksum does not match");
}

/// Objects find their keys by a scan and copy themselves by recursion, so both are bounded.
/// Outside the options a real is a share; another might overflow the integer that it is taken for.
Json parse(std::string_view text, bool has_any_reals = false) {
  std::int64_t parts = 0;
  return Json::parse(text, [&](int depth, Json::parse_event_t event, const Json& parsed) {
    const bool is_stray = !has_any_reals && parsed.is_number_float() && (parsed < 0 || parsed > 1);
    parts += event == Json::parse_event_t::value ? 0 : 1;
    require(depth <= kMostJsonDepth && parts <= kMostJsonParts && !is_stray,
            "its header is malformed");
    return true;
  });
}

Tensor read_tensor(const Json& entry, std::span<const std::byte> data,
                   const std::shared_ptr<const MappedFile>& file) {
  const auto* code =
      std::ranges::find(kTypeCodes, entry.at("dtype").get<std::string>(), &TypeCode::name);
  require(code != kTypeCodes.end(), "a tensor has an unknown type");
  const auto shape = entry.at("shape").get<std::vector<std::int64_t>>();
  const auto [begin, end] = entry.at("data_offsets").get<std::array<std::int64_t, 2>>();
  std::int64_t size = code->bytes;
  for (const std::int64_t extent : shape) {
    require(extent >= 0 && !__builtin_mul_overflow(size, extent, &size),
            "a tensor has a bad shape");
  }
  require(begin >= 0 && begin <= end && end <= std::ssize(data) && end - begin == size &&
              begin % code->bytes == 0,
          "a tensor is out of place");
  return {static_cast<ElementType>(code - kTypeCodes.begin()), shape, data.subspan(begin, size),
          file};
}

ModelParts read_parts(const std::filesystem::path& path) {
  const auto file = std::make_shared<const MappedFile>(path);
  const std::span<const std::byte> bytes = file->bytes();
  require(bytes.size() > 2 * kWord && bytes[kWord] == std::byte{'{'}, "it has no header");
  const std::uint64_t header_size = read_word(bytes);
  require(header_size <= std::min(kMostHeaderBytes, bytes.size() - 2 * kWord), "it is cut short");
  // The header tells a cut or newer file at once, but a long one is costly to parse on trust.
  const bool verifies_first = header_size > kMostUncheckedHeaderBytes;
  if (verifies_first) verify_checksum(*file);
  const Json header = parse({reinterpret_cast<const char*>(bytes.data()) + kWord, header_size});

  const Json& metadata = header.at(kMetadata);
  require(metadata.at("format") == "topick" && header_size % kWord == 0,
          "another program wrote it");
  if (const std::string version = metadata.at("version");
      std::ranges::count(kVersions, version) == 0) {
    throw InputError(
        fmt::format("{} has format version {}, and this topick reads up to {}: upgrade it",
                    path.string(), version, kVersions.back()));
  }
  const std::span<const std::byte> data = bytes.subspan(kWord + header_size);
  const std::uint64_t data_size = header.at(kChecksum).at("data_offsets").at(1);
  require(data.size() >= data_size, "it is cut short");
  require(data.size() == data_size, "something follows its end");
  if (!verifies_first) verify_checksum(*file);

  ModelParts parts{metadata.at("model"),
                   options_from_json(parse(metadata.at("options").get<std::string>(), true)),
                   text_settings_from_json(parse(metadata.at("text").get<std::string>()))};
  for (const auto& [name, entry] : header.items()) {
    if (name == kMetadata || name == kChecksum) continue;
    parts.tensors[name] = read_tensor(entry, data, file);
  }
  return parts;
}

}  // namespace

Model Model::load(const std::filesystem::path& path) {
  const auto damaged = [&](std::string_view why) {
    return InputError(
        fmt::format("{} is not a topick model, or is damaged: {}", path.string(), why));
  };
  try {
    return Model(read_parts(path));
  } catch (const Damaged& failure) {
    throw damaged(failure.why);
  } catch (const Json::exception&) {
    throw damaged("its header is malformed");
  }
}

void Model::save(const std::filesystem::path& path) const {
  Json header{{kMetadata,
               {{"format", "topick"},
                {"version", kVersions.back()},
                {"model", kind()},
                {"options", as_json(options()).dump()},
                {"text", as_json(parts_->text).dump()}}}};
  std::size_t offset = 0;
  const auto describe = [&](const std::string& name, std::string_view type,
                            const std::vector<std::int64_t>& shape, std::size_t size) {
    header[name] = {{"dtype", type}, {"shape", shape}, {"data_offsets", {offset, offset + size}}};
    offset += size;
  };
  // Wide types go first, which aligns every tensor without the gaps that the format forbids.
  std::vector<std::span<const std::byte>> pieces;
  for (std::size_t type = 0; type < kTypeCodes.size(); ++type) {
    for (const auto& [name, tensor] : parts_->tensors) {
      if (tensor.type != static_cast<ElementType>(type)) continue;
      describe(name, kTypeCodes[type].name, tensor.shape, tensor.bytes.size());
      pieces.push_back(tensor.bytes);
    }
  }
  describe(kChecksum, "U8", {kWord}, kWord);
  std::string text = header.dump();
  text.resize(round_up(std::ssize(text), kWord), ' ');
  const std::uint64_t header_size = text.size();
  pieces.insert(pieces.begin(),
                {std::as_bytes(std::span(&header_size, 1)), std::as_bytes(std::span(text))});

  AtomicFile file(path);
  Checksum checksum;
  for (const std::span<const std::byte> piece : pieces) {
    checksum.add(piece);
    file.write(piece);
  }
  const std::uint64_t sum = checksum.value();
  file.write(std::as_bytes(std::span(&sum, 1)));
  file.commit();
}

void check_writable(const std::filesystem::path& path) { const AtomicFile never_committed(path); }

}  // namespace topick

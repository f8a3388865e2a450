#include "topick/split.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <span>

#include "core/checks.hpp"
#include "eval/parts.hpp"
#include "export/folder.hpp"
#include "topick/error.hpp"

namespace topick {
namespace {

using enum Part;
using Path = std::filesystem::path;

constexpr std::array kPartNames{"train", "test", "known"};
constexpr auto kItemsFile = "items.csv";
constexpr auto kVocabularyFile = "vocab.txt";

std::vector<std::int32_t> places_of(std::span<const Part> parts, Part wanted) {
  std::vector<std::int32_t> places;
  for (std::int32_t i = 0; i < std::ssize(parts); ++i) {
    if (parts[i] == wanted) places.push_back(i);
  }
  return places;
}

Labels select_labels(LabelsView labels, std::span<const std::int32_t> places) {
  Labels selected;
  for (const std::int32_t place : places) selected.push_back(labels[place]);
  return selected;
}

/// The likes or ratings of one part, without the users and items that have none there.
template <class Data>
std::optional<Data> part_of(const Data& data, std::span<const Part> parts, Part wanted) {
  const SparseView all = data.by_user;
  std::vector<std::int32_t> new_index(all.columns, -1);
  for (std::int64_t entry = 0; entry < all.entries(); ++entry) {
    if (parts[entry] == wanted) new_index[all.indices[entry]] = 0;
  }
  Data part;
  for (std::int32_t item = 0; item < all.columns; ++item) {
    if (new_index[item] < 0) continue;
    new_index[item] = part.by_user.columns++;
    part.items.push_back(data.items[item]);
  }
  for (std::int32_t user = 0; user < all.rows(); ++user) {
    for (std::int64_t entry = all.offsets[user]; entry < all.offsets[user + 1]; ++entry) {
      if (parts[entry] == wanted)
        part.by_user.add(new_index[all.indices[entry]], all.values[entry]);
    }
    if (std::ssize(part.by_user.indices) == part.by_user.offsets.back()) continue;
    part.by_user.end_row();
    part.users.push_back(data.users[user]);
  }
  return part.users.empty() ? std::nullopt : std::optional(std::move(part));
}

Corpus part_of(const Corpus& corpus, std::span<const Part> parts, Part wanted) {
  const std::vector<std::int32_t> rows = places_of(parts, wanted);
  return {select_labels(corpus.ids, rows),
          corpus.titles.empty() ? Labels() : select_labels(corpus.titles, rows), corpus.vocabulary,
          select_rows(corpus.bags, rows), corpus.text};
}

void append_field(std::string& line, std::string_view field) {
  if (field.find_first_of(",;\"\t\r\n ") == field.npos) {
    line += field;
    return;
  }
  line += '"';
  for (const char c : field) line.append(c == '"' ? 2 : 1, c);
  line += '"';
}

/// The files of one fold.
class FoldWriter {
 public:
  FoldWriter(const Path& folder, std::vector<SplitFile>& written)
      : path_(folder), folder_(folder), written_(written) {}

  /// Writes a line for each element of one part, with `spell(line, element)`; no file for none.
  template <class Spell>
  void add(const std::string& name, std::string text, std::span<const Part> parts, Part wanted,
           Spell spell) {
    const std::int64_t rows = std::ranges::count(parts, wanted);
    if (rows == 0) return;
    AtomicFile& file = folder_.add(name);
    for (std::int64_t i = 0; i < std::ssize(parts); ++i) {
      if (parts[i] != wanted) continue;
      spell(text, i);
      text += '\n';
      if (text.size() < 1 << 16) continue;
      file.write(text);
      text.clear();
    }
    file.write(text);
    written_.push_back({path_ / name, rows});
  }

  template <class Spell>
  void add_parts(std::string_view extension, const std::string& header, std::span<const Part> parts,
                 Spell spell) {
    for (const Part part : {kTrain, kTest, kKnown}) {
      add(fmt::format("{}.{}", kPartNames[static_cast<int>(part)], extension), header, parts, part,
          spell);
    }
  }

  void commit() { folder_.commit(); }

 private:
  Path path_;
  ExportFolder folder_;
  std::vector<SplitFile>& written_;
};

Path folder_of(const Path& folder, const SplitSettings& settings, std::int32_t fold) {
  return settings.folds == 1 ? folder : folder / fmt::format("fold{}", fold + 1);
}

/// Calls `write(writer, assign(fold))` for each fold.
template <class Assign, class Write>
std::vector<SplitFile> write_folds(const Path& folder, const SplitSettings& settings, Assign assign,
                                   Write write) {
  std::vector<SplitFile> written;
  for (std::int32_t fold = 0; fold < std::max(settings.folds, 1); ++fold) {
    const auto parts = assign(fold);
    FoldWriter writer(folder_of(folder, settings, fold), written);
    write(writer, parts);
    writer.commit();
  }
  return written;
}

/// `value` names the third column, or is empty to leave it out.
std::vector<SplitFile> write_entries(LabelsView users, LabelsView items, SparseView by_user,
                                     std::string_view value, LabelsView times,
                                     const SplitSettings& settings, const Path& folder) {
  const std::string header = fmt::format("user,item{}{}{}\n", value.empty() ? "" : ",", value,
                                         times.empty() ? "" : ",time");
  const auto spell = [&](std::string& line, std::int64_t entry) {
    const auto next_user = std::ranges::upper_bound(by_user.offsets, entry);
    append_field(line, users[next_user - by_user.offsets.begin() - 1]);
    append_field(line += ',', items[by_user.indices[entry]]);
    if (!value.empty()) fmt::format_to(std::back_inserter(line), ",{}", by_user.values[entry]);
    if (!times.empty()) append_field(line += ',', times[entry]);
  };
  return write_folds(
      folder, settings,
      [&](std::int32_t fold) { return assign_entries(by_user, times, settings, fold); },
      [&](FoldWriter& writer, const EntryParts& parts) {
        writer.add_parts("csv", header, parts.entries, spell);
        writer.add(kItemsFile, "item\n", parts.items, kTest,
                   [&](std::string& line, std::int32_t item) { append_field(line, items[item]); });
      });
}

}  // namespace

Split split(const Dataset& data, const SplitSettings& settings, LabelsView times,
            std::int32_t fold) {
  if (data.likes.has_value() == data.ratings.has_value() && (data.likes || !data.documents))
    throw InputError("give --likes or --ratings, but not both, or else --docs");
  check_dataset(data);
  Split result{.train = {.titles = data.titles}};
  const auto split_entries = [&](auto member) {
    const auto& whole = *(data.*member);
    const EntryParts parts = assign_entries(whole.by_user, times, settings, fold);
    result.train.documents = data.documents;
    result.train.*member = part_of(whole, parts.entries, kTrain);
    result.test.held_out.*member = part_of(whole, parts.entries, kTest);
    result.test.known.*member = part_of(whole, parts.entries, kKnown);
    result.cold_items = select_labels(whole.items, places_of(parts.items, kTest));
  };
  if (data.likes) {
    split_entries(&Dataset::likes);
  } else if (data.ratings) {
    split_entries(&Dataset::ratings);
  } else {
    const std::vector<Part> parts = assign_documents(data.documents->ids.size(), settings, fold);
    result.train.documents = part_of(*data.documents, parts, kTrain);
    result.test.held_out.documents = part_of(*data.documents, parts, kTest);
  }
  return result;
}

std::vector<Path> split_paths(const Path& folder, const SplitSettings& settings) {
  std::vector<Path> paths;
  for (std::int32_t fold = 0; fold < settings.folds; ++fold) {
    const Path own = folder_of(folder, settings, fold);
    paths.insert(paths.end(), {own / kItemsFile, own / kVocabularyFile});
    for (const std::string part : kPartNames)
      paths.insert(paths.end(), {own / (part + ".csv"), own / (part + ".ldac")});
  }
  return paths;
}

std::vector<SplitFile> write_split(const Timed<Likes>& likes, const SplitSettings& settings,
                                   const Path& folder) {
  const auto& [users, items, by_user] = likes.data;
  const bool weighted = std::ranges::any_of(by_user.values, [](float w) { return w != 1; });
  return write_entries(users, items, by_user, weighted ? "weight" : "", likes.times, settings,
                       folder);
}

std::vector<SplitFile> write_split(const Timed<Ratings>& ratings, const SplitSettings& settings,
                                   const Path& folder) {
  const auto& [users, items, by_user] = ratings.data;
  return write_entries(users, items, by_user, "rating", ratings.times, settings, folder);
}

std::vector<SplitFile> write_split(const Texts& documents, const SplitSettings& settings,
                                   const Path& folder) {
  const auto spell = [&](std::string& line, std::int32_t document) {
    std::string text(documents.texts[document]);
    std::ranges::replace_if(text, [](char c) { return c == '\n' || c == '\r'; }, ' ');
    text.erase(text.find_last_not_of(' ') + 1);
    append_field(line, documents.ids[document]);
    append_field(line += ',', text);
  };
  return write_folds(
      folder, settings,
      [&](std::int32_t fold) { return assign_documents(documents.ids.size(), settings, fold); },
      [&](FoldWriter& writer, std::span<const Part> parts) {
        writer.add_parts("csv", "id,text\n", parts, spell);
      });
}

std::vector<SplitFile> write_split(const Corpus& documents, const SplitSettings& settings,
                                   const Path& folder) {
  const SparseView bags = documents.bags;
  const auto spell = [&](std::string& line, std::int32_t document) {
    line += std::to_string(bags.length(document));
    for (std::int64_t i = bags.offsets[document]; i < bags.offsets[document + 1]; ++i)
      fmt::format_to(std::back_inserter(line), " {}:{:.0f}", bags.indices[i], bags.values[i]);
  };
  return write_folds(
      folder, settings,
      [&](std::int32_t fold) { return assign_documents(bags.rows(), settings, fold); },
      [&](FoldWriter& writer, std::span<const Part> parts) {
        writer.add_parts("ldac", "", parts, spell);
        writer.add(
            kVocabularyFile, "", std::vector(bags.columns, kTrain), kTrain,
            [&](std::string& line, std::int32_t word) { line += documents.vocabulary[word]; });
      });
}

}  // namespace topick

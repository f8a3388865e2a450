#include "inputs.hpp"

#include <algorithm>
#include <array>

namespace topick::cli {
namespace {

template <class Format>
std::map<std::string, Format> with_shared_names(std::map<std::string, Format> formats) {
  for (const char* name : {"table", "csv", "tsv", "jsonl", "movielens"})
    formats[name] = Format::kTable;
  for (const char* name : {"uci", "mm", "npz"}) formats[name] = Format::kMatrix;
  formats["ctr"] = Format::kCountedLists;
  return formats;
}

std::map<std::string, LikesFormat> likes_formats() {
  return with_shared_names<LikesFormat>(
      {{"lists", LikesFormat::kLists}, {"libmf", LikesFormat::kTable}});
}

std::map<std::string, DocumentsFormat> documents_formats() {
  using enum DocumentsFormat;
  return with_shared_names<DocumentsFormat>({{"lines", kLines},
                                             {"ldac", kLdaC},
                                             {"svmlight", kSvmLight},
                                             {"svmlight0", kSvmLightFromZero},
                                             {"mallet", kMallet},
                                             {"gibbslda", kGibbsLda},
                                             {"conllu", kConllU},
                                             {"folder", kFolder}});
}

constexpr const char* kFormatHelp = "Where the file does not show it";
constexpr const char* kEncodingHelp =
    "Of text files, such as latin1, gb18030 or windows-1251 (UTF-8)";

Flag declare_documents_with(const std::string& format_names, Flags flags, DocumentsFile& file,
                            const std::string& help) {
  const Flag path = flags.path("--docs", file.path, help);
  flags.path("--vocab", file.vocabulary, "The words of bags of words, one a line").needs(path);
  flags.choice(format_names, file.format, documents_formats(), kFormatHelp);
  flags.value("--id-column", file.id_column, "By name, or by position from 1; 'none' numbers rows");
  flags.value("--text-columns", file.text_columns, "By name or position").split_at_commas();
  flags.toggle("--transpose-docs", file.transposed, "The matrix has a row for each word")
      .needs(path);
  flags.value("--encoding", file.encoding, kEncodingHelp);
  return path;
}

void declare_columns(Flags flags, LikesFile& file, const std::string& transpose_names) {
  flags.value("--columns", file.columns, "Of user,item[,value[,time]], by name or position from 1")
      .split_at_commas();
  flags.toggle(transpose_names, file.transposed, "The file has items in the place of users");
}

}  // namespace

Flag declare_documents(Flags flags, DocumentsFile& file, const std::string& help) {
  return declare_documents_with("--format,--docs-format", flags, file, help);
}

Flag declare_pairs(Flags flags, LikesFile& file, const std::string& help) {
  const Flag path = flags.path("--pairs", file.path, help);
  flags.choice("--format", file.format, likes_formats(), kFormatHelp);
  declare_columns(flags, file, "--transpose-pairs");
  flags.value("--encoding", file.encoding, kEncodingHelp);
  return path;
}

void declare_options(Flags flags, const ModelInfo& model, Options& options) {
  for (const OptionSpec& spec : model.options) {
    const std::string names = "--" + spec.name + (spec.alias.empty() ? "" : ",--" + spec.alias);
    if (spec.type == OptionType::kFlag) {
      flags.on_flag(names, [&] { options.set(spec.name, true); }, spec.help);
      continue;
    }
    const std::string fallback = spec.fallback ? to_string(*spec.fallback) : "chosen from the data";
    flags
        .callback(
            names, [&](const std::string& value) { options.set(spec.name, value); },
            spec.help + " (" + fallback + ")")
        .shown_as(spec.type == OptionType::kInteger ? "INT"
                  : spec.type == OptionType::kReal  ? "FLOAT"
                                                    : "TEXT");
  }
  flags.aliases(model.aliases);
}

void declare_model_file(Flags flags, std::filesystem::path& path) {
  flags.path("FILE", path, "A trained model; name it before any flag that takes a list")
      .shown_as("")
      .required();
}

void DataFiles::declare(Flags flags) {
  Flags input = flags.group("Input");
  input.path("--likes", likes.path,
             "A table of user,item[,weight], lines of 'user item item ...', or a sparse matrix");
  input.path("--ratings", ratings, "A table of user,item,rating[,time], or a sparse matrix");
  input.choice("--likes-format,--ratings-format", likes.format, likes_formats(), kFormatHelp);
  declare_columns(input, likes, "--transpose-likes,--transpose-ratings");
  declare_documents_with("--docs-format", input, documents, kDocumentsHelp);
  input.value("--likes-encoding,--ratings-encoding", likes.encoding,
              "Where it differs from --encoding");
  input.path("--titles", titles, "A table of items, to take only titles from");
  // Flags take their values in the order of their declaration, so this one sees the others'.
  input
      .callback(
          "--format", [this](const std::string& name) { set_format(name); },
          "As --docs-format or --likes-format, whichever fits")
      .shown_as("NAME");
}

void DataFiles::set_format(const std::string& name) {
  const Inputs inputs = given();
  const bool fits_documents = inputs.documents && documents.format == DocumentsFormat::kDetect &&
                              documents_formats().contains(name);
  const bool fits_likes = (inputs.likes || inputs.ratings) &&
                          likes.format == LikesFormat::kDetect && likes_formats().contains(name);
  if (!fits_documents && !fits_likes)
    throw InputError(
        "--format " + name +
        " fits no file of this call; --help lists the choices of --docs-format and --likes-format");
  if (fits_documents && fits_likes && name != "ctr" && name != "movielens")
    throw InputError("--format " + name +
                     " could mean either file; pass --docs-format or --likes-format");
  if (fits_documents) documents.format = documents_formats().at(name);
  if (fits_likes) likes.format = likes_formats().at(name);
}

LikesFile DataFiles::feedback_in(const std::filesystem::path& path) const {
  LikesFile file = likes;
  file.path = path;
  if (file.encoding.empty()) file.encoding = documents.encoding;
  return file;
}

Inputs DataFiles::given() const {
  return {!documents.path.empty(), !likes.path.empty(), !ratings.empty()};
}

double DataFiles::bytes() const {
  double total = 0;
  for (const auto& input : {likes.path, ratings, documents.path}) {
    if (std::error_code absent; std::filesystem::is_regular_file(input, absent))
      total += static_cast<double>(std::filesystem::file_size(input));
  }
  return total;
}

void DataFiles::refuse_to_overwrite(const std::filesystem::path& output) const {
  std::vector<std::filesystem::path> inputs = text.files();
  inputs.insert(inputs.end(), {likes.path, ratings, documents.path, documents.vocabulary, titles});
  for (std::filesystem::path input : inputs) {
    if (input == "-") input = "/dev/stdin";
    std::error_code absent;
    // A path may lead into an archive.
    while (!exists(input, absent) && input.has_relative_path()) input = input.parent_path();
    if (equivalent(input, output, absent) && !is_directory(input, absent))
      throw InputError("-o " + output.string() + " would overwrite an input");
  }
}

Dataset DataFiles::read(Inputs wanted, const Notes& notes) const {
  if (std::ranges::count(
          std::array{likes.path, ratings, documents.path, documents.vocabulary, titles}, "-") > 1)
    throw InputError("only one file can come from standard input");
  if (documents.path.empty() && text.given())
    throw InputError("the text options have no text to work on; give --docs, or leave them out");
  Dataset data;
  if (!likes.path.empty()) data.likes = read_likes(feedback_in(likes.path), notes);
  if (!ratings.empty()) data.ratings = read_ratings(feedback_in(ratings), notes);
  if (!titles.empty())
    data.titles = read_titles(
        {.path = titles, .id_column = documents.id_column, .encoding = documents.encoding}, notes);
  if (documents.path.empty()) return data;
  if (!wanted.documents) {
    notes("this model takes only titles from --docs; hybrid and ctr learn from the text");
    if (titles.empty()) data.titles = read_titles(documents, notes);
    return data;
  }
  data.documents = read_documents(documents, text.settings(documents.encoding), notes);
  return data;
}

}  // namespace topick::cli

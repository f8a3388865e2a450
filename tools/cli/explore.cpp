#include "topick/explore.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <numeric>

#include "commands.hpp"
#include "inputs.hpp"
#include "results.hpp"
#include "topick/explain.hpp"

namespace topick::cli {
namespace {

constexpr double kTypicalLloydSteps = 30;

/// What flags call each Subject, and what help does.
constexpr std::array<std::array<const char*, 2>, 4> kSubjects{
    {{"item", "items"}, {"user", "users"}, {"doc", "documents"}, {"word", "words"}}};

void declare_min_count(Flags flags, std::optional<std::int32_t>& min_count) {
  flags
      .value("--min-count", min_count,
             "Count those with fewer likes or tokens as too rare (chosen from the data)")
      .within(0, INT32_MAX);
}

std::vector<std::int32_t> all_members(const Space& space) {
  std::vector<std::int32_t> members(space.ids().size());
  std::iota(members.begin(), members.end(), 0);
  return members;
}

/// Rows that end with a member's title, where there are titles and people read them.
class MemberRows {
 public:
  MemberRows(const Space& space, Style style)
      : space_(space), style_(style), titled_(style != Style::kCsv && !space.titles().empty()) {}

  /// The columns are a member, `second` and a score.
  Results start(const std::string& second) const {
    std::vector<std::string> columns{std::string(space_.noun()), second, "score"};
    if (titled_) columns.emplace_back("title");
    return {style_, columns};
  }
  Results& member(Results& row, std::int32_t index) const {
    return space_.noun() == "word" ? row.text(space_.ids()[index]) : row.id(space_.ids()[index]);
  }
  void end_with_title_of(Results& row, std::int32_t index) const {
    if (titled_) row.text(space_.titles()[index]);
  }

 private:
  const Space& space_;
  Style style_;
  bool titled_;
};

struct Similar {
  void declare(Flags flags) {
    declare_model_file(flags, file);
    Flags which = flags.one_of_group("To what");
    for (std::size_t i = 0; i < kSubjects.size(); ++i) {
      const auto [flag, plural] = kSubjects[i];
      which.value(fmt::format("--{}", flag), ids[i], fmt::format("These {}", plural));
      which.on_flag(
          fmt::format("--all-{}s", flag), [this, i] { all = static_cast<Subject>(i); },
          fmt::format("All {}", plural));
    }
    flags.count("-n", count, 1, "Neighbours for each");
    declare_min_count(flags, min_count);
  }
  void run(const Common& common) const;

  std::filesystem::path file;
  std::array<std::vector<std::string>, kSubjects.size()> ids;
  std::optional<Subject> all;
  std::int32_t count = 10;
  std::optional<std::int32_t> min_count;
};

void Similar::run(const Common& common) const {
  const Notes notes = notes_for(common);
  const auto given = std::ranges::max_element(ids, {}, std::ranges::size);
  const Space space(Model::load(file), all.value_or(static_cast<Subject>(given - ids.begin())),
                    min_count, notes);
  const std::vector<std::int32_t> members =
      all ? all_members(space) : space.find(as_labels(*given));
  const Device device =
      open_device(common, 1.0 * members.size() * space.ids().size() * space.dimensions());

  const MemberRows layout(space, output_style(common.json));
  Results results = layout.start("similar");
  const std::int64_t length = std::min(count, space.ids().size());
  const std::size_t batch = rows_of_a_batch(length + space.dimensions());
  for (std::size_t first = 0; first < members.size(); first += batch) {
    const auto some = std::span(members).subspan(first, std::min(batch, members.size() - first));
    const auto lists = space.similar(some, count, device);
    for (std::size_t i = 0; i < some.size() && !all; ++i) {
      if (lists[i].empty()) notes(fmt::format("nothing is like '{}'", space.ids()[some[i]]));
    }
    results.in_parallel(std::ssize(some), 3 * length, [&](Results& rows, std::int64_t i) {
      for (const auto [other, score] : lists[i]) {
        layout.member(layout.member(rows, some[i]), other).number(score);
        layout.end_with_title_of(rows, other);
      }
    });
  }
  results.finish();
}

struct FindClusters {
  void declare(Flags flags) {
    declare_model_file(flags, file);
    flags.choice("--of", subject,
                 {{"items", Subject::kItems},
                  {"users", Subject::kUsers},
                  {"docs", Subject::kDocuments},
                  {"documents", Subject::kDocuments},
                  {"words", Subject::kWords}},
                 "What to cluster (items, or else documents)");
    flags.value("-k,--clusters", clusters, "Number of clusters (chosen from the data)")
        .within(1, INT32_MAX);
    flags.value("--seed", seed, "Seed of the random numbers (1)").within(0, 1e18);
    declare_min_count(flags, min_count);
    flags.toggle("--summary", only_summary, "Describe each cluster, and do not list the members");
    flags.count("--examples", examples, 1, "Members and traits in a cluster's summary");
  }
  void run(const Common& common) const;

  std::filesystem::path file;
  Subject subject = Subject::kItems;
  std::optional<std::int32_t> clusters, min_count;
  std::int64_t seed = 1;
  bool only_summary = false;
  std::int32_t examples = ClusterSettings().examples;
};

void print_members(const Space& space, const Clustering& found, Style style) {
  std::vector<std::int32_t> order = all_members(space);
  if (style == Style::kTable) {
    std::ranges::sort(order, {}, [&](std::int32_t member) {
      return std::tuple(found.members[member].index, -found.members[member].weight, member);
    });
  }
  const MemberRows layout(space, style);
  Results results = layout.start("cluster");
  for (const std::int32_t member : order) {
    layout.member(results, member)
        .integer(found.members[member].index)
        .number(found.members[member].weight);
    layout.end_with_title_of(results, member);
  }
  results.finish();
}

void print_summary(const Space& space, const Clustering& found, Style style) {
  Json json = Json::array();
  Results results(style, {"cluster", "size", "cohesion", "traits", "examples"});
  for (std::int32_t number = 0; number < std::ssize(found.clusters); ++number) {
    const Cluster& cluster = found.clusters[number];
    std::vector<std::string_view> examples;
    examples.reserve(cluster.examples.size());
    for (const std::int32_t member : cluster.examples) {
      examples.push_back(Names{space.ids(), space.titles()}[member]);
    }
    const std::string names = fmt::to_string(fmt::join(examples, " | "));
    const std::string traits = fmt::to_string(fmt::join(cluster.traits, " | "));
    if (style == Style::kJson) {
      json.push_back({{"cluster", number},
                      {"size", cluster.size},
                      {"cohesion", cluster.cohesion},
                      {"traits", cluster.traits},
                      {"examples", examples}});
    } else if (style == Style::kCsv) {
      results.integer(number).integer(cluster.size).number(cluster.cohesion);
      results.text(traits).text(names);
    } else {
      print(fmt::format("Cluster {}: {} {}{}, cohesion {:.2f}\n", number, cluster.size,
                        space.noun(), cluster.size == 1 ? "" : "s", cluster.cohesion));
      if (!traits.empty()) print("  marked by  " + printable(traits) + "\n");
      print("  such as    " + printable(names) + "\n");
    }
  }
  if (style == Style::kJson) print_json(json);
  if (style == Style::kCsv) results.finish();
}

void FindClusters::run(const Common& common) const {
  const Notes notes = notes_for(common);
  const Space space(Model::load(file), subject, min_count, notes);
  const Device device = open_device(
      common, kTypicalLloydSteps * clusters.value_or(1) * space.ids().size() * space.dimensions());
  const Clustering found =
      space.cluster({clusters, static_cast<std::uint64_t>(seed), examples}, device);
  if (std::ssize(found.clusters) < clusters) {
    notes(fmt::format("the {}s are so alike that they make only {} of the {} clusters",
                      space.noun(), found.clusters.size(), *clusters));
  }
  const Style style = output_style(common.json);
  if (!only_summary) print_members(space, found, style);
  if (!only_summary && style == Style::kTable) print("\n");
  if (only_summary || style == Style::kTable) print_summary(space, found, style);
}

struct Section {
  const char* name;
  Reasons Explanation::* reasons;
  const char* heading;
};

constexpr std::array<Section, 9> kSections{
    {{"tastes", &Explanation::tastes, "The user's tastes"},
     {"typical", &Explanation::typical, "Past likes most typical of the user"},
     {"likes", &Explanation::likes, "Past likes that raise the score"},
     {"topics", &Explanation::topics, "Topics that raise the score"},
     {"words", &Explanation::words, "The item's words behind those topics"},
     {"text", &Explanation::text, "What its text is about"},
     {"added", &Explanation::added, "Topics that its readers add"},
     {"removed", &Explanation::removed, "Topics that its readers take away"},
     {"similar", &Explanation::similar, "Items like it"}}};

void print_for_people(const Explanation& why) {
  print(fmt::format("{}, with {} reader{}\n",
                    printable(why.title.empty() ? why.item : why.title + " (" + why.item + ")"),
                    why.readers, why.readers == 1 ? "" : "s"));
  if (const auto& verdict = why.verdict) {
    print(fmt::format("Score {:.6g}, {}{}\n", verdict->score,
                      verdict->rank ? fmt::format("number {} for this user", *verdict->rank)
                                    : "not recommended because the user has it already",
                      verdict->baseline.value_or(0) != 0
                          ? fmt::format("; a stranger's would be {:.6g}", *verdict->baseline)
                          : ""));
  }
  for (const Section& section : kSections) {
    const Reasons& reasons = why.*section.reasons;
    if (reasons.empty()) continue;
    print(fmt::format("\n{}\n", section.heading));
    std::size_t width = 0;
    for (const Reason& reason : reasons) width = std::max(width, reason.id.size());
    for (const auto& [id, weight, label] : reasons) {
      print(printable(fmt::format("{:#13.6g}  {:{}}{}", weight, id, label.empty() ? 0 : width + 2,
                                  label)) +
            "\n");
    }
  }
}

void print_as_csv(const Explanation& why) {
  Results results(Style::kCsv, {"part", "id", "weight", "label"});
  const auto about_item = [&](const char* part) -> Results& {
    return results.id(part).id(why.item);
  };
  about_item("readers").integer(why.readers).text(why.title);
  if (const auto& verdict = why.verdict) {
    about_item("score").number(verdict->score).text(why.title);
    if (verdict->rank) about_item("rank").integer(*verdict->rank).text(why.title);
    if (verdict->baseline) about_item("baseline").number(*verdict->baseline).text(why.title);
  }
  for (const Section& section : kSections) {
    for (const auto& [id, weight, label] : why.*section.reasons) {
      results.id(section.name);
      (section.reasons == &Explanation::words ? results.text(id) : results.id(id)).number(weight);
      results.text(label);
    }
  }
  results.finish();
}

void print_as_json(const Explanation& why) {
  Json json{{"item", why.item}, {"title", why.title}, {"readers", why.readers}};
  if (const auto& verdict = why.verdict) {
    json["score"] = verdict->score;
    json["rank"] = verdict->rank ? Json(*verdict->rank) : Json();
    json["baseline"] = verdict->baseline ? Json(*verdict->baseline) : Json();
  }
  for (const Section& section : kSections) {
    Json& list = json[section.name] = Json::array();
    for (const auto& [id, weight, label] : why.*section.reasons)
      list.push_back({{"id", id}, {"weight", weight}, {"label", label}});
  }
  print_json(json);
}

struct Explain {
  void declare(Flags flags) {
    declare_model_file(flags, file);
    const Flag known = flags.callback(
        "--user", [this](const std::string& id) { user = id; }, "A user that the model knows");
    flags.value("--liked", liked, "A new user who likes these items").excludes(known);
    flags.callback(
        "--item", [this](const std::string& id) { item = id; },
        "The item; the user's top recommendation if not given");
    flags.count("-n", count, 1, "Reasons of each kind");
  }

  void run(const Common& common) const {
    const Explanation why = explain(Model::load(file), {user, as_labels(liked), item, count},
                                    open_device(common, 0), notes_for(common));
    const Style style = output_style(common.json);
    if (style == Style::kTable) print_for_people(why);
    if (style == Style::kCsv) print_as_csv(why);
    if (style == Style::kJson) print_as_json(why);
  }

  std::filesystem::path file;
  std::optional<std::string> user, item;
  std::vector<std::string> liked;
  std::int32_t count = Question().reasons;
};

}  // namespace

void add_explore(Flags program) {
  program.command<Similar>("similar", "Find similar items, users, documents or words");
  program.command<FindClusters>("cluster", "Group items, users, documents or words by k-means");
  program.command<Explain>("explain", "Show why an item is recommended, and how readers see it");
}

}  // namespace topick::cli

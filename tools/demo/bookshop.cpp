// Writes a made-up bookshop: blurbs drawn from twelve shelves' words, and readers who each keep to
// a shelf or two. The same seed gives the same files everywhere.
#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <iterator>
#include <random>
#include <set>
#include <sstream>
#include <string>
#include <vector>

namespace {

// Earlier words are more frequent.
constexpr std::array kShelves{
    "detective murder inspector alibi witness clue suspect poison motive verdict corpse confession "
    "ransom blackmail",
    "starship planet galaxy orbit alien robot colony nebula asteroid reactor airlock signal "
    "android comet",
    "dragon wizard sword kingdom spell quest throne elf prophecy castle goblin amulet sorcery rune",
    "recipe oven butter garlic pastry sauce kitchen bread spice roast soup dough vinegar saffron",
    "garden seed soil blossom compost rose hedge orchard seedling tulip greenhouse mulch fern "
    "trellis",
    "ship captain harbour storm sail voyage island anchor tide pirate lighthouse compass mutiny "
    "reef",
    "empire war treaty siege emperor revolution dynasty army senate republic conquest legion "
    "cavalry rebellion",
    "love wedding heart kiss courtship summer promise ballroom longing bride letter jealousy waltz "
    "elopement",
    "atom quantum particle gravity energy theory experiment electron relativity photon entropy "
    "neutron laser magnet",
    "market money investor profit bank trade inflation budget debt dividend capital price wage "
    "auction",
    "mountain summit glacier trail rope avalanche ridge expedition altitude cliff tent valley "
    "crevasse ascent",
    "music piano orchestra melody violin symphony rhythm opera choir concert jazz cello harmony "
    "sonata"};
constexpr std::array kLinks{" and the ", " of the ", ", a ", " with a ", " in the ", ". The "};

constexpr int kBooks = 1200;
constexpr int kUnreadBooks = 60;  // the last ones, which nobody has liked yet
constexpr int kNewBooks = 36;     // not in the catalogue at all
constexpr int kReaders = 1500;

class Bookshop {
 public:
  explicit Bookshop(unsigned seed) : random_(seed) {
    for (const char* shelf : kShelves) {
      std::istringstream line(shelf);
      words_.emplace_back(std::istream_iterator<std::string>(line),
                          std::istream_iterator<std::string>());
    }
  }

  void write_books(std::ostream& out, int first, int count) {
    out << "item\ttitle\ttext\n";
    for (int book = first; book < first + count; ++book) {
      const int shelf = book % kShelfCount;
      const int second_shelf = any(kShelfCount);
      const std::string subject = word_from(shelf);
      std::string object = subject;
      while (object == subject) object = word_from(shelf);
      out << 'b' << book << "\tThe " << capitalised(subject) << " and the " << capitalised(object)
          << "\tThe " << subject;
      for (int words = 20 + any(30); words > 0; --words) {
        out << kLinks[any(kLinks.size())] << word_from(any(5) == 0 ? second_shelf : shelf);
      }
      out << ".\n";
    }
  }

  void write_likes(std::ostream& out) {
    out << "user\titem\n";
    for (int reader = 0; reader < kReaders; ++reader) {
      const std::array tastes{any(kShelfCount), any(kShelfCount)};
      std::set<int> liked;
      for (const int wanted = 5 + skewed(30); std::ssize(liked) < wanted;) {
        const int shelf = any(12) == 0 ? any(kShelfCount) : tastes[skewed(2)];
        liked.insert(skewed((kBooks - kUnreadBooks) / kShelfCount) * kShelfCount + shelf);
      }
      for (const int book : liked) out << reader << "\tb" << book << '\n';
    }
  }

 private:
  static constexpr int kShelfCount = kShelves.size();

  // The standard's distributions differ between libraries; its generators do not.
  int any(int count) { return static_cast<int>(random_() % count); }
  int skewed(int count) { return std::min({any(count), any(count)}); }
  std::string word_from(int shelf) { return words_[shelf][skewed(std::ssize(words_[shelf]))]; }

  static std::string capitalised(std::string word) {
    word[0] = static_cast<char>(std::toupper(word[0]));
    return word;
  }

  std::mt19937 random_;
  std::vector<std::vector<std::string>> words_;
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2 || argc > 3) {
    std::cerr << "usage: topick-bookshop FOLDER [SEED]\n";
    return 2;
  }
  const std::filesystem::path folder = argv[1];
  std::filesystem::create_directories(folder);
  const auto write = [&](const char* name, auto fill) {
    std::ofstream out(folder / name);
    fill(out);
    if (!out.flush()) throw std::runtime_error("cannot write " + (folder / name).string());
  };
  Bookshop shop(argc == 3 ? std::stoul(argv[2]) : 1);
  write("items.tsv", [&](std::ostream& out) { shop.write_books(out, 0, kBooks); });
  write("new-items.tsv", [&](std::ostream& out) { shop.write_books(out, kBooks, kNewBooks); });
  write("likes.tsv", [&](std::ostream& out) { shop.write_likes(out); });
  return 0;
} catch (const std::exception& failure) {
  std::cerr << "topick-bookshop: " << failure.what() << '\n';
  return 1;
}

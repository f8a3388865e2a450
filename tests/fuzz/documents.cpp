// Documents as tables and as kinds of lines; titles, and lists of ids.
#include <array>

#include "fuzz/results.hpp"

namespace topick::fuzz {

std::vector<std::string> seeds() {
  return {"0sep=,\nid,title,text,label\n1,Tea,\"cup,\n\"\"pot\"\"\",a\n2,Oak,elm,b\n",
          "0{\"id\":7,\"text\":[\"tea\",\"cup\"]}\n{\"id\":8,\"title\":\"oak\"}\n",
          "01::Tea: Two (1995)::Drama|War\n",
          "01|Tea|||x|0|1|0|0|0|0|0|0|0|0|0|0|0|0|0|0|0|0|1\n",
          "0# sent_id = a\n1\ttea\t_\t_\t_\t_\t_\t_\t_\t_\n\n",
          "2tea cup\n\noak\n",
          "3d1 en tea cup\nd2\ten\toak\n",
          "42\ntea\noak\n",
          "5# newdoc id = a\n1\ttea\t_\t_\t_\t_\t_\t_\t_\t_\n",
          "6id\tname\n1\t\"Tea\n2\tOak\n",
          "7item\n007\n\"a,b\"\n"};
}

void parse(std::string_view bytes) {
  using enum DocumentsFormat;
  constexpr std::array kFormats{kDetect, kTable, kLines, kMallet, kGibbsLda, kConllU};
  const int choice = take_choice(bytes);
  DocumentsFile file{file_of(bytes)};
  if (choice / 8 % 2 == 1) file.id_column = choice >= 128 ? "none" : "2";
  if (choice / 16 % 2 == 1) file.text_columns = {"notes", "1"};
  if (choice % 8 == 6) {
    require_valid({.titles = read_titles(file)});
  } else if (choice % 8 == 7) {
    require(read_item_ids(file.path).size() <= read_words(file.path).size(), "an id a line");
  } else {
    file.format = kFormats[choice % 8];
    parse_documents(file);
  }
}

}  // namespace topick::fuzz

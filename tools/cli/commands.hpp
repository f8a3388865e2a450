// Each command is its arguments and a function. command_line.cpp fills the one and calls the other.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "console.hpp"
#include "topick/topick.hpp"

namespace topick::cli {

struct Train {
  std::string model, output;
  LikesFile likes;
  DocumentsFile documents;
  std::string titles, stop_words;
  TextSettings text;
  Options options;
};

struct Recommend {
  std::string model;
  std::vector<std::string> users, liked;
  bool all_users = false;
  std::int32_t count = 10;
  std::string candidates;
  DocumentsFile new_items;
  bool only_new = false;
};

struct ShowTopics {
  std::string model;
  std::int32_t words = 10;
  std::int32_t documents = 0;
};

struct Infer {
  std::string model;
  DocumentsFile documents;
};

struct Export {
  std::string model, format, folder;
};

struct Info {
  std::string model;
};

struct ListModels {};
struct ListDevices {};

void run(const Train& call, const Common& common);
void run(const Recommend& call, const Common& common);
void run(const ShowTopics& call, const Common& common);
void run(const Infer& call, const Common& common);
void run(const Export& call, const Common& common);
void run(const Info& call, const Common& common);
void run(const ListModels& call, const Common& common);
void run(const ListDevices& call, const Common& common);

}  // namespace topick::cli

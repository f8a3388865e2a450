#pragma once

#include <memory>
#include <string_view>
#include <vector>

namespace topick {

/// A JSON object as text. Numbers stay as typed, null is empty, and whatever a list or an inner
/// object holds is joined by newlines.
class JsonRow {
 public:
  struct Field {
    std::string_view key, value;
  };

  JsonRow();
  ~JsonRow();

  /// Replaces the fields by those of the object in `line`. False if it is not one whole object.
  bool parse(std::string_view line);

  std::vector<Field> fields;

 private:
  class Parser;
  std::unique_ptr<Parser> parser_;
};

}  // namespace topick

#include "commands.hpp"
#include "inputs.hpp"
#include "results.hpp"

namespace topick::cli {
namespace {

struct Tokenize {
  void declare(Flags flags) {
    flags.path("FILE", model, "A trained model, whose rules and vocabulary to use").shown_as("");
    declare_documents(flags, documents, "A table of documents, or lines of text").required();
    text.declare(flags);
  }

  void run(const Common& common) const {
    if (!model.empty() && text.given())
      throw InputError(
          "a model reads text as it was trained to; leave out the model or the text options");
    const Notes notes = notes_for(common);
    const auto given = read_documents_as_given(documents, notes);
    const Texts* const texts = std::get_if<Texts>(&given);
    if (texts == nullptr)
      throw InputError(documents.path.string() + " holds bags of words, not text");
    const Labels words = model.empty()
                             ? tokenize(texts->texts, text.settings(documents.encoding), notes)
                             : tokenize(texts->texts, Model::load(model), notes);
    Results results(output_style(common.json), {"id", "text"});
    for (std::int32_t i = 0; i < words.size(); ++i) results.id(texts->ids[i]).text(words[i]);
    results.finish();
  }

  std::filesystem::path model;
  DocumentsFile documents;
  TextFlags text;
};

}  // namespace

void add_tokenize(Flags program) {
  program.command<Tokenize>("tokenize", "Show the words that a model sees in documents");
}

}  // namespace topick::cli

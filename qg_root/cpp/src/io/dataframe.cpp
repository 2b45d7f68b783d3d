#include "qg/dataframe.hpp"

#include <optional>

#include "io/frame_guard.hpp"
#include "io/processor.hpp"
#include "io/selector.hpp"
#include "qg/branches.hpp"
#include "qg/features.hpp"

namespace qg {
namespace {

using Tags = ROOT::RVec<Tag>;

/// The scratch memory of one processing slot. Nothing in it outlasts a call, since the variations
/// of a frame take turns with it.
struct Slot {
  Processor processor;
  Selector selector;
  Row row;
  JetTable table{};
  Choices choices{};

  Tags tag(const ColumnLink& columns, const std::optional<Model>& model) {
    row.load(columns), table.clear(), choices.clear();
    processor.process(row, table), processor.finish(table);
    Tags tags(table.jets.size());
    if (model) selector.select(row, table.jets.data(), tags.size(), choices);
    const std::size_t width = table.features.empty() ? 0 : kFeatures;
    for (std::size_t i = 0; i < tags.size(); ++i)
      tags[i] =
          model ? model->tag(combine(table.entries[0], table.jets[i], choices.jets[i]),
                             &table.counts[i * model->bins()], table.features.data() + i * width)
                : Tag{table.counts[i]};
    return tags;
  }
};

/// A hidden column of each entry's tags, from which the named ones follow.
class Tagging {
 public:
  Tagging(ROOT::RDF::RNode frame, const Layout& layout, const Recipe& recipe,
          std::optional<Model> model)
      : node(frame), single_(layout.link == Link::Single) {
    Columns columns(frame);
    const Slot slot{Processor(columns, layout, recipe), Selector(&columns, layout, recipe),
                    columns.make_row()};
    const auto slots = std::make_shared<std::vector<Slot>>(frame.GetNSlots(), slot);
    const auto tag = [slots, model](unsigned index, const ColumnLink& last) {
      return (*slots)[index].tag(last, model);
    };
    node = guard_files(columns).DefineSlot(tags_, tag, {columns.last_link()});
  }

  template <class T>
  void define(const std::string& name, T Tag::* field) {
    const auto one = [field](const Tags& tags) { return tags[0].*field; };
    const auto each = [field](const Tags& tags) {
      return ROOT::VecOps::Map(tags, [field](const Tag& tag) { return tag.*field; });
    };
    node = single_ ? node.Define(name, one, {tags_}) : node.Define(name, each, {tags_});
  }

  ROOT::RDF::RNode node;

 private:
  bool single_;
  std::string tags_ = hidden_name();
};

}  // namespace

ROOT::RDF::RNode define_nsd(ROOT::RDF::RNode frame, const Layout& layout, const SoftDrop& point,
                            double radius, const std::string& name) {
  Recipe recipe;
  recipe.radius = radius;
  recipe.points = {point};
  Tagging tagging(frame, layout, recipe, std::nullopt);
  tagging.define(name, &Tag::nsd);
  return tagging.node;
}

ROOT::RDF::RNode define_tags(ROOT::RDF::RNode frame, const Model& model, const Layout& layout,
                             const std::string& sample) {
  Recipe recipe = model.recipe();
  recipe.trusted = model.is_trusted();
  // Unless the samples' selections tell them apart, only the caller knows which these jets are.
  const bool unknown = recipe.features && recipe.regions.at(0).sample < 0;
  if (unknown || !sample.empty()) recipe.regions = {Region{model.sample(sample)}};
  Tagging tagging(frame, layout, recipe, model);
  for_each_branch(true, [&](const char* name, auto field) { tagging.define(name, field); });
  return tagging.node;
}

}  // namespace qg

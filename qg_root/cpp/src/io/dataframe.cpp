#include "qg/dataframe.hpp"

#include <optional>

#include "io/branches.hpp"
#include "io/frame_guard.hpp"
#include "io/processor.hpp"

namespace qg {
namespace {

/// The tags of each slot's current entry, and a column that keeps them current.
class Tagging {
 public:
  Tagging(ROOT::RDF::RNode frame, const Layout& layout, const Recipe& recipe,
          std::optional<Model> model)
      : node(frame), single_(layout.link == Link::Single) {
    Columns columns(frame);
    const Slot slot{Processor(columns, layout, recipe), {}, {}};
    slots_ = std::make_shared<std::vector<Slot>>(frame.GetNSlots(), slot);
    const auto update = [slots = slots_, rows = columns.rows(), model](unsigned index, int) {
      auto& [processor, table, tags] = (*slots)[index];
      table.clear();
      processor.process((*rows)[index], table);
      tags.resize(table.jets.size());
      for (std::size_t jet = 0; jet < tags.size(); ++jet)
        tags[jet] = model ? model->tag(table, jet) : Tag{table.counts[jet]};
      return index;
    };
    node = guard_files(columns).DefineSlot(slot_column_, update, {columns.ready()});
  }

  template <class T>
  void define(const std::string& name, T Tag::* field) {
    const auto one = [slots = slots_, field](unsigned slot) {
      return (*slots)[slot].tags[0].*field;
    };
    const auto each = [slots = slots_, field](unsigned slot) {
      ROOT::RVec<T> values;
      for (const Tag& tag : (*slots)[slot].tags) values.push_back(tag.*field);
      return values;
    };
    node =
        single_ ? node.Define(name, one, {slot_column_}) : node.Define(name, each, {slot_column_});
  }

  ROOT::RDF::RNode node;

 private:
  struct Slot {
    Processor processor;
    JetTable table;
    std::vector<Tag> tags;
  };

  bool single_;
  std::string slot_column_ = hidden_name();
  std::shared_ptr<std::vector<Slot>> slots_;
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

// Chooses each jet's sample and weight, from its kinematics and the entry's small columns.
#pragma once

#include <vector>

#include "io/columns.hpp"
#include "io/expression.hpp"
#include "qg/jet_table.hpp"
#include "qg/layout.hpp"
#include "qg/recipe.hpp"

namespace qg {

/// Keeps scratch memory, so each processing slot takes its own copy.
class Selector {
 public:
  /// `columns` may be null for a recipe without expressions.
  Selector(Columns* columns, const Layout& layout, const Recipe& recipe);

  static bool has_expressions(const SelectionRecipe& recipe);
  /// Whether the recipe and the file alone decide the choices.
  bool is_self_contained() const;

  /// Append a choice for each of an entry's jets.
  void select(const Row& row, const Measured* jets, std::size_t size, Choices& out);

 private:
  struct Cuts {
    Selection selection;
    std::size_t jets, events;  // these and the like are indices into expressions_
  };
  struct Sample {
    int index;
    Cuts group, own;
    std::size_t weight;
  };
  using Indices = std::vector<std::size_t>;

  void vary_pt(const Row& row, std::size_t size, Choice* choices);
  bool holds(std::size_t cut, std::size_t jet);
  void apply(const Cuts& cuts, Indices& kept);
  void weigh(std::size_t weight, std::size_t jet, Choice& choice);

  std::vector<Expression> expressions_;
  Cuts common_;
  std::vector<Sample> samples_;
  std::size_t varied_pt_, weight_factor_;
  Indices extras_;
  Handle stored_pt_;
  double jet_unit_;
  bool skip_bad_jets_;

  const Measured* jets_ = nullptr;
  std::vector<float> pt_;
  Column varied_column_;
  Indices passed_, own_;
};

}  // namespace qg

// From an entry to rows of the jet table: select, smear, decluster, count.
#pragma once

#include <vector>

#include "io/columns.hpp"
#include "io/expression.hpp"
#include "io/jet_reader.hpp"
#include "qg/jet_table.hpp"
#include "qg/softdrop.hpp"

namespace qg {

/// Keeps scratch memory, so each processing slot takes its own copy.
class Processor {
 public:
  Processor(Columns& columns, const Layout& layout, const Recipe& recipe);

  /// Append an entry and all of its jets, selected or not.
  void process(const Row& row, JetTable& table);

  /// Whether the recipe and the file alone decide the table.
  bool is_self_contained() const;

 private:
  struct Cuts {
    Selection selection;
    Expression jets, events;

    Cuts(Columns& columns, const Selection& selection, bool trusted);
  };

  std::size_t open(const Row& row);
  static bool passes(Cuts& cuts, std::size_t jet, const Kinematics& kinematics);
  void describe(std::size_t jet, Jet& record);
  bool is_whole(std::size_t jet) const;
  void decluster(std::size_t jet, Jet& record, std::int16_t* counts, float* features);

  Recipe recipe_;
  bool finds_jets_, keeps_partial_jets_;
  std::array<double, 2> closure_;
  JetReader reader_;
  Counter counter_;
  Cuts cuts_;
  std::vector<Cuts> regions_;
  Expression weight_;
  std::vector<Expression> extras_;
  Constituents constituents_, smeared_;
};

}  // namespace qg

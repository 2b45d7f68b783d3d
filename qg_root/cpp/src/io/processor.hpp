// From an entry to rows of the jet table: gather, check, smear, decluster, count.
#pragma once

#include "io/columns.hpp"
#include "io/jet_reader.hpp"
#include "qg/analyser.hpp"
#include "qg/jet_table.hpp"

namespace qg {

/// Keeps scratch memory, so each processing slot takes its own copy.
class Processor {
 public:
  Processor(Columns& columns, const Layout& layout, const ConstituentRecipe& recipe);

  /// Append an entry and all of its jets.
  void process(const Row& row, JetTable& table);

 private:
  bool is_whole(std::size_t jet) const;
  Status decluster(std::size_t jet, std::uint64_t event_key, std::int16_t* counts, float* features);

  ConstituentRecipe recipe_;
  Link link_;
  bool keeps_partial_jets_;
  std::array<double, 2> closure_;
  JetReader reader_;
  Analyser analyser_;
  Constituents constituents_;
};

}  // namespace qg

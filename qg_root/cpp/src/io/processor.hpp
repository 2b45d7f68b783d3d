// From an entry to rows of the jet table: gather, check, smear, decluster, count.
#pragma once

#include <optional>
#include <vector>

#include "io/columns.hpp"
#include "io/jet_reader.hpp"
#include "qg/analyser.hpp"
#include "qg/jet_table.hpp"

namespace qg {

/// Keeps scratch memory, so each processing slot takes its own copy.
class Processor {
 public:
  Processor(Columns& columns, const Layout& layout, const ConstituentRecipe& recipe);

  /// Append an entry and all of its jets. Their nSD and features, and whether they are incomplete,
  /// may wait for finish().
  void process(const Row& row, JetTable& table);
  void finish(JetTable& table);

 private:
  /// A jet in the analyser, with what its entry says of whether it is whole.
  struct Waiting {
    std::size_t row;
    std::uint64_t event;
    bool lacking = false;
    double stored_pt = 0;  ///< 0 if there is nothing to check
    std::optional<double> summed_pt{};
  };

  Status enqueue(std::size_t jet, const Entry& entry, std::size_t row);
  bool is_whole(const Waiting& jet, double clustered_pt) const;

  ConstituentRecipe recipe_;
  Link link_;
  bool keeps_partial_jets_;
  std::array<double, 2> closure_;
  JetReader reader_;
  Analyser analyser_;
  std::vector<Waiting> waiting_;
};

}  // namespace qg

// The work on one input file. Each call is sequential, and any number may run side by side.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "qg/jet_table.hpp"
#include "qg/layout.hpp"
#include "qg/recipe.hpp"

namespace qg {

struct FileInfo {
  std::string tree, identity;
  std::int64_t entries;
  std::map<std::string, std::string> columns;  ///< the readable ones: "float", "int[]", ...
  std::vector<std::string> trees;              ///< all that the file has
  std::vector<std::int64_t> clusters;          ///< the entries at which all columns start afresh
};

FileInfo inspect(const std::string& path, const std::string& tree);

struct EntryRange {
  std::string path, tree;
  std::string identity;  ///< as inspect() gave it
  std::int64_t begin, end;
};

/// How a jet's constituents compare with the jet as stored.
struct Closure {
  double stored_pt;  ///< NaN where the layout has none
  double summed_pt;  ///< NaN where the constituents are invalid, or none of them is stored
  double extent;     ///< the largest distance of a constituent from their sum
  std::uint64_t event;
  bool lacking;  ///< it has fewer constituents than it counts or refers to
};

/// Also checks that the file has the columns that the recipe needs, expressions apart.
std::vector<Closure> probe(const EntryRange& range, const Layout& layout, const Recipe& recipe);

/// Compile the recipe's expressions for this file's column types, so that measure() need not.
/// False if one of them depends on more than its text, as on a function that the user declared.
bool prepare(const EntryRange& range, const Layout& layout, const Recipe& recipe);

/// Record every jet of the range in `table`, and give the choices of each of the `selections`; or
/// throw. Stops soon after `stop` is set. `fetched` is called once the first entry is there, and
/// with it what ROOT reads ahead; never for an RNTuple, whose pages keep coming to the end.
std::vector<Choices> measure(const EntryRange& range, const Layout& layout,
                             const ConstituentRecipe& recipe, const std::vector<Recipe>& selections,
                             const std::atomic<bool>& stop, const std::function<void()>& fetched,
                             JetTable& table);

/// The same choices for jets that have been measured. It reads only what the expressions name.
std::vector<Choices> select(const EntryRange& range, const Layout& layout,
                            const std::vector<Recipe>& selections, const std::atomic<bool>& stop,
                            const Entry* entries, const Measured* jets);

/// The sum of a column of one number an entry.
double sum_column(const EntryRange& range, const std::string& name);

}  // namespace qg

// The work on one input file. Each call is sequential, and any number may run side by side.
#pragma once

#include <atomic>
#include <cstdint>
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

/// Record every jet of the range, or throw: never a part. Stops soon after `stop` is set.
JetTable measure(const EntryRange& range, const Layout& layout, const Recipe& recipe,
                 const std::atomic<bool>& stop);

}  // namespace qg

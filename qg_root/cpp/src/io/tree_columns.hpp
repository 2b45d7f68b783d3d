// Reads a TTree's numbers as its own file describes them.
//
// ROOT's readers flatten arrays of two dimensions, miss leaves that are not named like their
// branch, and take a class's layout from whichever file the process opened first.
#pragma once

#include <TList.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "io/number_types.hpp"

class TBranchElement;
class TLeaf;
class TTree;

namespace qg {

class TreeColumns {
 public:
  explicit TreeColumns(TTree& tree);

  std::vector<std::string> names() const;

  /// Nothing for a column of objects or of packed floats, which is left to RDataFrame.
  std::optional<StoredColumn> find(const std::string& name);

  /// Have the tree's cache fetch the baskets of this column.
  void prefetch(const std::string& name);
  /// Call after the last prefetch(). Until then the cache fetches baskets one by one.
  void start_reading(std::int64_t begin, std::int64_t end);

  /// Whether RDataFrame may be asked about a column that find() does not give.
  bool may_hold_numbers(const std::string& name);

  /// How a column is declared, such as "float[]" or "vector<float>"; empty if there is none.
  std::string form(const std::string& name);

  /// Why RDataFrame would give wrong values for a column; empty if it would not.
  std::string why_misread(const std::string& name) const;

 private:
  /// The C++ type of the object or the member that a branch holds, and its sizes if a C array.
  struct Declared {
    std::string type;
    std::vector<std::size_t> sizes;
  };

  std::optional<StoredColumn> find_member(TLeaf& leaf, TBranchElement& branch);
  Declared stored_type(TBranchElement& branch);

  TTree& tree_;
  std::map<std::string, TLeaf*> leaves_;
  std::set<std::string> shadowed_;
  std::unique_ptr<TList> classes_;  // the file's descriptions, read when first needed
};

}  // namespace qg

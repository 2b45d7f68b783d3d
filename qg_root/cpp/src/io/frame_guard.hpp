// Keeps RDataFrame from misreading the files of a user's own frame without a word.
#pragma once

#include <map>
#include <string>

#include "io/columns.hpp"

namespace qg {

/// Compares the trees of one data frame, which takes every column's form from the first.
class FormCheck {
 public:
  /// Why RDataFrame would misread a column of this tree; empty if it would not.
  std::string why_misread(TreeColumns& tree, const std::string& name);

 private:
  std::map<std::string, std::string> first_;
};

/// The frame of `columns`, which throws on reaching a file that stores one of them in another form
/// than the frame has, or in a way that RDataFrame gets wrong.
ROOT::RDF::RNode guard_files(const Columns& columns);

}  // namespace qg

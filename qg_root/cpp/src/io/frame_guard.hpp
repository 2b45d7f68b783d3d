// Keeps RDataFrame from misreading the files of a user's own frame without a word.
#pragma once

#include "io/columns.hpp"

namespace qg {

/// The frame of `columns`, which throws on reaching a file that stores one of them in another type
/// than the frame has, or in a way that RDataFrame gets wrong.
ROOT::RDF::RNode guard_files(const Columns& columns);

}  // namespace qg

// One data frame of TTrees and their friends.
#pragma once

#include <ROOT/RDataFrame.hxx>
#include <string>
#include <vector>

#include "qg/friends.hpp"

namespace qg {

/// A column that RDataFrame would misread in some of the files throws when it is used.
ROOT::RDF::RNode chain_with_friends(const std::vector<std::string>& files,
                                    const std::vector<Friend>& friends);

}  // namespace qg

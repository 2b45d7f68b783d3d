// Reads columns of any numeric type from an RDataFrame, in compiled code.
#pragma once

#include <ROOT/RDataFrame.hxx>
#include <optional>
#include <string>

#include "io/number_types.hpp"

namespace qg {

/// What a data frame's name for a type stands for, if it is a number or lists of numbers.
std::optional<ColumnType> parse_frame_type(const std::string& type);

/// Define `name` as the ColumnLink to `column` that follows the link `previous`. The type is looked
/// up, since RDataFrame would turn a wrong one into garbage.
ROOT::RDF::RNode define_link(ROOT::RDF::RNode node, const std::string& name,
                             const std::string& previous, const std::string& column, int index);

/// The frame in which any use of `column` throws `message`.
ROOT::RDF::RNode refuse_column(ROOT::RDF::RNode node, const std::string& column,
                               const std::string& message);

}  // namespace qg

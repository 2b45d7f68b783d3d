// Turns a user's expression into C++ that checks its indices, and tells what the text can do.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace qg {

struct Translation {
  /// A function body, in which `columns[i]` is called `column_<i>`.
  std::string body;
  std::vector<std::string> columns;
  /// The first word or sign that could do more than compute on columns; empty if there is none.
  std::string beyond_computing;
  /// Whether the text alone decides the value, unlike one that calls a function of the user's.
  bool self_contained = true;
};

Translation translate(const std::string& expression,
                      const std::function<bool(const std::string&)>& is_column);

}  // namespace qg

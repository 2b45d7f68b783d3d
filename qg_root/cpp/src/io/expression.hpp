// A selection or a weight: the name of a column, or C++ on columns.
#pragma once

#include <string>
#include <vector>

#include "io/columns.hpp"

namespace qg {

/// Holds its value in the current entry, so each processing slot takes its own copy.
class Expression {
 public:
  /// Unless `trusted`, a text that could do more than compute on columns is refused.
  Expression(Columns& columns, const std::string& text, bool trusted);

  explicit operator bool() const { return !text_.empty(); }
  const std::string& text() const { return text_; }
  bool is_column() const { return !program_; }
  Shape shape() const { return shape_; }
  /// Whether its text and its columns alone decide its value.
  bool is_self_contained() const { return self_contained_; }

  /// Take up an entry. It is computed only if a value is asked for, so that one selection can
  /// guard the indices of the next.
  void open(const Row& row, std::size_t jets) { row_ = &row, jets_ = jets, computed_ = false; }

  /// The value for a jet: its own from an array, or the entry's from a scalar.
  double operator()(std::size_t jet);

  /// Throw that the expression, and not the file, is at fault.
  [[noreturn]] void fail(const std::string& why) const;

 private:
  using Run = void (*)(const Column* const*, Column&);

  void compile(Columns& columns, bool trusted);
  void compute();

  std::string text_;
  std::vector<Handle> inputs_;
  Run program_ = nullptr;
  Shape shape_ = Shape::Scalar;
  bool self_contained_ = true;

  const Row* row_ = nullptr;
  std::size_t jets_ = 0;
  bool computed_ = false;
  std::vector<const Column*> arguments_;
  Column value_;
};

}  // namespace qg

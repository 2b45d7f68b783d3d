// A selection or a weight: the name of a column, or C++ on columns.
#pragma once

#include <string>
#include <vector>

#include "io/columns.hpp"

namespace qg {

/// Holds its value in the current entry, so each processing slot takes its own copy.
class Expression {
 public:
  Expression() = default;
  /// Unless `trusted`, a text that could do more than compute on columns is refused.
  Expression(Columns& columns, const std::string& text, bool trusted);

  explicit operator bool() const { return !text_.empty(); }
  const std::string& text() const { return text_; }
  bool is_column() const { return !program_; }
  Shape shape() const { return shape_; }
  /// Whether its text and its columns alone decide its value.
  bool is_self_contained() const { return self_contained_; }

  /// Take up an entry. It is computed only if a value is asked for, so that one selection can
  /// guard the indices of the next. The row's column at `replaced` gives way to `replacement`.
  void open(const Row& row, std::size_t jets, int replaced = -1,
            const Column* replacement = nullptr) {
    row_ = &row, jets_ = jets, computed_ = false, replaced_ = replaced, replacement_ = replacement;
  }

  /// The value for a jet: its own from an array, or the entry's from a scalar.
  double operator()(std::size_t jet);

  /// Throw that the expression, and not the file, is at fault.
  [[noreturn]] void fail(const std::string& why) const;

 private:
  using Run = void (*)(const Column* const*, Column&);

  void compile(Columns& columns, bool trusted);
  void compute();
  const Column& input(const Handle& handle) const {
    return handle.index == replaced_ ? *replacement_ : (*row_)[handle];
  }

  std::string text_;
  std::vector<Handle> inputs_;
  Run program_ = nullptr;
  Shape shape_ = Shape::Scalar;
  bool self_contained_ = true;

  const Row* row_ = nullptr;
  std::size_t jets_ = 0;
  bool computed_ = false;
  int replaced_ = -1;
  const Column* replacement_ = nullptr;
  std::vector<const Column*> arguments_;
  Column value_;
};

}  // namespace qg

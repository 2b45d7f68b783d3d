// The stored bytes of a branch's entries, and the numbers in them.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "io/big_endian.hpp"
#include "io/column.hpp"
#include "qg/error.hpp"

class TBranch;

namespace qg {

/// Big-endian bytes that are read from the front, and never past their end.
class Bytes {
 public:
  Bytes(char* begin, char* end) : at_(begin), end_(end) {}

  std::size_t size() const { return end_ - at_; }

  char* skip(std::size_t count) {
    if (count > size()) throw Damaged("an entry is shorter than its content");
    return (at_ += count) - count;
  }

  template <class T>
  T take() {
    return big_endian<T>(skip(sizeof(T)));
  }

  /// Append `count` numbers to a column.
  template <class T>
  void take(std::size_t count, Column& column) {
    char* from = skip(count * sizeof(T));
    const std::size_t first = column.size();
    column.values.resize(first + count);
    for (std::size_t i = 0; i < count; ++i) {
      const T value = big_endian<T>(from + i * sizeof(T));
      column.values[first + i] = value;
      if constexpr (kIsWide<T>) column.wide.push_back(value);
    }
  }

 private:
  char *at_, *end_;
};

/// Finds entries in the baskets of one branch, without the classes that wrote them.
class Baskets {
 public:
  using EntrySize = std::function<std::size_t(std::int64_t entry)>;

  /// `size` is for baskets that do not store where their entries start. ROOT would work that out
  /// wrongly for a basket that is not read from its first entry.
  explicit Baskets(TBranch& branch, EntrySize size = {}) : branch_(&branch), size_(size) {}

  /// Valid until the branch is read again.
  Bytes entry(std::int64_t entry);

 private:
  TBranch* branch_;
  EntrySize size_;
  int basket_ = -1;
  std::int64_t first_ = 0, end_ = 0;  // the basket's entries
  std::vector<std::int64_t> starts_;  // of each of them in its buffer, and the end of the last
};

}  // namespace qg

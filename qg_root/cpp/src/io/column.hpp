// One column's values in the current entry. The interpreter gets this text too, for expressions.
#ifndef QG_IO_COLUMN_HPP
#define QG_IO_COLUMN_HPP

#include <cstdint>
#include <type_traits>
#include <vector>

namespace qg {

/// The value is the number of levels of lists.
enum class Shape { Scalar, Array, Nested };

/// Integers of which a double would lose digits.
template <class T>
inline constexpr bool kIsWide = std::is_integral_v<T> && sizeof(T) == 8;

struct Column {
  std::vector<double> values;        ///< flattened, if nested
  std::vector<std::size_t> offsets;  ///< if nested: where each list starts, and the last one ends
  std::vector<std::uint64_t> wide;   ///< the same values exactly, if they are 64-bit integers
  const void* object = nullptr;      ///< in place of all that, if the column holds no numbers

  std::size_t size() const { return values.size(); }
  double operator[](std::size_t i) const { return values[i]; }
  std::uint64_t integer(std::size_t i) const {
    return wide.empty() ? static_cast<std::int64_t>(values[i]) : wide[i];
  }

  void clear(Shape shape) {
    values.clear(), wide.clear();
    if (shape == Shape::Nested) offsets.assign(1, 0);
  }

  template <class T>
  void append(const T* first, std::size_t count) {
    values.insert(values.end(), first, first + count);
    if constexpr (kIsWide<T>) wide.insert(wide.end(), first, first + count);
  }

  template <class T>
  void push_back(T value) {
    values.push_back(value);
    if constexpr (kIsWide<T>) wide.push_back(value);
  }

  /// End one of the lists of a nested column.
  void end_list() { offsets.push_back(values.size()); }
};

/// One of a data frame's columns in the current entry, and through `previous` all earlier ones.
/// Each variation of a frame has links of its own, and so sees its own values.
struct ColumnLink {
  const ColumnLink* previous = nullptr;
  int index = -1;  ///< in a Row
  const void* value = nullptr;
  void (*store)(const void* value, Column& column) = nullptr;
};

}  // namespace qg

#endif

// What compiled expressions are built from. Only the interpreter compiles it, after column.hpp.
#include <ROOT/RDataFrame.hxx>
#include <ROOT/RVec.hxx>
#include <functional>
#include <stdexcept>
#include <string>

namespace qg {

/// A column in the type that it is stored in.
template <class T>
T load_scalar(const Column& column, std::size_t i = 0) {
  return kIsWide<T> ? T(column.wide[i]) : T(column.values[i]);
}

template <class T>
ROOT::RVec<T> load_array(const Column& column) {
  if constexpr (kIsWide<T>) return ROOT::RVec<T>(column.wide.begin(), column.wide.end());
  return ROOT::RVec<T>(column.values.data(), column.values.data() + column.size());
}

template <class T>
ROOT::RVec<ROOT::RVec<T>> load_nested(const Column& column) {
  const ROOT::RVec<T> flat = load_array<T>(column);
  ROOT::RVec<ROOT::RVec<T>> lists;
  for (std::size_t i = 1; i < column.offsets.size(); ++i)
    lists.emplace_back(flat.begin() + column.offsets[i - 1], flat.begin() + column.offsets[i]);
  return lists;
}

/// Store an expression's value.
template <class T>
void store_value(const T& value, Column& column) {
  if constexpr (std::is_arithmetic_v<T>) {
    column.values.assign(1, value);
  } else {
    column.values.assign(value.begin(), value.end());
  }
}

/// As define_link, for a column of objects.
template <class T>
ROOT::RDF::RNode define_pointer(ROOT::RDF::RNode node, const std::string& name,
                                const std::string& previous, const std::string& column, int index) {
  const auto link = [index](const ColumnLink& before, const T& value) {
    return ColumnLink{&before, index, &value, [](const void* at, Column& to) { to.object = at; }};
  };
  return node.Define(name, link, {previous, column});
}

/// Stand-ins for the operations of C++ and RVec that would read out of bounds or crash.
namespace checked {

template <class T, class = void>
constexpr bool kIsList = false;
template <class T>
constexpr bool kIsList<T, std::void_t<decltype(std::data(std::declval<T&>()))>> = true;

template <class List, class Index>
void require_index(const List& list, const Index& index) {
  if constexpr (kIsList<const Index>) {
    for (const auto i : index) require_index(list, i);
  } else if (!(index >= 0 && double(index) < std::size(list))) {
    throw std::out_of_range("the index " + std::to_string((long long)index) +
                            " is out of range in a list of " + std::to_string(std::size(list)));
  }
}

template <class List, class Index>
decltype(auto) at(List&& list, const Index& index) {
  if constexpr (kIsList<List> && std::is_arithmetic_v<Index>) require_index(list, index);
  return list[index];
}

template <class List>
const List& filled(const List& list) {
  if (std::size(list) == 0) throw std::out_of_range("it takes a value from an empty list");
  return list;
}

/// Each of these returns `function` with a check of its arguments.
template <class Function>
auto of_filled(Function function) {
  return [function](const auto& list) { return function(filled(list)); };
}

template <class Function>
auto of_equal_lengths(Function function) {
  return [function](const auto&... arguments) {
    std::vector<std::size_t> sizes;
    const auto note = [&](const auto& argument) {
      if constexpr (kIsList<decltype(argument)>) sizes.push_back(std::size(argument));
    };
    (note(arguments), ...);
    for (const std::size_t size : sizes)
      if (size != sizes[0]) throw std::length_error("it combines lists of different lengths");
    return function(arguments...);
  };
}

template <class Function>
auto of_indices(Function function) {
  return [function](const auto& list, const auto& indices, const auto&... fallback) {
    if constexpr (kIsList<decltype(indices)> && !sizeof...(fallback)) require_index(list, indices);
    return function(list, indices, fallback...);
  };
}

/// `a / divisor->*b` is `a / b`, since ->* binds tighter than / and looser than what makes up b.
constexpr struct Divisor {
  template <class T>
  constexpr const T& operator->*(const T& value) const {
    if constexpr (std::is_integral_v<T>) {
      if (value == 0) throw std::domain_error("it divides by an integer zero");
    } else if constexpr (kIsList<const T>) {
      for (const auto& each : value) *this->*each;
    }
    return value;
  }
} divisor{};

}  // namespace checked
}  // namespace qg

#include "io/frame_columns.hpp"

#include <TRefArray.h>

#include "qg/error.hpp"

namespace qg {
namespace {

using ROOT::RVec;

template <class T>
void store(const T& value, Column& column) {
  column.clear(Shape::Scalar);
  column.push_back(value);
}

template <class T>
void store(const RVec<T>& list, Column& column) {
  if constexpr (std::is_arithmetic_v<T>) {
    column.clear(Shape::Array);
    column.append(list.data(), list.size());
  } else {
    column.clear(Shape::Nested);
    for (const T& inner : list) {
      if constexpr (std::is_same_v<T, TRefArray>) {
        for (int i = 0; i <= inner.GetLast(); ++i) column.values.push_back(inner.GetUID(i));
      } else {
        column.append(inner.data(), inner.size());
      }
      column.end_list();
    }
  }
}

template <class T>
struct Type {
  using type = T;
};

/// Call `use(Type<T>, ColumnType)` for the C++ type that ROOT's name stands for, if it is known.
template <class Use>
void dispatch(std::string name, Use use) {
  const bool array = unwrap(name, kRVec);
  const bool vectors = array && unwrap(name, "vector");
  const bool nested = vectors || (array && unwrap(name, kRVec));
  if (array && !nested && name == "TRefArray")
    return use(Type<RVec<TRefArray>>{}, {kReferences, Shape::Nested});

  with_number(name, [&](auto zero, const std::string& number) {
    using T = decltype(zero);
    if (!array) return use(Type<T>{}, {number, Shape::Scalar});
    if (!nested) return use(Type<RVec<T>>{}, {number, Shape::Array});
    if constexpr (std::is_floating_point_v<T> || std::is_same_v<T, int>) {
      if (vectors) return use(Type<RVec<std::vector<T>>>{}, {number, Shape::Nested});
      return use(Type<RVec<RVec<T>>>{}, {number, Shape::Nested});
    }
  });
}

}  // namespace

std::optional<ColumnType> parse_frame_type(const std::string& type) {
  std::optional<ColumnType> found;
  dispatch(type, [&](auto, const ColumnType& parsed) { found = parsed; });
  return found;
}

ROOT::RDF::RNode define_link(ROOT::RDF::RNode node, const std::string& name,
                             const std::string& previous, const std::string& column, int index) {
  dispatch(node.GetColumnType(column), [&](auto tag, const ColumnType&) {
    using T = typename decltype(tag)::type;
    const auto link = [index](const ColumnLink& before, const T& value) {
      const auto copy = [](const void* at, Column& to) { store(*static_cast<const T*>(at), to); };
      return ColumnLink{&before, index, &value, copy};
    };
    node = node.Define(name, link, {previous, column});
  });
  return node;
}

ROOT::RDF::RNode refuse_column(ROOT::RDF::RNode node, const std::string& column,
                               const std::string& message) {
  const auto refuse = [&](auto tag) {
    node = node.Redefine(column,
                         [message]() -> typename decltype(tag)::type { throw Error(message); });
  };
  // It keeps its type if it can, so that the user's code compiles and comes to the message.
  std::string type;
  try {
    type = node.GetColumnType(column);
  } catch (const std::runtime_error&) {  // an object without a dictionary
  }
  if (!parse_frame_type(type)) refuse(Type<int>{});
  dispatch(type, [&](auto tag, const ColumnType&) { refuse(tag); });
  return node;
}

}  // namespace qg

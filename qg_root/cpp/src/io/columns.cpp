#include "io/columns.hpp"

#include <TRefArray.h>

#include <atomic>
#include <type_traits>

#include "qg/error.hpp"

namespace qg {
namespace {

using ROOT::RVec;

template <class T>
void store(const T& value, Column& column) {
  column.values.assign(1, value);
  if constexpr (std::is_integral_v<T>) column.integer = value;
}

template <class T>
void store(const RVec<T>& list, Column& column) {
  if constexpr (std::is_arithmetic_v<T>) {
    column.values.assign(list.begin(), list.end());
  } else {
    column.values.clear();
    column.offsets.assign(1, 0);
    for (const T& inner : list) {
      if constexpr (std::is_same_v<T, TRefArray>) {
        for (int i = 0; i <= inner.GetLast(); ++i) column.values.push_back(inner.GetUID(i));
      } else {
        column.values.insert(column.values.end(), inner.begin(), inner.end());
      }
      column.offsets.push_back(column.values.size());
    }
  }
}

/// If `type` is `wrapper<T>`, make it T.
bool unwrap(std::string& type, const std::string& wrapper) {
  if (type.rfind("std::", 0) == 0) type.erase(0, 5);
  if (type.rfind(wrapper + "<", 0) != 0) return false;
  type = type.substr(wrapper.size() + 1, type.size() - wrapper.size() - 2);
  type.erase(type.find_last_not_of(' ') + 1);
  return true;
}

template <class T>
struct Type {
  using type = T;
};

/// Call `use(Type<T>, plain name, shape)` for the C++ type that ROOT's name stands for.
template <class Use>
bool dispatch(std::string name, Use use) {
  const bool array = unwrap(name, "ROOT::VecOps::RVec");
  const bool vectors = array && unwrap(name, "vector");
  const bool nested = vectors || (array && unwrap(name, "ROOT::VecOps::RVec"));
  if (name.rfind("std::", 0) == 0) name.erase(0, 5);
  if (array && !nested && name == "TRefArray")
    return use(Type<RVec<TRefArray>>{}, "refs[][]", Shape::Nested), true;

  const auto attempt = [&](auto zero, std::initializer_list<const char*> spellings) {
    using T = decltype(zero);
    if (std::find(spellings.begin(), spellings.end(), name) == spellings.end()) return false;
    const std::string plain = std::is_integral_v<T> ? "int" : *spellings.begin();
    if (!array) return use(Type<T>{}, plain, Shape::Scalar), true;
    if (!nested) return use(Type<RVec<T>>{}, plain + "[]", Shape::Array), true;
    if constexpr (std::is_floating_point_v<T> || std::is_same_v<T, int>) {
      if (vectors) return use(Type<RVec<std::vector<T>>>{}, plain + "[][]", Shape::Nested), true;
      return use(Type<RVec<RVec<T>>>{}, plain + "[][]", Shape::Nested), true;
    }
    return false;
  };
  return attempt(float{}, {"float", "Float_t", "Float16_t"}) ||
         attempt(double{}, {"double", "Double_t", "Double32_t"}) ||
         attempt(bool{}, {"bool", "Bool_t"}) || attempt(char{}, {"char", "Char_t"}) ||
         attempt(std::int8_t{}, {"signed char", "int8_t"}) ||
         attempt(std::uint8_t{}, {"unsigned char", "UChar_t", "uint8_t"}) ||
         attempt(short{}, {"short", "Short_t", "int16_t"}) ||
         attempt(std::uint16_t{}, {"unsigned short", "UShort_t", "uint16_t"}) ||
         attempt(int{}, {"int", "Int_t", "int32_t"}) ||
         attempt(unsigned{}, {"unsigned int", "UInt_t", "uint32_t"}) ||
         attempt(0l, {"long", "Long_t", "int64_t"}) ||
         attempt(0ul, {"unsigned long", "ULong_t", "uint64_t", "size_t"}) ||
         attempt(0ll, {"long long", "Long64_t"}) ||
         attempt(0ull, {"unsigned long long", "ULong64_t"});
}

}  // namespace

std::string hidden_name() {
  static std::atomic<unsigned long> made{0};
  return "rdfqg" + std::to_string(made++) + "_";
}

std::map<std::string, std::string> readable_columns(ROOT::RDF::RNode frame) {
  std::map<std::string, std::string> columns;
  for (const std::string& name : frame.GetColumnNames()) {
    try {
      dispatch(frame.GetColumnType(name),
               [&](auto, const std::string& plain, Shape) { columns[name] = plain; });
    } catch (const std::runtime_error&) {  // an object without a dictionary
    }
  }
  return columns;
}

Columns::Columns(ROOT::RDF::RNode node)
    : node_(node),
      ready_(hidden_name()),
      rows_(std::make_shared<std::vector<Row>>(node.GetNSlots())) {
  node_ = node_.Define(ready_, [] { return 0; });
}

template <class T>
void Columns::link(const std::string& name, int index) {
  const auto copy = [rows = rows_, index](unsigned slot, int, const T& value) {
    store(value, (*rows)[slot].columns[index]);
    return 0;
  };
  const std::string previous = std::exchange(ready_, hidden_name());
  node_ = node_.DefineSlot(ready_, copy, {previous, name});
}

Handle Columns::read(const std::string& name) {
  if (name.empty()) return {};
  if (const auto known = handles_.find(name); known != handles_.end()) return known->second;
  if (!node_.HasColumn(name)) throw Error("there is no column '" + name + "'; check its name");

  Handle handle{static_cast<int>(rows_->front().columns.size()), Shape::Scalar, name};
  for (Row& row : *rows_) row.columns.emplace_back();
  const std::string type = node_.GetColumnType(name);
  const bool readable = dispatch(type, [&](auto tag, const std::string&, Shape shape) {
    handle.shape = shape;
    link<typename decltype(tag)::type>(name, handle.index);
  });
  if (!readable)
    throw Error("'" + name + "' has the type " + type + "; give a number or an RVec of numbers");
  return handles_[name] = handle;
}

Handle Columns::evaluate(const std::string& expression) {
  if (expression.empty() || node_.HasColumn(expression)) return read(expression);
  const std::string name = hidden_name();
  try {
    node_ = node_.Define(name, expression);
    compiles_ = true;
    Handle handle = read(name);
    handle.name = expression;
    return handle;
  } catch (const std::runtime_error&) {
    throw Error("the expression '" + expression +
                "' does not compile to a number or an array of numbers; check its column names "
                "and its C++");
  }
}

}  // namespace qg

// The types of numbers that a column may hold, under all the names that ROOT has for them.
#pragma once

#include <algorithm>
#include <functional>
#include <string>

#include "io/column.hpp"

namespace qg {

/// The type of a column of numbers.
struct ColumnType {
  std::string number;  ///< as C++ spells it
  Shape shape;

  /// Such as "float", "int[]" or "double[][]".
  std::string name() const {
    return number + (shape == Shape::Scalar ? "" : shape == Shape::Array ? "[]" : "[][]");
  }
};

/// A column that is read from its file, and not through a data frame.
struct StoredColumn {
  ColumnType type;
  std::function<void(std::int64_t entry, Column&)> read;
};

/// Call `use(T{}, its name in C++)` if `name` stands for a type of number.
template <class Use>
bool with_number(std::string name, Use use) {
  if (name.rfind("std::", 0) == 0) name.erase(0, 5);
  const auto attempt = [&](auto zero, std::initializer_list<const char*> spellings) {
    if (std::find(spellings.begin(), spellings.end(), name) == spellings.end()) return false;
    return use(zero, std::string(*spellings.begin())), true;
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

/// If `type` is `wrapper<T>`, make it T.
inline bool unwrap(std::string& type, const std::string& wrapper) {
  const std::size_t start = type.rfind("std::", 0) == 0 ? 5 : 0;
  if (type.compare(start, wrapper.size() + 1, wrapper + "<") != 0 || type.back() != '>')
    return false;
  type = type.substr(start + wrapper.size() + 1, type.size() - start - wrapper.size() - 2);
  type.erase(type.find_last_not_of(' ') + 1);
  return true;
}

inline constexpr const char* kRVec = "ROOT::VecOps::RVec";
/// Stands for the number in the type of a column of TRefArrays, whose values are unique ids.
inline constexpr const char* kReferences = "refs";

}  // namespace qg

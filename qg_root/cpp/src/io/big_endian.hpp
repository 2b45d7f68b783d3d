// Numbers as ROOT stores them. Its own frombuf() loads them through misaligned pointers.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

namespace qg {

template <class T>
T big_endian(const char* from) {
  if constexpr (sizeof(T) == 1) {
    return static_cast<T>(*from);
  } else {
    using Wide = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    std::conditional_t<sizeof(T) == 2, std::uint16_t, Wide> bits;
    std::memcpy(&bits, from, sizeof bits);
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    if constexpr (sizeof bits == 2) bits = __builtin_bswap16(bits);
    if constexpr (sizeof bits == 4) bits = __builtin_bswap32(bits);
    if constexpr (sizeof bits == 8) bits = __builtin_bswap64(bits);
#endif
    T value;
    std::memcpy(&value, &bits, sizeof value);
    return value;
  }
}

}  // namespace qg

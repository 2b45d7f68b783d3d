// Counter-based random numbers: a function of a key, so no order of work can change them.
#pragma once

#include <cstdint>
#include <cstring>

namespace qg {

/// Fold `value` into `key`, with the finaliser of SplitMix64.
constexpr std::uint64_t mix(std::uint64_t key, std::uint64_t value) {
  std::uint64_t x = (key ^ value * 0xd1342543de82ef95) + 0x9e3779b97f4a7c15;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

/// Fold in a number's single-precision value, so that float and double columns give one key.
inline std::uint64_t mix_number(std::uint64_t key, float value) {
  std::uint32_t bits;
  std::memcpy(&bits, &value, sizeof bits);
  return mix(key, bits);
}

/// What a number is drawn for. Subsamples for different purposes are independent.
enum class Stream : std::uint64_t { Split = 1, Subsample, Smearing, SmearingAngle };

/// Uniform on (0, 1).
constexpr double uniform(std::uint64_t key, std::uint64_t seed, Stream stream) {
  return ((mix(mix(key, seed), static_cast<std::uint64_t>(stream)) >> 12) + 0.5) * 0x1p-52;
}

/// Whether an event's jets are kept out of the fits, to test them.
constexpr bool held_out(std::uint64_t event_key, std::uint64_t seed, double test_fraction) {
  return uniform(event_key, seed, Stream::Split) < test_fraction;
}

}  // namespace qg

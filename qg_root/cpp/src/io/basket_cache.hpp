// A read cache that also inflates ZLIB baskets, with libdeflate at twice the speed of ROOT's zlib.
#pragma once

#include <atomic>
#include <cstdint>

class TTree;

namespace qg {

/// Lets a test see that the cache engages, and a benchmark what it gains.
extern std::atomic<bool> use_libdeflate;
extern std::atomic<long> inflated_baskets;

/// Give `tree` a cache for entries [begin, end). The tree owns it.
void attach_basket_cache(TTree& tree, std::int64_t begin, std::int64_t end);

}  // namespace qg

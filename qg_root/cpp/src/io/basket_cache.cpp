#include "io/basket_cache.hpp"

#include <TFile.h>
#include <TTree.h>
#include <TTreeCache.h>
#include <libdeflate.h>

#include <cstring>
#include <memory>
#include <vector>

#include "io/big_endian.hpp"

namespace qg {
namespace {

// Each filling of the cache is one request, which for a remote file is a long wait.
constexpr int kCacheBytes = 8 << 20, kRemoteCacheBytes = 24 << 20;
constexpr int kKeyStart = 16;    // sizes of the record and the object, a date, the key's length
constexpr int kBlockHeader = 9;  // "ZL", the method, and the packed and plain sizes
constexpr int kBlockLimit = 1 << 24;

class BasketCache : public TTreeCache {
 public:
  using TTreeCache::TTreeCache;

  /// The hook of ROOT's own parallel unzipping. On -1 ROOT reads the basket itself, so all that is
  /// unusual goes its way: other algorithms, several blocks, and damage, which fails the checksum.
  Int_t GetUnzipBuffer(char** buffer, Long64_t position, Int_t length, bool* owned) override {
    if (length < kKeyStart || !use_libdeflate) return -1;
    record_.resize(length);
    if (ReadBuffer(record_.data(), position, length) != 1) return -1;
    const Int_t object_bytes = big_endian<Int_t>(&record_[6]);
    const Short_t key_bytes = big_endian<Short_t>(&record_[14]);
    const int packed_bytes = length - key_bytes - kBlockHeader;
    if (key_bytes < kKeyStart || packed_bytes <= 0 || object_bytes <= length - key_bytes ||
        object_bytes >= kBlockLimit || std::memcmp(&record_[key_bytes], "ZL", 2) != 0)
      return -1;

    std::unique_ptr<char[]> basket(new char[key_bytes + object_bytes]);
    std::memcpy(basket.get(), record_.data(), key_bytes);
    if (libdeflate_zlib_decompress(inflater_.get(), &record_[key_bytes + kBlockHeader],
                                   packed_bytes, &basket[key_bytes], object_bytes,
                                   nullptr) != LIBDEFLATE_SUCCESS)
      return -1;
    *buffer = basket.release();
    *owned = true;
    ++inflated_baskets;
    return key_bytes + object_bytes;
  }

 private:
  std::vector<char> record_;
  std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater_{
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor};
};

}  // namespace

void attach_basket_cache(TTree& tree, std::int64_t begin, std::int64_t end) {
  const bool remote = tree.GetCurrentFile()->IsA() != TFile::Class();
  (new BasketCache(&tree, remote ? kRemoteCacheBytes : kCacheBytes))->SetEntryRange(begin, end);
}

}  // namespace qg

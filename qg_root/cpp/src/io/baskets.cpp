#include "io/baskets.hpp"

#include <TBasket.h>
#include <TBranch.h>
#include <TFile.h>
#include <TFileCacheRead.h>
#include <TTree.h>

#include <algorithm>

namespace qg {
namespace {

/// A basket's header has no checksum, and ROOT follows its lengths out of the buffer.
void check_header(TBranch& branch, int basket) {
  const Long64_t position = branch.GetBasketSeek(basket);
  if (!position) return;  // it was saved within the tree
  constexpr int kLongestHeader = 2048;
  const int length = branch.GetBasketBytes()[basket], taken = std::clamp(length, 0, kLongestHeader);
  char start[kLongestHeader];
  TFile* file = branch.GetFile();
  TFileCacheRead* cache = file ? file->GetCacheRead(branch.GetTree()) : nullptr;
  const bool cached = cache && cache->ReadBuffer(start, position, taken) == 1;
  if (!cached && (!file || file->ReadBuffer(start, position, taken)))
    throw Damaged("a basket cannot be read");

  Bytes bytes(start, start + taken);
  const int record = bytes.take<int>();
  const bool wide = bytes.take<short>() > 1000;
  const std::int64_t content = bytes.take<int>();
  bytes.skip(4);  // the date
  const int header = bytes.take<short>();
  bytes.skip(wide ? 18 : 10);  // the cycle and two positions
  for (int name = 0; name < 3; ++name) {
    const std::uint8_t size = bytes.take<std::uint8_t>();
    bytes.skip(size == 255 ? bytes.take<std::uint32_t>() : size);
  }
  const unsigned version = bytes.take<std::uint16_t>();
  bytes.skip(4);                             // the buffer's size
  if (bytes.take<int>() < 0) bytes.skip(1);  // the size of an entry, and then I/O features
  const std::int64_t entries = bytes.take<int>(), end = bytes.take<int>();
  const bool header_only = bytes.take<std::uint8_t>() % 80 == 0;  // 80 if it stores no offsets
  const Long64_t* firsts = branch.GetBasketEntry();
  const Long64_t next = basket < branch.GetWriteBasket() ? firsts[basket + 1] : branch.GetEntries();
  if (record != length || version > 255 || !header_only || header != taken - int(bytes.size()) ||
      end < header || end > header + content || entries != next - firsts[basket])
    throw Damaged("a basket's header makes no sense");
}

}  // namespace

Bytes Baskets::entry(std::int64_t entry) {
  const bool moved = entry < first_ || entry >= end_;
  if (moved) {
    if (entry >= branch_->GetEntries())
      throw Error("'" + std::string(branch_->GetName()) +
                  "' has fewer entries than its tree; fill all branches for every entry");
    const Long64_t* firsts = branch_->GetBasketEntry();
    const int baskets = std::min(branch_->GetWriteBasket() + 1, branch_->GetMaxBaskets());
    basket_ = std::upper_bound(firsts, firsts + baskets, entry) - firsts - 1;
    check_header(*branch_, basket_);
  }
  TBasket* basket = branch_->GetBasket(basket_);
  if (!basket || !basket->GetBufferRef()) throw Damaged("a basket cannot be read");
  TBuffer& buffer = *basket->GetBufferRef();
  if (!buffer.IsReading()) basket->SetReadMode();  // one that was saved within the tree

  if (moved) {
    first_ = branch_->GetBasketEntry()[basket_];
    end_ = first_ + basket->GetNevBuf();
    if (entry >= end_) throw Damaged("a basket lacks entries");
    if (const Int_t* stored = size_ ? nullptr : basket->GetEntryOffset()) {
      starts_.assign(stored, stored + basket->GetNevBuf());
      starts_.push_back(basket->GetLast());
    } else {
      starts_.assign(1, basket->GetKeylen());
      for (std::int64_t i = first_; i < end_; ++i)
        starts_.push_back(starts_.back() + (size_ ? size_(i) : basket->GetNevBufSize()));
    }
    if (starts_.front() < 0 || !std::is_sorted(starts_.begin(), starts_.end()) ||
        starts_.back() > buffer.BufferSize())
      throw Damaged("a basket's entries lie outside it");
  }
  return {buffer.Buffer() + starts_[entry - first_], buffer.Buffer() + starts_[entry - first_ + 1]};
}

}  // namespace qg

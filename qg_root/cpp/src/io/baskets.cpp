#include "io/baskets.hpp"

#include <TBasket.h>
#include <TBranch.h>

#include <algorithm>

namespace qg {

Bytes Baskets::entry(std::int64_t entry) {
  const bool moved = entry < first_ || entry >= end_;
  if (moved) {
    if (entry >= branch_->GetEntries())
      throw Error("'" + std::string(branch_->GetName()) +
                  "' has fewer entries than its tree; fill all branches for every entry");
    const Long64_t* firsts = branch_->GetBasketEntry();
    const int baskets = std::min(branch_->GetWriteBasket() + 1, branch_->GetMaxBaskets());
    basket_ = std::upper_bound(firsts, firsts + baskets, entry) - firsts - 1;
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

#include "io/tree_columns.hpp"

#include <TBranchElement.h>
#include <TClass.h>
#include <TFile.h>
#include <TLeaf.h>
#include <TStreamerElement.h>
#include <TStreamerInfo.h>
#include <TTree.h>

#include <regex>

#include "io/baskets.hpp"

namespace qg {
namespace {

using Read = decltype(StoredColumn::read);
using ROOT::Detail::TRangeStaticCast;

constexpr std::size_t kObjectHeader = 6;  // a byte count and a class version

/// The sizes of an array's dimensions, with 0 for one that a counter gives.
std::vector<int> dimensions(const TLeaf& leaf) {
  // A packed float has its range in brackets too, but with commas.
  static const std::regex kDimension(R"(\[(?:(\d{1,9})|[^\],]+)\])");
  const std::string title = leaf.GetTitle();
  std::vector<int> sizes;
  if (title.find('[') != title.npos)
    for (std::sregex_iterator at(title.begin(), title.end(), kDimension), end; at != end; ++at)
      sizes.push_back((*at)[1].matched ? std::stoi((*at)[1]) : 0);
  return sizes;
}

std::string without_sizes(const std::string& name) { return name.substr(0, name.find('[')); }

bool is_packed(const std::string& type) { return type == "Float16_t" || type == "Double32_t"; }

bool in_collection(const TBranchElement& branch) {
  return branch.GetType() == TBranchElement::kClonesMemberNode ||
         branch.GetType() == TBranchElement::kSTLMemberNode;
}

bool is_pointer(const TBranchElement& branch) {
  const int code = branch.GetStreamerType();
  return code > TStreamerInfo::kOffsetP && code < TStreamerInfo::kObject;
}

bool lacks_offsets(TLeaf& leaf) {
  const TBranch& branch = *leaf.GetBranch();
  return branch.GetIOFeatures().Test(ROOT::Experimental::EIOFeatures::kGenerateOffsetMap) &&
         branch.GetNleaves() == 1 && leaf.CanGenerateOffsetArray();
}

/// What ROOT's readers crash or hang on in an array with a counter; null if nothing.
const char* odd_counter(const TLeaf& leaf) {
  const TLeaf* counter = leaf.GetLeafCount();
  const TBranch& branch = *leaf.GetBranch();
  if (!counter || branch.IsA() != TBranch::Class()) return nullptr;
  if (counter->GetLenType() == 1) return "is an array with a counter of one byte";
  const auto renamed = [](const TLeaf& it) {
    return std::string(it.GetBranch()->GetName()) != it.GetName();
  };
  if (counter->GetBranch() != &branch && (renamed(leaf) || renamed(*counter)))
    return "is an array whose leaf or counter is not named like its branch";
  return nullptr;
}

/// Whether the class in memory is the one that wrote the branch.
bool has_its_class(TBranchElement& branch) {
  const TClass* type = TClass::GetClass(branch.GetClassName(), true, true);
  return !type || !branch.GetCheckSum() || type->GetCollectionProxy() ||
         type->GetCheckSum() == branch.GetCheckSum() ||
         type->FindStreamerInfo(branch.GetCheckSum());
}

/// Each entry's length of an array that has a counter.
std::function<std::size_t(std::int64_t)> counts_of(TLeaf& counter) {
  if (dynamic_cast<TBranchElement*>(counter.GetBranch()))
    return [baskets = Baskets(*counter.GetBranch())](std::int64_t entry) mutable {
      return baskets.entry(entry).take<std::uint32_t>();
    };
  return [&counter](std::int64_t entry) -> std::size_t {
    if (counter.GetBranch()->GetEntry(entry) < 0) throw Damaged("a counter cannot be read");
    return counter.GetValueLong64();
  };
}

/// Entries that are nothing but numbers, in rows of `row` if that is not 0.
template <class T>
Read bare_numbers(TLeaf& leaf, Shape shape, std::size_t row) {
  Baskets::EntrySize size;
  if (lacks_offsets(leaf))
    size = [counts = counts_of(*leaf.GetLeafCount()), each = leaf.GetLenStatic() * sizeof(T)](
               std::int64_t entry) { return counts(entry) * each; };
  Baskets baskets(*leaf.GetBranch(), size);
  return [baskets, shape, row](std::int64_t entry, Column& column) mutable {
    Bytes bytes = baskets.entry(entry);
    column.clear(shape);
    if (shape != Shape::Nested)
      return bytes.take<T>(shape == Shape::Array ? bytes.size() / sizeof(T) : 1, column);
    while (bytes.size()) bytes.take<T>(row, column), column.end_list();
  };
}

/// Through the leaf, which finds its place among the branch's others and unpacks floats.
template <class T>
Read leaf_numbers(TLeaf& leaf, Shape shape, std::size_t row) {
  return [&leaf, shape, row](std::int64_t entry, Column& column) {
    TBranch& branch = *leaf.GetBranch();
    if (branch.GetReadEntry() != entry && branch.GetEntry(entry) < 0)
      throw Damaged("a basket cannot be read");
    column.clear(shape);
    column.append(static_cast<const T*>(leaf.GetValuePointer()), leaf.GetLen());
    for (std::size_t end = row; row && end <= column.size(); end += row)
      column.offsets.push_back(end);
  };
}

/// A vector, or a vector of vectors: each is its length and then its content.
template <class T>
Read vectors(TBranch& branch, Shape shape) {
  return [baskets = Baskets(branch), shape](std::int64_t entry, Column& column) mutable {
    Bytes bytes = baskets.entry(entry);
    bytes.skip(kObjectHeader);
    column.clear(shape);
    const std::uint32_t size = bytes.take<std::uint32_t>();
    if (shape == Shape::Array) bytes.take<T>(size, column);
    for (std::uint32_t i = 0; shape == Shape::Nested && i < size; ++i)
      bytes.take<T>(bytes.take<std::uint32_t>(), column), column.end_list();
    if (bytes.size()) throw Damaged("an entry is longer than its content");
  };
}

/// A vector for each object of a collection.
template <class T>
Read collected_vectors(TBranch& branch) {
  return [baskets = Baskets(branch)](std::int64_t entry, Column& column) mutable {
    Bytes bytes = baskets.entry(entry);
    if (bytes.size()) bytes.skip(kObjectHeader);
    column.clear(Shape::Nested);
    while (bytes.size()) bytes.take<T>(bytes.take<std::uint32_t>(), column), column.end_list();
  };
}

/// A member such as `float* pt; //[n]`, whose first byte says whether it points anywhere.
template <class T>
Read pointed_numbers(TBranch& branch) {
  return [baskets = Baskets(branch)](std::int64_t entry, Column& column) mutable {
    Bytes bytes = baskets.entry(entry);
    bytes.skip(1);
    column.clear(Shape::Array);
    bytes.take<T>(bytes.size() / sizeof(T), column);
  };
}

/// A TRefArray for each object of a collection.
Read references(TBranch& branch) {
  return [baskets = Baskets(branch)](std::int64_t entry, Column& column) mutable {
    Bytes bytes = baskets.entry(entry);
    column.clear(Shape::Nested);
    while (bytes.size()) {
      bytes.skip(kObjectHeader + 6);  // and the version and id of a TObject
      if (bytes.take<std::uint32_t>() & TObject::kIsReferenced) bytes.skip(2);
      bytes.skip(bytes.take<std::uint8_t>());  // the name
      const std::uint32_t size = bytes.take<std::uint32_t>();
      bytes.skip(6);  // the lower bound and the process
      bytes.take<std::uint32_t>(size, column);
      column.end_list();
    }
  };
}

std::optional<StoredColumn> find_plain(TLeaf& leaf) {
  const std::vector<int> sizes = dimensions(leaf);
  if (leaf.InheritsFrom("TLeafC") || sizes.size() > 2 || (sizes.size() == 2 && !sizes[1]))
    return {};
  const std::string type = leaf.GetTypeName();
  const bool bare = leaf.GetBranch()->GetNleaves() == 1 && !is_packed(type);
  const bool listed = leaf.GetLeafCount() || leaf.GetLenStatic() > 1;
  const Shape shape = Shape(std::max<std::size_t>(sizes.size(), listed));
  const std::size_t row = shape == Shape::Nested ? sizes[1] : 0;
  if (!bare && lacks_offsets(leaf)) return {};
  std::optional<StoredColumn> found;
  with_number(type, [&](auto zero, const std::string& number) {
    using T = decltype(zero);
    found = {{number, shape}, (bare ? bare_numbers<T> : leaf_numbers<T>)(leaf, shape, row)};
  });
  return found;
}

}  // namespace

TreeColumns::TreeColumns(TTree& tree) : tree_(tree) {
  std::map<std::string, const TBranch*> tops;  // of two with one name ROOT gives the first
  for (TLeaf* leaf : TRangeStaticCast<TLeaf>(tree.GetListOfLeaves())) {
    TBranch& branch = *leaf->GetBranch();
    const std::string name = branch.GetFullName().Data();
    const TBranch* top = branch.GetMother();
    if (tops.emplace(top->GetName(), top).first->second != top) {
      shadowed_.insert(name);
      continue;
    }
    if (branch.GetNleaves() == 1) leaves_[name] = leaf, leaves_.emplace(branch.GetName(), leaf);
    if (branch.GetNleaves() == 1) leaves_.emplace(without_sizes(name), leaf);
    if (branch.IsA() == TBranch::Class()) leaves_.emplace(name + "." + leaf->GetName(), leaf);
  }
}

std::vector<std::string> TreeColumns::names() const {
  std::vector<std::string> found;
  for (const auto& [name, leaf] : leaves_) found.push_back(name);
  return found;
}

std::optional<StoredColumn> TreeColumns::find(const std::string& name) {
  const auto known = leaves_.find(name);
  if (known == leaves_.end()) return {};
  TLeaf& leaf = *known->second;
  if (leaf.GetBranch()->IsA() == TBranch::Class()) return find_plain(leaf);
  auto* member = dynamic_cast<TBranchElement*>(leaf.GetBranch());
  if (!member || member->GetListOfBranches()->GetEntriesFast()) return {};
  return find_member(leaf, *member);
}

std::optional<StoredColumn> TreeColumns::find_member(TLeaf& leaf, TBranchElement& branch) {
  const bool collected = in_collection(branch);
  if (!collected && branch.GetType() != TBranchElement::kLeafNode) return {};
  auto [type, sizes] = stored_type(branch);
  if (collected && type == "TRefArray" && sizes.empty())
    return StoredColumn{{kReferences, Shape::Nested}, references(branch)};

  const bool pointer = is_pointer(branch);
  std::size_t vectors_deep = 0;
  while (unwrap(type, "vector") || unwrap(type, kRVec)) ++vectors_deep;
  const std::size_t depth = collected + pointer + sizes.size() + vectors_deep;
  if (depth > 2 || (pointer && depth > 1) || (vectors_deep && !sizes.empty())) return {};
  if (is_packed(type)) return {};
  std::optional<StoredColumn> found;
  with_number(type,
              [&, row = sizes.empty() ? 0 : sizes.back()](auto zero, const std::string& number) {
                using T = decltype(zero);
                const Shape shape = Shape(depth);
                found = {{number, shape},
                         pointer         ? pointed_numbers<T>(branch)
                         : !vectors_deep ? bare_numbers<T>(leaf, shape, row)
                         : collected     ? collected_vectors<T>(branch)
                                         : vectors<T>(branch, shape)};
              });
  return found;
}

TreeColumns::Declared TreeColumns::stored_type(TBranchElement& branch) {
  if (branch.GetID() < 0) return {branch.GetClassName(), {}};
  const int code = branch.GetStreamerType();
  if (code == TStreamerInfo::kCounter) return {"int", {}};
  if (code == TStreamerInfo::kBits) return {};
  // The codes of C arrays and of pointers are those of their numbers plus 20 and 40.
  const bool numbers = code > 0 && code < TStreamerInfo::kObject - 1;
  Declared declared;
  if (numbers) declared.type = TDataType::GetTypeName(EDataType(code % TStreamerInfo::kOffsetL));
  if (numbers && code < TStreamerInfo::kOffsetL) return declared;

  if (!classes_) classes_.reset(tree_.GetCurrentFile()->GetStreamerInfoList());
  const std::string name = without_sizes(branch.GetName());
  const auto* info = dynamic_cast<TStreamerInfo*>(
      classes_ ? classes_->FindObject(branch.GetClassName()) : nullptr);
  const auto* element = static_cast<TStreamerElement*>(
      info ? info->GetElements()->FindObject(name.substr(name.rfind('.') + 1).c_str()) : nullptr);
  if (!element) return {};
  if (!numbers) declared.type = element->GetTypeName();
  for (int i = 0; i < element->GetArrayDim(); ++i)
    declared.sizes.push_back(element->GetMaxIndex(i));
  return declared;
}

void TreeColumns::prefetch(const std::string& name) {
  TLeaf& leaf = *leaves_.at(name);
  tree_.AddBranchToCache(leaf.GetBranch());
  if (lacks_offsets(leaf)) tree_.AddBranchToCache(leaf.GetLeafCount()->GetBranch());
}

void TreeColumns::start_reading(std::int64_t begin, std::int64_t end) {
  tree_.LoadTree(begin);
  tree_.SetCacheEntryRange(begin, end);
  tree_.StopCacheLearningPhase();
}

bool TreeColumns::may_hold_numbers(const std::string& name) {
  const auto known = leaves_.find(name);
  if (known == leaves_.end())
    return !shadowed_.count(name) && !tree_.GetListOfBranches()->FindObject(name.c_str());
  auto* member = dynamic_cast<TBranchElement*>(known->second->GetBranch());
  if (!member || member->GetListOfBranches()->GetEntriesFast()) return false;
  // RDataFrame reads packed floats rightly as long as they make no more than one list.
  auto [type, sizes] = stored_type(*member);
  const bool listed = unwrap(type, "vector") || unwrap(type, kRVec);
  return is_packed(type) && !is_pointer(*member) &&
         in_collection(*member) + listed + sizes.size() < 2 && why_misread(name).empty();
}

std::string TreeColumns::form(const std::string& name) {
  const auto known = leaves_.find(name);
  if (known == leaves_.end()) return "";
  auto* member = dynamic_cast<TBranchElement*>(known->second->GetBranch());
  if (member && member->GetID() < 0) return member->GetClassName();
  const auto column = find(name);
  std::string type = column ? column->type.name() : known->second->GetTypeName();
  // Writers differ in their name for a 64-bit integer.
  if (const auto at = type.find("long long"); at != type.npos) type.erase(at, 5);
  if (member) return type + " in a class";
  if (const TLeaf* counter = known->second->GetLeafCount())
    return type + " with a counter of " + std::to_string(counter->GetLenType()) + " bytes";
  const int length = known->second->GetLenStatic();
  return length > 1 ? type + " of length " + std::to_string(length) : type;
}

std::string TreeColumns::why_misread(const std::string& name) const {
  const auto known = leaves_.find(name);
  if (known == leaves_.end()) return "";
  TLeaf& leaf = *known->second;
  if (lacks_offsets(leaf)) return "was written with kGenerateOffsetMap";
  if (const char* why = odd_counter(leaf)) return why;
  auto* member = dynamic_cast<TBranchElement*>(leaf.GetBranch());
  if (member && is_pointer(*member)) return "is an array behind a pointer";
  if (member && in_collection(*member) && member->GetStreamerType() >= TStreamerInfo::kSTL) {
    const TClass* type = TClass::GetClass(member->GetClassName(), true, true);
    if (!type || !type->IsLoaded()) return "is a list within objects whose class is not loaded";
  }
  if (member && !has_its_class(*member))
    return "is from another version of the class " + std::string(member->GetClassName()) +
           " than a file that this process opened earlier";
  return "";
}

}  // namespace qg

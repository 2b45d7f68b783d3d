#include "io/expression_text.hpp"

#include <algorithm>
#include <map>
#include <regex>
#include <set>

namespace qg {
namespace {

const std::string kNumberType =
    R"((?:(?:unsigned|signed|bool|char|short|int|long|float|double|(?:std::)?size_t|U?Int_t|)"
    R"(U?Long64_t|Float_t|Double_t)\b\s*)+)";

enum Kind { kBlank = 1, kText, kNumber, kCast, kName, kSign };

// One group for each Kind. A name takes in its namespaces, members and template arguments.
const std::regex kToken(R"((\s+|//[^\n]*|/\*[^]*?\*/))"
                        R"(|("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])+'))"
                        R"(|(\.?\d(?:[eEpP][+-]|'\d|[\w.])*))"
                        R"(|(\(\s*)" +
                        kNumberType +
                        R"(\)))"
                        R"(|((?:::|#)?[A-Za-z_]\w*(?:(?:::|\.)[A-Za-z_]\w*)*)"
                        R"((?:<[\w:,\s<>]*>(?=\s*[({]))?))"
                        R"(|(->|\+\+|--|&&|\|\||(?:<<|>>|[-+*/%&|^<>=!])=?|::|[^]))");

const std::regex kKeyword("return|else|do|case|throw|new|and|or|not|xor|bitand|bitor|compl");

// What a model's expression may hold, beside columns, numbers and casts.
const std::regex kPureFunction(
    "(?:std::|ROOT::VecOps::|VecOps::)?(?:f?abs|sqrt|cbrt|pow|exp|exp2|expm1|log|log2|log10|log1p|"
    "a?sinh?|a?cosh?|a?tanh?|atan2|hypot|erfc?|floor|ceil|l?round|trunc|fmod|remainder|f?min|"
    "f?max|isnan|isinf|isfinite|Any|All|Sum|Mean|Var|StdDev|Dot|Min|Max|ArgMin|ArgMax|Sort|"
    "Argsort|Reverse|Take|Where|Nonzero|Enumerate|Concatenate|DeltaPhi|DeltaR2?|"
    "InvariantMass(?:es)?)|TMath::(?:Abs|Sqrt|Power|Exp|Log|Log10|A?SinH?|A?CosH?|A?TanH?|ATan2|"
    "Hypot|Min|Max|Pi|TwoPi)|" +
    kNumberType + R"(|static_cast<\s*)" + kNumberType + ">");
const std::regex kPureMember("size|empty|at|front|back");
const std::regex kPureWord("true|false|M_PI|and|or|not");
const std::regex kPureSign(R"([-+*/%&|^~!<>?:,.()\[\]]|[<>=!]=|&&|\|\||<<|>>)");

// What else means the same in every process.
const std::regex kLanguage(
    R"(auto|const|if|else|for|while|do|break|continue|return|TLorentzVector|TVector[23]|)"
    R"((?:ROOT::)?(?:VecOps::)?(?:RVec|Map|Filter|Construct|Combinations).*|)"
    R"((?:TMath|ROOT::Math)::(?!.*Random).*|std::(?:vector|array|pair|string|clamp|size)\b.*)");

/// The guard in qg::checked that a function of RVecs needs, or null.
const char* guard_of(const std::string& function) {
  static const std::regex kPrefix("^(?:ROOT::)?VecOps::");
  static const std::map<std::string, const char*> kGuards{{"Min", "of_filled"},
                                                          {"Max", "of_filled"},
                                                          {"ArgMin", "of_filled"},
                                                          {"ArgMax", "of_filled"},
                                                          {"Take", "of_indices"},
                                                          {"Where", "of_equal_lengths"},
                                                          {"DeltaPhi", "of_equal_lengths"},
                                                          {"DeltaR", "of_equal_lengths"},
                                                          {"DeltaR2", "of_equal_lengths"},
                                                          {"InvariantMass", "of_equal_lengths"},
                                                          {"InvariantMasses", "of_equal_lengths"}};
  const auto found = kGuards.find(std::regex_replace(function, kPrefix, ""));
  return found == kGuards.end() ? nullptr : found->second;
}

/// Takes an expression's tokens one by one, and writes each out with a space around it, so that
/// the compiler sees the same tokens as this does.
class Translator {
 public:
  Translator(const std::string& text, const std::function<bool(const std::string&)>& is_column)
      : text_(text), is_column_(is_column) {}

  Translation run() {
    std::smatch match;
    while (std::regex_search(text_.begin() + at_, text_.end(), match, kToken,
                             std::regex_constants::match_continuous)) {
      if (match[kBlank].matched) {
        at_ += match.length();
      } else if (match[kName].matched) {
        name(match.str());
      } else if (match[kCast].matched && !after_operand_) {
        write(take(match.length()), false);
      } else if (match[kSign].matched || match[kCast].matched) {
        sign(take(match[kSign].matched ? match.length() : 1));
      } else {
        allow(match[kNumber].matched && match.str().find('_') == std::string::npos, match.str());
        start_operand();
        write(take(match.length()), true);
      }
    }
    for (const std::string& piece : pieces_) result_.body += piece + " ";
    if (!returns_) result_.body = "return " + result_.body;
    result_.body += ";";
    return result_;
  }

 private:
  struct Bracket {
    std::size_t operand;  // where the operand starts that this bracket is part of
    bool subscript;
  };

  std::string take(std::size_t length) { return text_.substr((at_ += length) - length, length); }

  char next() const {
    const std::size_t found = text_.find_first_not_of(" \t\r\n", at_);
    return found == std::string::npos ? 0 : text_[found];
  }

  bool after_member_sign() const {
    return !pieces_.empty() &&
           (pieces_.back() == "." || pieces_.back() == "->" || pieces_.back() == "::");
  }

  void allow(bool pure, const std::string& token) {
    if (!pure && result_.beyond_computing.empty()) result_.beyond_computing = token;
  }

  void write(const std::string& piece, bool ends_operand) {
    pieces_.push_back(piece);
    after_operand_ = ends_operand;
  }

  void start_operand() {
    declared_ = after_operand_ && pieces_.back() != ")" && pieces_.back() != "}";
    operand_ = pieces_.size();
  }

  void wrap_operand(const std::string& check) {
    pieces_[operand_] = "qg::checked::" + check + "(" + pieces_[operand_];
  }

  /// Write the column that `token` starts with, if any. Its name may have dots in it.
  bool column(const std::string& token) {
    for (std::size_t end = token.size(); end != std::string::npos;
         end = token.find_last_of(".<", end - 1)) {
      const std::string name =
          token[0] == '#' ? "R_rdf_sizeof_" + token.substr(1, end - 1) : token.substr(0, end);
      if (text_[at_ + end] == '(' || !is_column_(name)) continue;
      auto& columns = result_.columns;
      const std::size_t index = std::find(columns.begin(), columns.end(), name) - columns.begin();
      if (index == columns.size()) columns.push_back(name);
      at_ += end;
      start_operand();
      write("column_" + std::to_string(index), true);
      return true;
    }
    return false;
  }

  void name(const std::string& token) {
    if (!after_member_sign() && column(token)) return;
    const std::string word = take(std::min(token.find('.'), token.size()));
    const bool called = next() == '(';
    if (after_member_sign()) {
      allow(called && std::regex_match(word, kPureMember), word);
      if (pieces_.back() == "." && called && (word == "front" || word == "back"))
        wrap_operand("filled"), pieces_.back() = ").";
      return write(word, true);
    }
    const bool function = std::regex_match(word, kPureFunction);
    const bool constant = std::regex_match(word, kPureWord);
    allow(constant || (called && function), word);
    returns_ |= word == "return";
    start_operand();
    if (declared_) locals_.insert(word);
    result_.self_contained &=
        function || constant || locals_.count(word) || std::regex_match(word, kLanguage);
    if (const char* guard = called ? guard_of(word) : nullptr)
      return write("qg::checked::" + std::string(guard) + "([](const auto&... x) { return " + word +
                       "(x...); })",
                   true);
    write(word, !std::regex_match(word, kKeyword));
  }

  void sign(const std::string& token) {
    // Before an operand, * and & would make and follow pointers, and [ would start a lambda.
    const bool infix_only = token == "*" || token == "&" || token == "&&" || token == "[";
    allow(std::regex_match(token, kPureSign) && (after_operand_ || !infix_only), token);
    if (token == "(" || token == "{" || token == "[") return open(token);
    if (token == ")" || token == "}" || token == "]") return close(token);
    const bool divides = token[0] == '/' || token[0] == '%';
    write(divides ? token + " qg::checked::divisor->*" : token, false);
  }

  void open(const std::string& token) {
    const bool subscript = token == "[" && after_operand_ && !declared_;
    if (!after_operand_) operand_ = pieces_.size();
    if (subscript) wrap_operand("at");
    brackets_.push_back({operand_, subscript});
    write(subscript ? ", (" : token, false);
  }

  void close(const std::string& token) {
    allow(!brackets_.empty(), token);
    if (brackets_.empty()) return write(token, true);
    const Bracket opened = brackets_.back();
    brackets_.pop_back();
    operand_ = opened.operand;
    declared_ = token == "]" && !opened.subscript;
    write(opened.subscript ? "))" : token, true);
  }

  const std::string& text_;
  const std::function<bool(const std::string&)>& is_column_;
  std::size_t at_ = 0;
  Translation result_;
  std::vector<std::string> pieces_;
  std::set<std::string> locals_;
  std::vector<Bracket> brackets_;
  std::size_t operand_ = 0;  // the piece at which the latest operand starts
  bool after_operand_ = false;
  bool declared_ = false;  // the latest operand follows a type, so a [ after it gives a size
  bool returns_ = false;
};

}  // namespace

Translation translate(const std::string& expression,
                      const std::function<bool(const std::string&)>& is_column) {
  return Translator(expression, is_column).run();
}

}  // namespace qg

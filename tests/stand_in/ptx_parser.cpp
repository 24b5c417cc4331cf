#include <algorithm>
#include <cctype>

#include "stand_in/ptx.hpp"

namespace stand_in::ptx {
namespace {

std::vector<std::string> tokens_of(const std::string& text) {
  const auto is_in_word = [](char c) {
    return std::isalnum(c) != 0 || std::string_view("_$%.\"").find(c) != std::string::npos;
  };
  std::vector<std::string> tokens;
  for (std::size_t at = 0, end = 0; at < text.size(); at = end) {
    end = at + 1;
    if (text.compare(at, 2, "//") == 0) {
      end = text.find('\n', at);
    } else if (std::isspace(text[at]) == 0) {
      while (is_in_word(text[at]) && is_in_word(text[end])) ++end;
      tokens.push_back(text.substr(at, end - at));
    }
  }
  return tokens;
}

std::vector<std::string> parts_of(const std::string& opcode) {
  std::vector<std::string> parts(1);
  for (const char c : opcode) {
    if (c == '.') {
      parts.emplace_back();
    } else {
      parts.back() += c;
    }
  }
  return parts;
}

class parser {
 public:
  parser(const std::string& text, const std::function<bits(const std::string&, std::vector<std::byte>)>& place)
      : tokens_(tokens_of(text)), place_(place) {
    for (std::uint32_t d = 0; d < 3; ++d) {
      const char axis = "xyz"[d];
      scopes_[0][std::string("%tid.") + axis] = {tid_slot + d};
      scopes_[0][std::string("%ntid.") + axis] = {ntid_slot + d};
      scopes_[0][std::string("%ctaid.") + axis] = {ctaid_slot + d};
      scopes_[0][std::string("%nctaid.") + axis] = {nctaid_slot + d};
    }
  }

  program run() {
    expect(".version");
    const std::vector<std::string> version = parts_of(next());
    out_.version = 10 * std::stoi(version.at(0)) + std::stoi(version.at(1));
    expect(".target");
    out_.target = std::stoi(next().substr(std::string_view("sm_").size()));
    expect(".address_size 64");
    while (at_ < tokens_.size()) {
      accept(".visible");
      if (accept(".extern")) {
        dynamic_shared();
      } else if (accept(".global")) {
        global();
      } else {
        entry();
      }
    }
    for (const auto& [at, label] : jumps_) {
      if (!labels_.contains(label)) throw error("there is no label " + label);
      out_.code[at].operands = {{zero_slot, labels_[label]}};
    }
    return std::move(out_);
  }

 private:
  const std::string& next() {
    if (at_ == tokens_.size()) throw error("the text ends too early");
    return tokens_[at_++];
  }
  bool accept(std::string_view token) {
    const bool is_next = at_ < tokens_.size() && tokens_[at_] == token;
    at_ += is_next ? 1 : 0;
    return is_next;
  }
  void expect(const std::string& text) {
    for (const std::string& token : tokens_of(text)) {
      if (!accept(token)) throw error("expected " + token + " and found " + next());
    }
  }

  bits number() {
    const bool is_negative = accept("-");
    const std::string& digits = next();
    const bool is_float = digits.starts_with("0f") || digits.starts_with("0d");
    std::size_t used = 0;
    const bits value = is_float ? std::stoull(digits.substr(2), &used, 16) : std::stoull(digits, &used, 0);
    if (used + (is_float ? 2 : 0) != digits.size()) throw error(digits + " is no number");
    return is_negative ? -value : value;
  }

  /// ".align 4 .b8 name[16]", as the name and the bytes.
  std::pair<std::string, std::size_t> byte_array() {
    expect(".align");
    if (number() > 16) throw error("an alignment above 16");
    expect(".b8");
    const std::string name = next();
    expect("[");
    if (accept("]")) return {name, 0};
    const bits size = number();
    expect("]");
    return {name, size};
  }

  void dynamic_shared() {
    expect(".shared");
    scopes_[0][byte_array().first] = {};
    expect(";");
  }

  void global() {
    const auto [name, size] = byte_array();
    std::vector<std::byte> content(size);
    if (accept("=")) {
      expect("{");
      for (std::size_t k = 0; k == 0 || accept(","); ++k) content.at(k) = static_cast<std::byte>(number());
      expect("}");
    }
    expect(";");
    scopes_[0][name] = {zero_slot, place_(name, std::move(content))};
  }

  void entry() {
    expect(".entry");
    if (!out_.entry.empty()) throw error("a second entry");
    out_.entry = next();
    expect("(");
    for (; out_.parameters == 0 || accept(","); ++out_.parameters) {
      expect(".param .u64");
      if (accept(".ptr")) {
        expect(".global .align");
        number();
      }
      scopes_[0][next()] = {zero_slot, 8 * out_.parameters};
    }
    if (8 * out_.parameters > 4096) throw error("the parameters take more than 4 KiB");
    expect(")");
    if (accept(".maxntid")) {
      for (out_.most_threads = number(); accept(",");) out_.most_threads *= number();
      if (accept(".minnctapersm")) number();
    }
    expect("{");
    for (scopes_.emplace_back(); scopes_.size() > 1;) statement();
    out_.code.push_back({instruction::kind::leave});
  }

  void registers() {
    if (!type_named(next().substr(1))) throw error("registers of an unknown type");
    const std::string name = next();
    if (accept("<")) {
      for (bits k = number(); k-- > 0;) scopes_.back()[name + std::to_string(k)] = {out_.slots++};
      expect(">");
    } else {
      scopes_.back()[name] = {out_.slots++};
    }
    expect(";");
  }

  void statement() {
    if (accept("{")) {
      scopes_.emplace_back();
    } else if (accept("}")) {
      scopes_.pop_back();
    } else if (accept(".reg")) {
      registers();
    } else if (accept(".pragma")) {
      expect("\"nounroll\";");
    } else if (accept(".local")) {
      const auto [name, size] = byte_array();
      scopes_.back()[name] = {zero_slot, out_.local_bytes};
      out_.local_bytes += (size + 15) / 16 * 16;
      expect(";");
    } else if (at_ + 1 < tokens_.size() && tokens_[at_ + 1] == ":") {
      labels_[next()] = out_.code.size();
      expect(":");
    } else {
      add_instruction();
    }
  }

  operand value() {
    if (tokens_.at(at_) == "-" || std::isdigit(tokens_[at_][0]) != 0) return {zero_slot, number()};
    const std::string& name = next();
    const auto scope =
        std::find_if(scopes_.rbegin(), scopes_.rend(), [&](const auto& names) { return names.contains(name); });
    if (scope == scopes_.rend()) throw error(name + " is not declared");
    operand found = (*scope)[name];
    if (accept("+")) found.constant += number();
    return found;
  }

  void add_instruction() {
    const std::size_t first = at_;
    const bool is_guarded = accept("@");
    const bool runs_if = is_guarded && !accept("!");
    const std::uint32_t guard = is_guarded ? value().slot : 0;
    const std::vector<std::string> opcode = parts_of(next());
    std::vector<operand> operands;
    std::vector<bool> is_vector;
    if (opcode[0] == "bra") jumps_[out_.code.size()] = next();
    for (bool in_braces = false; !accept(";"); accept(",")) {
      in_braces = in_braces || accept("{");
      const bool is_address = accept("[");
      operands.push_back(value());
      is_vector.push_back(in_braces);
      if (is_address) expect("]");
      in_braces = in_braces && !accept("}");
    }
    std::string text;
    for (std::size_t k = first; k < at_; ++k) text += tokens_[k] + ' ';
    try {
      instruction& added = out_.code.emplace_back(decode(opcode, std::move(operands), is_vector));
      added.guard = guard;
      added.runs_if = runs_if;
      added.text = text;
    } catch (const error& refusal) {
      throw error(text + refusal.what());
    }
  }

  const std::vector<std::string> tokens_;
  const std::function<bits(const std::string&, std::vector<std::byte>)>& place_;
  std::size_t at_ = 0;
  std::vector<std::map<std::string, operand>> scopes_{1};
  std::map<std::string, bits> labels_;
  std::map<std::size_t, std::string> jumps_;
  program out_;
};

}  // namespace

program parse(const std::string& text, const std::function<bits(const std::string&, std::vector<std::byte>)>& place) {
  try {
    return parser(text, place).run();
  } catch (const std::logic_error& failure) {
    throw error(std::string("malformed text: ") + failure.what());
  }
}

}  // namespace stand_in::ptx

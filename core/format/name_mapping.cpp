#include "format/name_mapping.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include <fmt/core.h>
#include <utf8proc.h>

namespace bayes {
namespace {

constexpr std::string_view identifier_prefix = "x__";
constexpr std::string_view escape_start = "_x";

constexpr std::string_view reserved_words[] = {
    "class",    "continuous", "data",     "decision", "default",   "discrete",    "function",
    "instance", "net",        "network",  "node",     "potential", "probability", "property",
    "states",   "table",      "temporal", "type",     "utility",   "variable"};

bool is_ascii_letter(int character) {
  return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z');
}

bool is_ascii_digit(int character) {
  return character >= '0' && character <= '9';
}

bool is_plain_integer(std::string_view name) {
  constexpr std::size_t longest_integer = 9;
  return name.size() <= longest_integer && std::all_of(name.begin(), name.end(), is_ascii_digit) &&
         (name.size() == 1 || !name.starts_with('0'));
}

bool is_identifier(Alphabet alphabet) {
  return alphabet == Alphabet::identifier || alphabet == Alphabet::identifier_or_integer ||
         alphabet == Alphabet::dsc_identifier;
}

bool starts_like_structure(Alphabet alphabet, std::string_view text) {
  return (alphabet == Alphabet::dsc_identifier || alphabet == Alphabet::dsc_quoted) &&
         (text.starts_with("probability") || text.starts_with("//"));
}

bool holds_character(Alphabet alphabet, int character, bool is_outer) {
  if (is_identifier(alphabet)) {
    return is_ascii_letter(character) || is_ascii_digit(character) || character == '_';
  }
  if (character < ' ' || character == 0xFFFE || character == 0xFFFF) return false;
  if (alphabet == Alphabet::xml) return character != ' ' || !is_outer;
  if (alphabet == Alphabet::title) return character != '"' && character != '\\';
  if (alphabet == Alphabet::dsc_quoted && character == ',') return !is_outer;
  const std::string_view structure = alphabet == Alphabet::dsc_quoted ? "\"\\{}" : "\"\\%(){};|=";
  return character > '~' || structure.find(static_cast<char>(character)) == std::string_view::npos;
}

/// The hexadecimal digits of what could be taken for an escape at the start of `text`.
std::string_view escape_digits(std::string_view text) {
  constexpr std::size_t fewest = 4;
  constexpr std::size_t most = 6;
  if (!text.starts_with(escape_start)) return {};
  text = text.substr(escape_start.size(), most);
  text = text.substr(0, text.find_first_not_of("0123456789ABCDEF"));
  return text.size() < fewest ? std::string_view() : text;
}

bool needs_prefix(std::string_view text) {
  // A name that only looks prefixed stays as it is unless the rest would need a prefix.
  while (text.starts_with(identifier_prefix)) text.remove_prefix(identifier_prefix.size());
  return text.empty() || !is_ascii_letter(text.front()) ||
         std::find(std::begin(reserved_words), std::end(reserved_words), text) !=
             std::end(reserved_words);
}

std::string unescape_name(std::string_view text) {
  std::string name;
  while (!text.empty()) {
    const std::string_view digits = escape_digits(text);
    const std::size_t length = escape_start.size() + digits.size() + 1;
    utf8proc_int32_t character = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), character, 16);
    if (character == 0 || !utf8proc_codepoint_valid(character) || length > text.size()) {
      name.push_back(text.front());
      text.remove_prefix(1);
      continue;
    }
    std::array<utf8proc_uint8_t, 4> bytes{};
    name.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(character, bytes.data()));
    text.remove_prefix(length);
  }
  return name;
}

}  // namespace

std::string encode_name(std::string_view name, Alphabet alphabet) {
  if (alphabet == Alphabet::identifier_or_integer && !name.empty() && is_plain_integer(name)) {
    return std::string(name);
  }
  std::string text;
  for (std::string_view rest = name; !rest.empty();) {
    utf8proc_int32_t character = 0;
    const std::size_t length = std::max<utf8proc_ssize_t>(
        1, utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(rest.data()),
                            std::ssize(rest), &character));
    const bool is_outer = rest.size() == name.size() || rest.size() == length;
    if (holds_character(alphabet, character, is_outer) && escape_digits(rest).empty() &&
        !starts_like_structure(alphabet, rest)) {
      text += rest.substr(0, length);
    } else {
      text += fmt::format("{}{:04X}_", escape_start, character);
    }
    rest.remove_prefix(length);
  }
  if (is_identifier(alphabet) && needs_prefix(text)) text.insert(0, identifier_prefix);
  return text;
}

std::string decode_name(std::string_view text, Alphabet alphabet) {
  if (text.starts_with(identifier_prefix)) {
    std::string name = unescape_name(text.substr(identifier_prefix.size()));
    if (encode_name(name, alphabet) == text) return name;
  }
  if (text.find(escape_start) != std::string_view::npos) {
    std::string name = unescape_name(text);
    if (encode_name(name, alphabet) == text) return name;
  }
  return std::string(text);
}

FileNames::FileNames(const Network& network, Alphabet for_variables, Alphabet for_states,
                     Context& context)
    : memory(context, "writing a model") {
  const auto spell = [&](const std::string& name, Alphabet alphabet) {
    std::string text = encode_name(name, alphabet);
    memory.add(static_cast<double>(sizeof(std::string) + text.size()));
    return text;
  };
  for (const Node& node : network.nodes()) {
    variables.push_back(spell(node.variable.name, for_variables));
    std::vector<std::string>& labels = states.emplace_back();
    for (const std::string& state : node.variable.domain.states)
      labels.push_back(spell(state, for_states));
  }
}

}  // namespace bayes

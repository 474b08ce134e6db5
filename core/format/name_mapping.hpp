#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/context.hpp"
#include "format/limits.hpp"
#include "model/network.hpp"

namespace bayes {

/// What a place in a file can hold.
enum class Alphabet : std::uint8_t {
  /// ASCII letters, digits and underscores, starting with a letter, and no format's keyword.
  identifier,
  /// That, or a whole number.
  identifier_or_integer,
  /// Text between quotes, without what line-based readers take for structure.
  quoted,
  /// Text between quotes: anything but control characters, quotes and backslashes.
  title,
  /// XML text: anything but control characters and outer blanks.
  xml,
  /// An identifier without the word that bnlearn's DSC reader looks for anywhere in a line.
  dsc_identifier,
  /// A title without that word, braces, `//` or a comma at either end, for the same reader.
  dsc_quoted,
};

/// Spells any name in an alphabet. A character outside it becomes `_xHHHH_`, as in SQL/XML, and an
/// identifier that would start wrongly gets `x__` in front.
std::string encode_name(std::string_view name, Alphabet alphabet);

/// The name that `encode_name` spells this way. Any other text is a name as it stands.
std::string decode_name(std::string_view text, Alphabet alphabet);

/// A network's names as one format spells them.
struct FileNames {
  FileNames(const Network& network, Alphabet for_variables, Alphabet for_states, Context& context);

  std::vector<std::string> variables;
  std::vector<std::vector<std::string>> states;
  MemoryMeter memory;
};

}  // namespace bayes

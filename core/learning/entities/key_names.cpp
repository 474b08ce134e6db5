#include "learning/entities/key_names.hpp"

#include <algorithm>
#include <string>

#include "base/names.hpp"
#include "schema/code_names.hpp"

namespace bayes {

PersonName judge_person_name(std::string_view name) {
  constexpr std::string_view people[] = {
      "applicant", "borrower",   "customer", "employee",   "household", "participant", "patient",
      "person",    "respondent", "student",  "subscriber", "user",      "visitor"};
  constexpr std::string_view people_or_things[] = {"account", "client", "member", "player",
                                                   "subject"};
  constexpr std::string_view keys[] = {"id", "uuid", "key", "no", "number"};
  std::string folded = fold(name);
  std::erase_if(folded, [](char letter) { return letter == '_' || letter == ' '; });
  PersonName judged = PersonName::no;
  const auto judge = [&](std::string_view word, bool is_only_people) {
    const std::size_t start = folded.find(word);
    if (start == std::string::npos) return;
    const std::string_view rest = std::string_view(folded).substr(start + word.size());
    const bool is_key = std::ranges::count(keys, rest) > 0;
    if (!is_key && !rest.empty() && rest != "name" && rest != "code") return;
    judged = std::max(judged, is_key || (is_only_people && start == 0) ? PersonName::surely
                                                                       : PersonName::perhaps);
  };
  for (const std::string_view word : people) judge(word, true);
  for (const std::string_view word : people_or_things) judge(word, false);
  return judged;
}

bool names_a_key(std::string_view name) {
  return ends_with_word(name, "id") || ends_with_word(name, "key") || ends_with_word(name, "uuid");
}

bool is_placeholder_key(std::string_view label) {
  constexpr std::string_view placeholders[] = {"0",
                                               "-1",
                                               "-",
                                               "anonymous",
                                               "guest",
                                               "n/a",
                                               "na",
                                               "none",
                                               "null",
                                               "unknown",
                                               "00000000-0000-0000-0000-000000000000"};
  return std::ranges::count(placeholders, fold(label)) > 0;
}

}  // namespace bayes

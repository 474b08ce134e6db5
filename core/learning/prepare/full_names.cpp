#include "learning/prepare/full_names.hpp"

#include <algorithm>
#include <set>

#include "base/names.hpp"

namespace bayes {
namespace {

/// Each between two spaces.
constexpr std::string_view common_given_names =
    " aaron adam ahmed aisha alan albert alejandro alex alexander ali alice amanda amit amy ana "
    "andrea andreas andrew angela ann anna anne anthony antonio ashley barbara ben benjamin "
    "betty bob brandon brenda brian carlos carmen carol catherine charles chris christian "
    "christine christopher claudia cynthia daniel david deborah dennis diana diego dmitri donald "
    "donna dorothy edward elena elizabeth emily emma eric eva fatima francesco francisco frank "
    "gary george giovanni giuseppe grace gregory hannah hans harry hassan heather helen henry "
    "hiroshi ibrahim isabel ivan jack jacob james jan jane janet jason javier jean jeffrey "
    "jennifer jessica joao john jonathan jorge jose joseph joshua juan julia julie justin karen "
    "katherine kathleen kelly kenneth kevin kimberly larry laura lauren linda lisa luca lucas "
    "luis manuel marco margaret maria marie mark martin mary matthew megan melissa michael "
    "michelle miguel mohamed mohammed muhammad nancy natalia nicholas nicole noah olga oliver "
    "olivia omar pamela patricia patrick paul pedro peter pierre priya rachel rahul raymond "
    "rebecca richard robert ronald ruth ryan samantha samuel sandra sara sarah scott sergei "
    "sharon sofia sophie stefan stephanie stephen steven susan thomas timothy tom tyler wei "
    "william ";
/// Places and firms are named after people too, but fewer of them.
constexpr double least_known_share = 0.2;
/// One person's name may begin a whole line of products.
constexpr std::size_t fewest_given_names = 3;
constexpr double least_name_like_share = 0.9;
constexpr std::size_t most_examined_labels = 1000;

bool is_name_like(std::string_view label) {
  constexpr int most_words = 4;
  const auto words = std::ranges::count(label, ' ') + 1;
  return words > 1 && words <= most_words &&
         label.find_first_of("0123456789@/:&") == std::string_view::npos;
}

/// The first word, or the first after a comma, that is no abbreviation such as `Dr.`.
std::string given_name_in(std::string_view label) {
  if (const std::size_t comma = label.find(", "); comma != std::string_view::npos)
    label.remove_prefix(comma + 2);
  if (const std::size_t dot = label.find(". "); dot < label.find(' ')) label.remove_prefix(dot + 2);
  return fold(label.substr(0, label.find(' ')));
}

}  // namespace

bool are_full_names(std::span<const std::string> labels) {
  double examined = 0;
  double name_like = 0;
  double known = 0;
  std::set<std::string> given_names;
  for (std::size_t place = 0; place < labels.size();
       place += labels.size() / most_examined_labels + 1) {
    ++examined;
    if (!is_name_like(labels[place])) continue;
    ++name_like;
    std::string given = given_name_in(labels[place]);
    if (common_given_names.find(' ' + given + ' ') == std::string_view::npos) continue;
    ++known;
    given_names.insert(std::move(given));
  }
  return given_names.size() >= fewest_given_names &&
         name_like >= least_name_like_share * examined && known >= least_known_share * examined;
}

}  // namespace bayes

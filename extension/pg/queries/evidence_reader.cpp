#include "pg/queries/evidence_reader.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "base/error.hpp"
#include "network/range_evidence.hpp"
#include "pg/queries/json_reader.hpp"

namespace bayes::pg {
namespace {

using JsonKind = JsonValue::Kind;

constexpr const char* evidence_forms_hint =
    R"(Write a value, a list of values, a range such as {"gte": 30, "lt": 50}, or )"
    R"({"likelihood": {"yes": 0.8, "no": 0.2}}.)";

enum class Reading : std::uint8_t { evidence, lenient, event };

class EvidenceReader {
 public:
  /// `notes` is null when nobody needs them.
  EvidenceReader(LoadedModel& model, Reading reading, Evidence& evidence, EvidenceNotes* notes)
      : model_(model), reading_(reading), evidence_(evidence), notes_(notes) {}

  void read(Datum jsonb, std::string_view name) {
    const JsonValue root = read_json(jsonb);
    if (root.kind == JsonKind::null) return;
    if (root.kind != JsonKind::object) {
      throw Error(ErrorKind::invalid_argument, fmt::format("{} must be a JSON object", name),
                  R"(Write it like {"smoke": "yes", "age": 42}.)");
    }
    std::vector<bool> named(evidence_.states.size(), false);
    for (const JsonValue& member : json_members(root)) {
      if (!select_variable(member.key) || member.kind == JsonKind::null) continue;
      if (named[id_])
        refuse("is named twice", "Keys that differ only in case or blanks name one variable.");
      named[id_] = true;
      if (member.kind == JsonKind::array) {
        read_list(member);
      } else if (member.kind == JsonKind::object) {
        read_object(member);
      } else {
        const Match found = match(member);
        evidence_.states[id_] = found.state;
        if (notes_ != nullptr) notes_->values.emplace_back(id_, found);
      }
    }
  }

 private:
  const Variable& variable() const { return model_.network().variable(id_); }

  [[noreturn]] void refuse(std::string_view fault, const char* hint = evidence_forms_hint) const {
    throw Error(ErrorKind::invalid_argument,
                fmt::format("variable {} {}", quote(variable().name), fault), hint);
  }

  bool select_variable(std::string_view key) {
    if (reading_ != Reading::lenient) {
      id_ = model_.require_variable(key);
      return true;
    }
    const NameIndex& names = model_.network().names();
    const std::optional<int> found = names.find(key);
    if (!found) notes_->unknown_keys.emplace_back(key);
    id_ = found.value_or(0);
    return found.has_value();
  }

  Match match(const JsonValue& value) const {
    const StateMatcher& matcher = model_.matcher(id_);
    Match found;
    std::string_view spelling = value.text;
    if (value.kind == JsonKind::text) {
      found = matcher.text(value.text);
    } else if (value.kind == JsonKind::boolean) {
      found = matcher.value(value.number, ValueType::boolean);
      spelling = value.number != 0 ? "true" : "false";
    } else if (value.kind == JsonKind::number) {
      // A long code keeps the digits that a double would lose.
      found = std::abs(value.number) < 0x1p53 ? matcher.value(value.number, ValueType::real)
                                              : matcher.text(json_digits(value));
      if (found.state == unobserved) spelling = json_digits(value);
    } else {
      refuse("has a list whose members are not all single values");
    }
    if (found.unseen() && reading_ != Reading::lenient) matcher.throw_unknown(spelling);
    return found;
  }

  /// The state of a member of a list, or of a likelihood's key.
  State listed_state(const JsonValue& value) {
    const Match found = match(value);
    if (found.state != unobserved) return found.state;
    if (reading_ != Reading::lenient) model_.matcher(id_).throw_unknown(value.text);
    if (found.unseen()) notes_->values.emplace_back(id_, found);
    return unobserved;
  }

  void read_list(const JsonValue& list) {
    std::vector<double> weights(variable().size(), 0);
    const std::vector<JsonValue> members = json_members(list);
    for (const JsonValue& member : members) {
      if (const State state = listed_state(member); state != unobserved) weights[state] = 1;
    }
    if (members.empty() || std::ranges::max(weights) > 0) add(std::move(weights));
  }

  void read_object(const JsonValue& object) {
    const std::vector<JsonValue> members = json_members(object);
    if (members.size() == 1 && members.front().key == "likelihood")
      return read_likelihood(members.front());
    NumberRange range;
    bool bounded = false;
    for (const JsonValue& member : members) {
      const bool lower = member.key == "gt" || member.key == "gte";
      if (!lower && member.key != "lt" && member.key != "lte")
        refuse("has the unknown key " + quote(member.key));
      if (member.kind == JsonKind::null) continue;
      bounded = true;
      double end = read_end(member);
      if (!member.key.ends_with('e')) end = std::nextafter(end, lower ? HUGE_VAL : -HUGE_VAL);
      if (lower) range.low = std::max(range.low, end);
      if (!lower) range.high = std::min(range.high, end);
    }
    if (!bounded) return;
    if (notes_ != nullptr) notes_->ranges.push_back({id_, range.low, range.high});
    const auto weigh = reading_ == Reading::event ? shares_in_range : range_likelihood;
    add(weigh(variable(), model_.matcher(id_), range));
  }

  double read_end(const JsonValue& end) const {
    if (!has_numbers(variable(), model_.matcher(id_))) {
      refuse("has states that are not numbers, so it takes no range", "List the states instead.");
    }
    const ValueType type = variable().type;
    const bool plain =
        type == ValueType::text || type == ValueType::integer || type == ValueType::real;
    std::optional<double> number;
    if (end.kind == JsonKind::number && plain) number = end.number;
    if (end.kind == JsonKind::text) number = parse_value(trim(end.text), type);
    if (!number || std::isnan(*number)) {
      refuse(fmt::format("needs a value of type {} for {}",
                         plain ? "number" : name_of(type, value_types), quote(end.key)));
    }
    return *number;
  }

  void read_likelihood(const JsonValue& object) {
    if (reading_ == Reading::event)
      refuse("has a likelihood, which is not an event", "Move it to the evidence.");
    if (object.kind != JsonKind::object) refuse("needs an object as its likelihood");
    std::vector<double> weights(variable().size(), 0);
    std::vector<bool> listed(variable().size(), false);
    for (const JsonValue& member : json_members(object)) {
      if (member.kind != JsonKind::number || member.number < 0 || std::isinf(member.number)) {
        refuse("needs a finite, non-negative number as the likelihood of " + quote(member.key));
      }
      const State state = listed_state({.kind = JsonKind::text, .text = member.key});
      if (state == unobserved) continue;
      if (listed[state]) refuse("has two likelihoods for state " + quote(variable().states[state]));
      listed[state] = true;
      weights[state] = member.number;
    }
    add(std::move(weights));
  }

  void add(std::vector<double> weights) {
    // One state for certain is an observation, which every method handles best.
    const auto certain = std::ranges::find(weights, 1.0);
    if (certain != weights.end() && std::ranges::count(weights, 0.0) + 1 == std::ssize(weights)) {
      evidence_.states[id_] = static_cast<State>(certain - weights.begin());
    } else {
      evidence_.likelihoods.push_back({id_, std::move(weights)});
    }
  }

  LoadedModel& model_;
  Reading reading_;
  Evidence& evidence_;
  EvidenceNotes* notes_;
  VariableId id_ = 0;
};

Evidence read_argument(const Call& call, std::string_view name, LoadedModel& model, Reading reading,
                       EvidenceNotes* notes) {
  Evidence evidence(model.network().size());
  if (call.has(name)) EvidenceReader(model, reading, evidence, notes).read(call.datum(name), name);
  return evidence;
}

}  // namespace

Evidence read_evidence(const Call& call, std::string_view name, LoadedModel& model) {
  return read_argument(call, name, model, Reading::evidence, nullptr);
}

Event read_event(const Call& call, LoadedModel& model) {
  EvidenceNotes asked;
  EvidenceNotes given;
  Event event{Evidence(model.network().size()),
              read_argument(call, "evidence", model, Reading::evidence, &given)};
  EvidenceReader(model, Reading::event, event.asked, &asked).read(call.datum("event"), "event");

  std::vector<std::optional<NumberRange>> known(model.network().size());
  for (const auto& range : given.ranges) known[range.variable] = {range.low, range.high};
  for (const auto& [id, match] : given.values) {
    if (!std::isnan(match.number)) known[id] = {match.number, match.number};
  }
  for (const EvidenceNotes::Range& range : asked.ranges) {
    const VariableId id = range.variable;
    if (!known[id]) continue;
    event.asked.states[id] = unobserved;
    std::erase_if(event.asked.likelihoods,
                  [id](const Likelihood& other) { return other.variable == id; });
    event.asked.likelihoods.push_back(
        {id, shares_given_range(model.network().variable(id), model.matcher(id),
                                {range.low, range.high}, *known[id])});
  }
  return event;
}

void read_evidence_leniently(Datum jsonb, LoadedModel& model, Evidence& evidence,
                             EvidenceNotes& notes) {
  evidence.states.assign(model.network().size(), unobserved);
  evidence.likelihoods.clear();
  notes.values.clear();
  notes.ranges.clear();
  notes.unknown_keys.clear();
  EvidenceReader(model, Reading::lenient, evidence, &notes).read(jsonb, "input");
}

}  // namespace bayes::pg

#include "draw/description.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "analysis/arc_information.hpp"
#include "draw/drawing.hpp"
#include "model/slices.hpp"
#include "predict/drivers.hpp"

namespace bayes {
namespace {

constexpr std::size_t most_listed = 10;
constexpr std::size_t most_left_out = 30;
constexpr double least_listed_share = 0.01;
/// A weaker correlation between a number and its effect gives no one direction.
constexpr double clear_trend = 0.6;

using Lines = std::vector<std::vector<std::string>>;

/// Indented, and in aligned columns.
std::string section(std::string_view heading, const Lines& lines) {
  if (lines.empty()) return {};
  std::vector<int> widths(lines.front().size());
  for (const auto& line : lines) {
    for (std::size_t cell = 0; cell < line.size(); ++cell)
      widths[cell] = std::max(widths[cell], display_width(line[cell]));
  }
  std::string text = fmt::format("\n\n{}", heading);
  for (const auto& line : lines) {
    text += "\n";
    for (std::size_t cell = 0; cell < line.size(); ++cell)
      text += "  " + line[cell] + std::string(widths[cell] - display_width(line[cell]), ' ');
    text.erase(text.find_last_not_of(' ') + 1);
  }
  return text;
}

std::string printable_list(std::vector<std::string> names) {
  for (std::string& name : names) name = printable(name);
  return list_names(names);
}

std::string counted(double count, std::string_view noun) {
  return fmt::format("{:.15g} {}{}", std::round(count), noun, std::round(count) == 1 ? "" : "s");
}

std::string opening(const Provenance& provenance, int variables, const Dag& graph) {
  std::string text = fmt::format("The model has {} and {}.", counted(variables, "variable"),
                                 counted(static_cast<double>(graph.arcs().size()), "arc"));
  if (provenance.training_rows == 0) return text + " It was written or imported, not learned.";
  text += fmt::format("\nIt was learned from {}", counted(provenance.training_rows, "row"));
  if (!provenance.source.empty()) text += " of " + printable(provenance.source);
  return text + ".";
}

std::string columns_left_out(const Provenance& provenance) {
  Lines lines;
  for (const IgnoredColumn& column : provenance.ignored) {
    if (lines.size() == most_left_out) {
      lines.push_back({fmt::format("({} more)", provenance.ignored.size() - most_left_out), ""});
      break;
    }
    lines.push_back({printable(column.name), printable(column.reason)});
  }
  return section("Columns left out", lines);
}

std::string decisions_and_utilities(const Model& model) {
  const auto listed = [](const std::vector<std::string>& names, const std::string& otherwise) {
    return names.empty() ? otherwise : printable_list(names);
  };
  Lines decisions;
  for (const Decision& decision : model.decisions)
    decisions.push_back(
        {printable(decision.name), "knowing " + listed(decision.parents, "nothing new")});
  Lines utilities;
  for (const Utility& utility : model.utilities) {
    utilities.push_back({printable(utility.name),
                         "depends on " + listed(utility.parents, "nothing"),
                         utility.times.empty() ? "" : "times " + printable(utility.times)});
  }
  return section("Decisions", decisions) + section("Utilities", utilities);
}

std::string direction_of(const Driver& driver) {
  if (!driver.raises.empty() || !driver.lowers.empty()) {
    return fmt::format("higher for {}, lower for {}", printable(driver.raises),
                       printable(driver.lowers));
  }
  if (std::abs(driver.trend) < clear_trend) return "no single direction";
  return driver.trend > 0 ? "higher as it rises" : "lower as it rises";
}

std::string main_drivers(Predictor& predictor, Context& context) {
  Lines lines;
  for (const Driver& driver : drivers_of(predictor, context)) {
    if (lines.size() == most_listed || driver.share < least_listed_share) break;
    lines.push_back({printable(driver.name), fmt::format("{:3.0f}%", 100 * driver.share),
                     direction_of(driver)});
  }
  if (lines.empty()) return "\n\nNo other variable tells anything about it.";
  const Variable& target = predictor.variable();
  std::string subject = printable(target.name);
  if (const auto state = focal_state(predictor, context))
    subject =
        fmt::format("the chance that {} is {}", subject, printable(target.domain.states[*state]));
  return section("Main drivers of " + subject, lines);
}

std::string held_out_metrics(const Provenance& provenance, const Variable& target) {
  if (provenance.held_out.empty())
    return "\n\nNo rows were held out. bn.cross_validate and bn.evaluate measure its predictions.";
  constexpr std::string_view of_numbers[] = {"rmse", "mae", "r2", "coverage_90"};
  const auto figure = [](double value) {
    return std::abs(value) < 1e4 || std::abs(value) > 1e15 ? fmt::format("{:.4g}", value)
                                                           : fmt::format("{:.0f}", value);
  };
  Lines lines{{"metric", "model", "baseline"}};
  for (const Metric& metric : provenance.held_out) {
    // How often a bin is hit says little to a reader who thinks of a number.
    if (!target.is_binned() || std::ranges::count(of_numbers, metric.name) > 0)
      lines.push_back({printable(metric.name), figure(metric.value), figure(metric.baseline)});
  }
  return section("On rows held out from learning, beside a baseline that knows no input", lines);
}

std::string strongest_arcs(const InfluenceDiagram& diagram, Inference& inference,
                           Context& context) {
  const Network& network = diagram.network();
  const std::vector<std::vector<double>> bits = arc_information(network, inference, context).bits;
  std::vector<std::pair<double, Arc>> arcs;
  for (VariableId child = 0; child < network.size(); ++child) {
    if (diagram.is_decision(child)) continue;
    for (std::size_t position = 0; position < bits[child].size(); ++position) {
      if (bits[child][position] > 0)
        arcs.push_back({bits[child][position], {network.parents(child)[position], child}});
    }
  }
  std::ranges::stable_sort(arcs, std::greater(), [](const auto& arc) { return arc.first; });
  arcs.resize(std::min(arcs.size(), most_listed));
  Lines lines;
  for (const auto& [strength, arc] : arcs) {
    lines.push_back({fmt::format("{} and {}", printable(network.variable(arc.parent).name),
                                 printable(network.variable(arc.child).name)),
                     std::isinf(strength) ? "a formula" : fmt::format("{:.3f} bits", strength)});
  }
  return section("Strongest dependences", lines);
}

}  // namespace

std::string describe(const InfluenceDiagram& diagram, Inference& inference, Predictor* predictor,
                     Context& context) {
  const Model& model = diagram.model();
  const Provenance& provenance = model.provenance;
  const std::string size = opening(provenance, diagram.dag().size(), diagram.dag());
  if (predictor == nullptr) {
    return size + columns_left_out(provenance) + strongest_arcs(diagram, inference, context) +
           decisions_and_utilities(model);
  }
  return fmt::format(
      "{}\nIt predicts {}, by {}.{}{}{}{}", size, printable(provenance.target),
      predictor->regression() != nullptr ? "a regression and its network" : "its network",
      columns_left_out(provenance), main_drivers(*predictor, context),
      held_out_metrics(provenance, predictor->variable()), decisions_and_utilities(model));
}

std::string describe_dynamic(const Model& model, const InfluenceDiagram& step, Inference& inference,
                             Context& context) {
  const Dynamics& dynamics = model.dynamics.value();
  std::string text =
      opening(model.provenance, Slices(model.network, dynamics).size(), step.dag()) +
      fmt::format("\nIt is dynamic, and looks {} back.", counted(dynamics.lags, "step"));
  std::vector<std::string> regressed;
  for (const Forecaster& forecaster : dynamics.forecasters) {
    const std::string& name = model.network.variable(forecaster.variable).name;
    if (std::ranges::count(regressed, name) == 0) regressed.push_back(name);
  }
  std::vector<std::string> smoothed;
  for (const Smoothing& smoothing : dynamics.smoothings)
    smoothed.push_back(model.network.variable(smoothing.variable).name);
  const Settings& settings = model.provenance.settings;
  if (const auto clock = settings.find("clock");
      clock != settings.end() && std::holds_alternative<std::string>(clock->second)) {
    text += dynamics.clock.is_regular()
                ? " A step is " + printable(std::get<std::string>(clock->second)) + "."
                : " Each row is the next step.";
  }
  if (!dynamics.constants.empty())
    text += "\nEach series has one value of " + printable_list(dynamics.constants) + ".";
  if (!regressed.empty())
    text += "\nRegressions forecast " + printable_list(regressed) +
            " where they beat exponential smoothing.";
  std::erase_if(smoothed,
                [&](const std::string& name) { return std::ranges::count(regressed, name) > 0; });
  if (!smoothed.empty())
    text += "\nExponential smoothing forecasts " + printable_list(smoothed) + ".";
  return text + columns_left_out(model.provenance) + strongest_arcs(step, inference, context);
}

}  // namespace bayes

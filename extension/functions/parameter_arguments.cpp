#include "functions/parameter_arguments.hpp"

#include "pg/models/model_cache.hpp"

namespace bayes::pg {

ParameterOptions read_parameter_arguments(Call& call, Options& options) {
  ParameterOptions parameters;
  parameters.prior = choose("prior", call.optional_text("prior").value_or("auto"), priors);
  parameters.prior_strength = call.optional_number("prior_strength");
  parameters.missing =
      choose("missing", call.optional_text("missing").value_or("em"), missing_methods);
  parameters.seed = static_cast<std::uint64_t>(call.optional_integer("seed").value_or(0));
  read_parameter_options(options, parameters);

  if (call.has("template")) {
    const std::shared_ptr<LoadedModel>& loaded = call.model("template");
    parameters.template_network = std::shared_ptr<const Network>(loaded, &loaded->network());
    const double rows = loaded->model().provenance.training_rows;
    if (parameters.prior == Prior::template_network && !parameters.prior_strength) {
      parameters.prior_strength = rows > 0 ? rows : default_template_strength;
    }
  }
  validate(parameters);
  return parameters;
}

}  // namespace bayes::pg

#pragma once

#include <string>

#include "base/context.hpp"
#include "format/scanner.hpp"
#include "model/model.hpp"
#include "model/network.hpp"

namespace bayes {

// The formats of other programs, which hold a network but not how it was learned. Those that take a
// `Model` also hold its decisions and utilities. The readers take valid UTF-8.

Network read_bif(SourceText source, Context& context);
std::string write_bif(const Network& network, Context& context);

Model read_xmlbif(SourceText source, Context& context);
std::string write_xmlbif(const Model& model, Context& context);

Model read_net(SourceText source, Context& context);
std::string write_net(const Model& model, Context& context);

Model read_xdsl(SourceText source, Context& context);
std::string write_xdsl(const Model& model, Context& context);

Model read_dne(SourceText source, Context& context);
std::string write_dne(const Model& model, Context& context);

Network read_dsc(SourceText source, Context& context);
std::string write_dsc(const Network& network, Context& context);

Network read_uai(SourceText source, Context& context);
std::string write_uai(const Network& network, Context& context);

}  // namespace bayes


CREATE FUNCTION bn.import(model text, content text, format text = NULL, replace boolean = false)
RETURNS regclass
AS 'MODULE_PATHNAME', 'bn_import' LANGUAGE c VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION bn.import IS
  'Makes a model from the text of a json, bif, xmlbif, net, xdsl, dne, dsc or uai file';

CREATE FUNCTION bn.export(model regclass, format text = 'json')
RETURNS text
AS 'MODULE_PATHNAME', 'bn_export' LANGUAGE c STABLE PARALLEL SAFE;
COMMENT ON FUNCTION bn.export IS
  'Writes a model as json, which holds all of it, or as bif, xmlbif, net, xdsl, dne, dsc or uai';

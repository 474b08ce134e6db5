BEGIN;
SELECT no_plan();
SELECT test.clinic(), test.sprinkler_rows();

SELECT function_returns('bn', 'draw', '{regclass,text,jsonb}'::name[], 'text');

SELECT bn.import('pair', '{"variables": [
  {"name": "test", "states": ["pos", "neg"], "parents": ["ill"], "table": [[0.9, 0.1], [0.1, 0.9]]},
  {"name": "ill", "states": ["yes", "healthy"], "table": [0.1, 0.9]}]}');
SELECT is(bn.draw('pair', format => 'ascii', evidence => '{"test": "pos"}'),
'ill
  yes      50.0% |###############               |
  healthy  50.0% |###############               |
test [observed] <- ill
  pos     100.0% |##############################|
  neg       0.0% |                              |', 'parents first, with aligned bars');
SELECT alike(bn.draw('pair', NULL), E'%  yes      10.0\\% |███ %', 'text is the default');
SELECT alike(bn.draw('clinic', evidence => '{"season": ["winter", "summer"]}'),
             '%season [uncertain evidence]%');
SELECT throws_like($$ SELECT bn.draw('pair', 'png') $$, '%"png"%');
SELECT throws_ok($$ SELECT bn.draw(NULL) $$, '22004');

SELECT alike(bn.draw('pair', 'dot', '{"test": "pos"}'),
             'digraph%#fde68a"><b>test</b>%n0 -> n1 [penwidth=4.00];%', 'DOT marks the evidence');
SELECT alike(bn.draw('pair', 'mermaid', '{"test": "pos"}'),
             '%flowchart TD%<b>test</b>%:::observed%n0 --> n1%', 'and so does Mermaid');
SELECT is(count(DISTINCT width), 4::bigint, 'arcs are weighted by strength')
FROM regexp_matches(bn.draw('clinic', 'dot'), 'penwidth=[0-9.]+', 'g') width;

SELECT bn.learn('lawn', 'lawns');
SELECT is((SELECT count(*) FROM regexp_matches(bn.draw('lawn', format), mark, 'g')), 2::bigint,
          format || ' marks the two open directions')
FROM (VALUES ('text', ' \(\?\)'), ('dot', 'dashed'), ('mermaid', '-\.-')) marks (format, mark);

SELECT bn.import('hostile', jsonb_build_object('variables', jsonb_build_array(jsonb_build_object(
  'name', '</b>"]; x --> y \N', 'table', '[0.9999, 0.0001, 0]'::jsonb,
  'states', ARRAY[E'a\nb\x1b[2J', '<img src=x>&amp;', '日本語'])))::text);
SELECT is(bn.draw('hostile', 'ascii'),
'</b>"]; x --> y \N
  a<U+000A>b<U+001B>[2J >99.9% |##############################|
  <img src=x>&amp;       <0.1% |                              |
  日本語                  0.0% |                              |',
  'control characters are spelt out, and wide ones keep the alignment');
SELECT doesnt_match(bn.draw('hostile', format), '<img|x -->|&amp|"\];|[^\\]\\N', format || ' escapes labels')
FROM unnest('{dot,mermaid}'::text[]) format;

SELECT bn.import('phrases', $${"variables": [{"name": "www.example.org",
  "states": ["direction LR", "ﬂ°lt¶ß"], "table": [0.5, 0.5]}]}$$);
SELECT alike(bn.draw('phrases', 'mermaid'),
             '%<b>www#46;#65279;example#46;org</b><br/>#100;irection LR%<br/>ﬂ#65279;°lt¶#65279;ß%',
             'Mermaid finds no link, statement or code in a label');
SELECT is(substring(bn.draw(bn.import('label', jsonb_build_object('variables', jsonb_build_array(
            jsonb_build_object('name', label, 'states', '["a"]'::jsonb, 'table', '[1]'::jsonb)))::text,
            replace => true), 'mermaid') FROM '<b>(.*)</b>'),
          replace(expected, '|', '#65279;'), 'markup is broken up where it could open: ' || label)
FROM (VALUES ('http://a', 'http#58;|#47;#47;a'), ('a@b.c', 'a#64;|b#46;c'),
             ('[a](b)', '#91;a#93;|#40;b#41;'), ('*a ~b _c', '#42;|a #126;|b #95;|c'),
             ('fa:fa', 'fa#58;|fa'), ('$$', '#36;|#36;|'), ('a\n', 'a#92;|n'),
             ('a_b (1.5]', 'a#95;b #40;1#46;5#93;')) labels (label, expected);

SELECT bn.import('wide', jsonb_build_object('variables', jsonb_build_array(jsonb_build_object(
  'name', 'n', 'states', jsonb_agg('s' || n), 'table', jsonb_agg(n / 210.0))))::text)
FROM generate_series(1, 20) n;
SELECT matches(bn.draw('wide'), '^n\n  s10 .*  s20 [^\n]*\n  \(9 others\)  21.4%',
               'the least likely of many states share a bar');

SELECT bn.fit('ages', 'SELECT n AS age, n % 20 AS rank, n < 50 AS young FROM generate_series(0, 999) n', 'age -> young, rank',
              variables => '{"age": {"method": "width", "bins": 40}, "rank": {"kind": "category"}}', prior => 'none');
SELECT is(string_agg(bar[1], ' '), '(-inf,25) [25,50) [50,inf)', 'the bins of a number are joined where they are unlikely')
FROM regexp_matches(bn.draw('ages', evidence => '{"young": true}'), '  ([[(]\S+)', 'g') bar;
SELECT matches(bn.draw_around('ages', 'rank'), '^rank\n  0 to 1 +10.0%.*  18 to 19 +10.0%[^\n]*$', 'and so are its values');

SELECT bn.learn('aimed', 'lawns', target => 'wet');
SELECT matches(bn.draw('aimed', format), target, format || ' marks the target') || E'\n' ||
       doesnt_match(bn.draw('aimed', format), arrow, 'and has no arrow on an arc that only predicts')
FROM (VALUES ('text', 'wet \[target\]', '<-'), ('dot', 'wet</b> \(target\)', '-> n\d \[penwidth=[0-9.]+\]'),
             ('mermaid', 'wet</b> \(target\)', '-->')) marks (format, target, arrow);
SELECT alike(bn.draw(bn.learn('told', 'lawns', target => 'wet', required => 'rain -> wet')), '%wet [target] <- rain%',
             'an arc that the user gave keeps its arrow');

CREATE FUNCTION titles(drawing text) RETURNS text[] LANGUAGE sql
RETURN ARRAY(SELECT title[1] FROM regexp_matches(drawing, '^(\w+)', 'gn') title ORDER BY 1);
SELECT is(titles(bn.draw_around('clinic', 'flu', most => most)),
          ARRAY(SELECT 'flu' UNION (SELECT CASE parent WHEN 'flu' THEN child ELSE parent END FROM bn.arcs('clinic')
                                    WHERE 'flu' IN (parent, child) ORDER BY strength DESC LIMIT most) ORDER BY 1),
          'draw_around shows the strongest neighbours: ' || most)
FROM generate_series(0, 4) most;
SELECT is(bn.draw_around('pair', 'ill', 'dot', '{"test": "pos"}'), bn.draw('pair', 'dot', '{"test": "pos"}'));
SELECT throws_ok($$ SELECT bn.draw_around('pair', 'ill', most => -1) $$, '22023');
SELECT matches(bn.describe('pair'), '2 variables and 1 arc.*written or imported.*ill and test +0.211 bits');

SET LOCAL client_encoding = 'LATIN1';
SELECT is(bn.draw('pair'), bn.draw('pair', 'ascii'), 'ASCII for a client without block characters');

SELECT * FROM finish();
ROLLBACK;

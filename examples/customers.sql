-- An invented table of 5,000 subscribers, as untidy as real ones are: a key, free text, a constant,
-- dates, numbers kept as text, stray blanks, a column of mostly zeros, and NULLs.
-- The draws come from a hash, so every server version makes the same rows.
CREATE TABLE customers AS
WITH draws AS MATERIALIZED (
  SELECT id, ARRAY(
    SELECT ('x' || left(md5(id || ':' || draw), 7))::bit(28)::int / 2 ^ 28
    FROM generate_series(1, 16) draw) AS u
  FROM generate_series(1, 5000) id
), people AS (
  SELECT *, (18 + 31 * (u[1] + u[2]))::int AS age,
         (ARRAY['north', 'south', 'east', 'west'])[1 + floor(4 * u[3])::int] AS region
  FROM draws
), deals AS (
  SELECT *,
         CASE WHEN u[4] < 0.95 - age / 110.0 THEN 'monthly'
              WHEN u[5] < 0.55 THEN 'yearly' ELSE 'two_year' END AS contract,
         CASE WHEN u[6] < CASE region WHEN 'north' THEN 0.2 ELSE 0.5 END THEN 'basic'
              WHEN u[7] < 0.6 THEN 'silver' ELSE 'gold' END AS plan
  FROM people
), history AS (
  SELECT *,
         (1 + CASE contract WHEN 'monthly' THEN 36 * u[8] ^ 2 WHEN 'yearly' THEN 5 + 50 * u[8]
                            ELSE 20 + 50 * u[8] END)::int AS tenure,
         CASE plan WHEN 'basic' THEN 18 WHEN 'silver' THEN 40 ELSE 70 END + 28 * u[9] AS fee,
         floor(-ln(1 - u[10]) * CASE plan WHEN 'basic' THEN 1.6 ELSE 0.8 END)::int AS calls,
         u[11] < CASE contract WHEN 'monthly' THEN 0.35 ELSE 0.8 END AS autopay
  FROM deals
)
SELECT id,
       'customer' || id || '@example.com' AS email,
       'US' AS country,
       CASE WHEN id % 23 <> 0 THEN region END AS region,
       CASE WHEN u[12] > 0.12 THEN age END AS age,
       date '2025-01-01' - tenure * 30 - id % 30 AS signed_up,
       contract || CASE WHEN id % 41 = 0 THEN ' ' ELSE '' END AS contract,
       CASE WHEN u[13] > 0.08 THEN plan END AS plan,
       tenure,
       round(fee::numeric, 2) AS monthly_fee,
       CASE WHEN tenure = 1 THEN ' ' ELSE round((fee * tenure)::numeric, 2)::text END AS total_paid,
       CASE WHEN u[14] < 0.07 * calls THEN round((5 + 60 * u[15])::numeric, 2) ELSE 0 END AS refunds,
       least(calls, 5) AS support_calls,
       autopay,
       u[16] < 1 / (1 + exp(2.2 - 1.9 * (contract = 'monthly')::int - 0.6 * least(calls, 5)
                            + 0.04 * tenure + 0.6 * autopay::int)) AS churned
FROM history;

ALTER TABLE customers ADD PRIMARY KEY (id);

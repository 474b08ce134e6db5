-- size -> weight. P(size) = 0.6, 0.4; weight has the bins (-inf,10), [10,30) and [30,inf), whose
-- training values are 2 .. 8, 10 .. 28 and 30 .. 70 and have the means 5, 19 and 50. Returns the
-- model, after making the table `parcels` of its 100 rows.
CREATE FUNCTION test.parcel_model(model text = 'parcel_model') RETURNS regclass LANGUAGE plpgsql AS $$
BEGIN
  CREATE TABLE parcels AS
  SELECT size, weight
  FROM (VALUES ('small', 2, 20), ('small', 8, 20), ('small', 10, 10), ('small', 28, 10),
               ('large', 10, 5), ('large', 28, 5), ('large', 30, 15), ('large', 70, 15))
       kinds (size, weight, copies), generate_series(1, copies);
  RETURN bn.fit(model, 'parcels', 'size -> weight', variables => '{"weight": {"cuts": [10, 30]}}',
                prior => 'none');
END $$;

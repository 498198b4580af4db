-- prune_columns
select a from (select a, b + 1 from t union all select b, c from u)
select a from (select a, b from t group by a, b)
-- remove_identity_projection
select a, b, c from t
select b, a, c from t
-- inline_projection
select sum(x * x) as s from (select a + b as x from t)
select x - x as d from (select rand(1) as x from t)
-- share_equal_aggregates
select sum(x) as s, sum(y) as r from (select a as x, a as y from t)
select sum(a) as s, sum(a) filter (where b > 1) as r from t
-- project_volatile_and_large_values
select a from t order by rand(1) limit 2
select sum(6 div a * rand(1)) filter (where a != 0) over () as s from t

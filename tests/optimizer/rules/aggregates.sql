-- expand_distinct_aggregates, with one set of arguments and with more
select a, count(distinct b) as n, max(b) as m, sum(c) as s from t group by a
select count(distinct a) as n, count(distinct b) filter (where c > 1) as m, count(*) as k from (select * from t limit 5)
-- scan_for_each_distinct
select count(distinct a) as n, count(distinct b) as m, sum(c) as s from cached
select count(distinct a) as n, count(distinct b) as m from cached where string(c) like '%1%'
-- remove_dependent_keys
select a, a + 1 as x, 'k' as y, count(*) as n from t group by all
select a + 1 as x, a + 2 as y, count(*) as n from t group by all
-- roll_up_finest_groups
select a, b, avg(c) as m from t group by rollup(a, b)
select a, b, median(c) as m from t group by rollup(a, b)
-- group_by_conditions
select sum(if(id % 9 = 1, 60 div id, 0)) as p, sum(if(id % 9 = 2, 60 div id, 0)) as q, sum(if(id % 9 = 3, 60 div id, 0)) as r, sum(if(id % 9 = 4, 60 div id, 0)) as s, sum(60 div id) filter (where id % 9 = 5) as u from range(999)
select sum(if(id > id % 7 + 0, id, 0)) as p, sum(if(id > id % 7 + 1, id, 0)) as q, sum(if(id > id % 7 + 2, id, 0)) as r, sum(if(id > id % 7 + 3, id, 0)) as s, sum(if(id > id % 7 + 4, id, 0)) as u from range(999)
-- share_shifted_sums
select sum(a + 1) as p, sum(a + 2) as q, sum(a + 3) as r, sum(a + 4) as s, sum(a - 1) as u from t
select sum(a + 1D) as p, sum(a + 2D) as q, sum(a + 3D) as r, sum(a + 4D) as s, sum(a - 1D) as u from t
-- count_values_for_mode
select a, mode(b) as m, mode() within group (order by b desc) as n, sum(c) as s from t group by a
select a, mode(b) as m, mode(c) as n from t group by a

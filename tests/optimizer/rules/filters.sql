-- decide_constant_filter
select a from t where a > 1 and null
select a from t where a > 1 or null
-- propagate_empty_input
select t.a, e.b from t left join (select * from u where false) e on t.a = e.a
select count(*) as n from t where false
-- merge_filters
select * from (select * from (select a from t limit 5) where a != 0) where 6 div a > 2
select * from (select a from t where a != 0 limit 5) where 6 div a > 2
-- push_filter_into_scan
select a from t where b > 1
select a from t where rand(1) < 0.5 and b > 1
-- order_scan_filters
select a from t where a != 0 and 6 div a > 2 and cast(b as string) like '1%' and c = 1
select a from t where nullif(a, 0) div 1 > 0 and 6 div a > 2
-- push_filter_through_projection
select * from (select a + b as x from t) where x > 2
select * from (select a, rand(1) as x from t) where a > 2
-- push_filter_through_step
select a, sum(b) as s from t group by a having a > 1 and s > 2
select * from (select a, b, rank() over (partition by a order by b) as r from t) where a > 1 and b > 1
-- push_filter_through_union
select * from (select a from t union all select b from u) where a > 1
select * from (select a from t union all select b from u) where a > rand(1)
-- generate_tokens
select explode(split(cast(a as string), ' ')) as w from t
select explode(split(cast(a as string), ' ', 2)) as w from t
-- skip_empty_tokens
select * from (select explode(split(cast(a as string), '1')) as w from t) where length(w) > 0
select * from (select explode(split(cast(a as string), '1')) as w from t) where length(w) > 1

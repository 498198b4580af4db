-- merge_limits
select * from (select a from t limit 5 offset 1) limit 9 offset 2
select * from (select a from t limit 5) where a > 1 limit 2
-- keep_top_rows
select a from t order by a limit 2 offset 1
select a from t order by a offset 1
-- push_limit_through_projection
select a + 1 as x from t limit 2
select rand(1) as x from t limit 2
-- copy_limit_to_inputs
(select a from t union all select a from u) limit 2
select count(*) as n from (select t.a from t join v on t.a = v.a limit 2)
-- limit_existence_test
select a from t where exists (select * from v)
select a from t where exists (select * from v where v.a < t.a)
-- push_limit_into_scan
select a from t where a > 0 limit 2
select a from t offset 2
-- remove_unseen_sort
select sum(a) as s from (select * from t order by b)
select collect_list(a) as s from (select * from t order by b)
-- remove_needless_keys
select a from t order by 'x', a, a desc
select a, b from t order by a, b

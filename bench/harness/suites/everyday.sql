-- balance between two bounds
select count(*) from supplier join customer on c_acctbal between s_acctbal - 1 and s_acctbal + 1;
-- keys in ranges
select count(*), sum(s_nationkey) from orders join supplier on s_suppkey <= 2000 and o_orderkey >= s_suppkey * 3000 and o_orderkey < s_suppkey * 3000 + 3000;
-- join on either key
select count(*) from supplier join customer on s_suppkey = c_custkey or s_acctbal = c_acctbal;
-- profile of columns
select count(distinct o_custkey) a, count(distinct o_orderstatus) b, count(distinct o_totalprice) c, count(distinct o_orderdate) d, count(distinct o_clerk) e, count(distinct o_comment) f, min(o_comment) g, max(o_totalprice) h from orders;
-- bounds of a file
select count(*), min(l_shipdate), max(l_orderkey) from lineitem;
-- newest rows
select id, user_id, ts, kind, amount, path, title, payload from events order by ts desc, id desc limit 20;
-- lower Cyrillic
select count(*) from events where lower(title) like '%дом%';
-- eight likes
select count(*) from lineitem where l_comment like '%sauternes%' or l_comment like '%dolphins%' or l_comment like '%frets%' or l_comment like '%tithes%' or l_comment like '%warthogs%' or l_comment like '%epitaphs%' or l_comment like '%somas%' or l_comment like '%decoys%';
-- cube of four
select count(*), sum(q) from (select sum(l_quantity) q from lineitem group by cube (l_returnflag, l_linestatus, l_shipmode, l_shipinstruct)) t;
-- forty conditional sums
select l_shipmode, {sums} from lineitem group by l_shipmode;
-- case of 300 arms
select code, count(*) from (select case l_partkey % 400 {arms} else 'other' end code from lineitem) t group by code;
-- price bands
select band, count(*) from (select case {bands} else 0 end band from lineitem) t group by band;
-- lists by key
select sum(size(parts)) from (select collect_list(l_partkey) parts from lineitem group by l_orderkey) t
-- peers
select sum(length(parts)) from (select array_agg(l_partkey) parts from lineitem group by l_orderkey) t;
-- latest row by key
select count(*), sum(amount) from (select amount, row_number() over (partition by user_id order by ts desc, id desc) n from events) t where n = 1;
-- duplicate keys
select count(*) from (select l_orderkey, l_partkey from lineitem group by l_orderkey, l_partkey having count(*) > 1) t;
-- distinct rows
select count(*) from (select distinct user_id, kind, path from events) t;
-- daily active users
select cast(ts as date) d, count(distinct user_id) from events group by d;
-- sessions
select sum(case when ts > before + interval '30' minute then 1 else 0 end) from (select ts, lag(ts) over (partition by user_id order by ts, id) before from events) t where before > timestamp '2000-01-01 00:00:00';
-- funnel
select count(*) from (select min(case when kind = 'view' then ts end) seen, max(case when kind = 'buy' then ts end) bought from events group by user_id) t where seen < bought;
-- cohorts
select date_trunc('month', first_day) cohort, year(o_orderdate) y, count(distinct o_custkey) from orders join (select o_custkey k, min(o_orderdate) first_day from orders group by o_custkey) f on k = o_custkey group by 1, 2
-- peers
select cast(date_trunc('month', first_day) as timestamp) cohort, year(o_orderdate) y, count(distinct o_custkey) from orders join (select o_custkey k, min(o_orderdate) first_day from orders group by o_custkey) f on k = o_custkey group by 1, 2;
-- moving average
select sum(m) from (select avg(amount) over (partition by kind order by id rows between 99 preceding and current row) m from events) t;
-- running total
select max(t) from (select sum(o_totalprice) over (order by o_orderkey) t from orders) r;
-- deciles
select tile, max(o_totalprice) from (select o_totalprice, ntile(10) over (order by o_totalprice, o_orderkey) tile from orders) t group by tile;
-- share of the group
select count(*) from (select l_extendedprice p, sum(l_extendedprice) over (partition by l_suppkey) total from lineitem) t where p * 400 > total;
-- top three by group
select sum(o_totalprice) from (select o_totalprice, rank() over (partition by o_clerk order by o_totalprice desc) r from orders) t where r <= 3;
-- median by group
select kind, median(amount) from events group by kind;
-- spread by key
select count(*), sum(s) from (select stddev_samp(amount) s from events group by user_id having count(*) > 1) t;
-- histogram
select floor(amount / 5) bucket, count(*) from events group by bucket;
-- null counts
select count(*) - count(l_comment) a, count(*) - count(l_shipdate) b, sum(case when l_tax = 0 then 1 else 0 end) c, avg(length(l_comment)) d from lineitem;
-- orphans
select count(*) from customer left join orders on o_custkey = c_custkey where o_orderkey is null;
-- not in
select count(*) from part where p_partkey not in (select l_partkey from lineitem where l_quantity > 49);
-- difference of snapshots
select count(*) from (select o_orderkey, o_totalprice, o_comment from orders except select o_orderkey, o_totalprice, o_comment from orders where o_custkey % 100 <> 0) t;
-- upsert by full join
select count(*), sum(coalesce(n.p, o.o_totalprice)) from orders o full join (select l_orderkey + 3 k, max(l_extendedprice) p from lineitem where l_shipmode = 'AIR' group by 1) n on n.k = o.o_orderkey;
-- join on text
select count(*) from customer a join (select upper(c_name) n from customer where c_acctbal > 0) b on upper(a.c_name) = b.n;
-- pairs in a basket
select count(*) from lineitem a join lineitem b on a.l_orderkey = b.l_orderkey and a.l_partkey < b.l_partkey;
-- above the own average
select count(*) from orders o where o_totalprice > (select 1.5 * avg(o_totalprice) from orders i where i.o_custkey = o.o_custkey);
-- union of sources
select count(*) from (select o_comment c from orders union select c_comment from customer union select p_comment from part) t;
-- page of a sort
select o_orderkey, o_comment from orders order by o_totalprice desc, o_orderkey limit 50 offset 100000;
-- point lookup
select l_partkey, l_comment from lineitem where l_orderkey = 4000001;
-- list of keys
select count(*), sum(l_quantity) from lineitem where l_partkey in ({keys});
-- clean text
select count(distinct replace(trim(lower(o_comment)), '  ', ' ')) from orders;
-- digits of a phone
select sum(length(regexp_replace(c_phone || c_address, '[^0-9]', ''))) from customer
-- peers
select sum(length(regexp_replace(c_phone || c_address, '[^0-9]', '', 'g'))) from customer;
-- first folder
select count(*) from (select regexp_extract(path, '^/([a-z]+)/', 1) f from events group by f) t;
-- surrogate keys
select count(distinct md5(concat(o_clerk, '|', cast(o_custkey as string)))) from orders;
-- format dates
select date_format(ts, 'yyyy-MM-dd HH') h, count(*) from events group by h
-- peers
select strftime(ts, '%Y-%m-%d %H') h, count(*) from events group by h;
-- days between
select l_shipmode, avg(datediff(l_receiptdate, l_shipdate)) from lineitem group by l_shipmode
-- peers
select l_shipmode, avg(l_receiptdate - l_shipdate) from lineitem group by l_shipmode;
-- decimal ratio
select sum(round(l_extendedprice / l_quantity, 2)) from lineitem;
-- words of titles
select count(*), count(distinct w) from (select explode(split(title, r'[^\p{{L}}]+')) w from events where id < 500000) t
-- peers
select count(*), count(distinct w) from (select unnest(regexp_split_to_array(title, '[^\p{{L}}]+')) w from events where id < 500000) t;
-- matches as rows
select w, count(*) from (select explode(regexp_extract_all(o_comment, '[a-z]+', 0)) w from orders) t group by w
-- peers
select w, count(*) from (select unnest(regexp_extract_all(o_comment, '[a-z]+', 0)) w from orders) t group by w;
-- tags
select tag, count(*) from (select explode(tags) tag from events) t group by tag
-- peers
select tag, count(*) from (select unnest(tags) tag from events) t group by tag;
-- member of a struct
select device.os, avg(device.width) from events group by device.os;
-- JSON in a column
select get_json_object(payload, '$.kind') k, sum(cast(get_json_object(payload, '$.amount') as double)) from events group by k
-- peers
select json_extract_string(payload, '$.kind') k, sum(cast(json_extract_string(payload, '$.amount') as double)) from events group by k;
-- joined names
select sum(length(s)) from (select concat_ws(',', sort_array(collect_set(kind))) s from events group by user_id) t
-- peers
select sum(length(s)) from (select string_agg(distinct kind, ',' order by kind) s from events group by user_id) t;
-- gzipped logs
select kind, count(*), sum(amount) from json.`{logs}` group by kind
-- peers
select kind, count(*), sum(amount) from read_json('{logs}/*.gz') group by kind;
-- unpivot
select measure, sum(v) from (select stack(3, 'tax', l_tax, 'discount', l_discount, 'quantity', l_quantity) as (measure, v) from lineitem) t group by measure
-- peers
select measure, sum(v) from (select 'tax' measure, l_tax v from lineitem union all select 'discount', l_discount from lineitem union all select 'quantity', l_quantity from lineitem) t group by measure;
-- last value by key
select count(*), sum(a) from (select max_by(amount, id) a, min_by(kind, id) k from events group by user_id) t where k <> 'buy';
-- any row of a key
select count(*), count(c), count(d) from (select any_value(o_clerk) c, any_value(o_orderdate) d from orders group by o_custkey) t;
-- forward fill
select sum(f) from (select last_value(case when kind = 'add' then amount end) ignore nulls over (partition by user_id order by id) f from events) t
-- peers
select sum(f) from (select last_value(case when kind = 'add' then amount end ignore nulls) over (partition by user_id order by id) f from events) t;
-- gaps and islands
select count(*) from (select distinct user_id, kind, row_number() over (partition by user_id order by id) - row_number() over (partition by user_id, kind order by id) g from events) t;
-- validity ranges
select count(*), count(valid_to) from (select lead(o_orderdate) over (partition by o_custkey order by o_orderdate, o_orderkey) valid_to from orders) t;
-- percentiles by day
select cast(ts as date) d, percentile_cont(0.5) within group (order by amount) a, percentile_cont(0.99) within group (order by amount) b from events group by d;
-- weighted average
select l_shipmode, cast(sum(l_extendedprice * l_quantity) as double) / cast(sum(l_quantity) as double) from lineitem group by l_shipmode;
-- z-scores
select count(*) from (select (amount - avg(amount) over (partition by kind)) / stddev_samp(amount) over (partition by kind) z from events) t where z > 3;
-- weekly revenue
select year(o_orderdate) y, weekofyear(o_orderdate) w, sum(o_totalprice) from orders group by 1, 2;
-- month over month
select sum(r - before) from (select r, lag(r) over (partition by s order by m) before from (select l_suppkey s, date_trunc('month', l_shipdate) m, sum(l_extendedprice) r from lineitem group by 1, 2) a) t;
-- rollup of customers
select count(*), sum(t) from (select sum(o_totalprice) t from orders group by rollup (o_orderpriority, o_custkey, o_orderdate)) r;
-- distincts by customer
select count(*), sum(a), sum(b) from (select count(distinct o_clerk) a, count(distinct o_orderdate) b from orders group by o_custkey) t;
-- distincts by order
select count(*), sum(a), sum(b), sum(q) from (select count(distinct l_partkey) a, count(distinct l_shipdate) b, sum(l_quantity) q from lineitem group by l_orderkey) t;
-- tags of one user
select count(*), sum(size(tags)) from events where user_id = 1234
-- peers
select count(*), sum(length(tags)) from events where user_id = 1234;
-- rows with a tag
select count(*) from events where array_contains(tags, 'cart') or size(tags) > 4
-- peers
select count(*) from events where array_contains(tags, 'cart') or length(tags) > 4;
-- row checksums
select count(*) from orders where md5(concat_ws('|', o_orderkey, o_orderstatus, o_totalprice, o_orderdate, o_comment)) like '0%';
-- padded codes
select max(concat('C-', lpad(cast(l_partkey as string), 9, '0'), '-', upper(substring(l_shipmode, 1, 2)))) from lineitem;
-- parse numbers
select sum(cast(substring(c_phone, 4, 3) as int)), sum(cast(replace(substring(c_phone, 8), '-', '') as bigint)) from customer;
-- text to dates
select max(cast(cast(l_shipdate as string) as date)), count(distinct substring(cast(l_commitdate as string), 1, 7)) from lineitem;
-- validate by a pattern
select count(*) from events where regexp_like(path, '^(/[a-z]+){{2,3}}$')
-- peers
select count(*) from events where regexp_matches(path, '^(/[a-z]+){{2,3}}$');
-- mask digits
select max(regexp_replace(payload, '[0-9]+', '#')) from events
-- peers
select max(regexp_replace(payload, '[0-9]+', '#', 'g')) from events;
-- collapse spaces
select sum(length(regexp_replace(o_comment, ' +', ' '))) from orders
-- peers
select sum(length(regexp_replace(o_comment, ' +', ' ', 'g'))) from orders;
-- parts of a path
select split_part(path, '/', 2) p, count(*) from events group by p order by 2 desc, 1 limit 10;
-- coalesce and nullif
select sum(coalesce(nullif(l_discount, 0), nullif(l_tax, 0), 1)), sum(greatest(l_tax, l_discount)), count(nullif(l_returnflag, 'N')) from lineitem;
-- currency conversion
select sum(cast(l_extendedprice * (1 - l_discount) / 1.0825 as decimal(15, 2))) from lineitem;
-- star join
select n_name, p_brand, sum(l_extendedprice) from lineitem join part on p_partkey = l_partkey join supplier on s_suppkey = l_suppkey join nation on n_nationkey = s_nationkey group by 1, 2;
-- new users
select count(distinct user_id) from events e where ts >= timestamp '2025-02-20 00:00:00' and not exists (select 1 from events b where b.user_id = e.user_id and b.ts < timestamp '2025-02-20 00:00:00');
-- retention
select count(*) from (select distinct user_id u, cast(ts as date) d from events) a join (select distinct user_id u, cast(ts as date) d from events) b on a.u = b.u and b.d = a.d + 1;
-- common keys
select count(*) from (select l_partkey, l_suppkey from lineitem where l_shipmode = 'AIR' intersect select l_partkey, l_suppkey from lineitem where l_shipmode = 'RAIL') t;
-- changed rows
select count(*) from orders a join (select o_orderkey k, case when o_custkey % 50 = 0 then 'x' else o_comment end c, o_totalprice p from orders) b on k = a.o_orderkey where a.o_comment is distinct from c or a.o_totalprice is distinct from p;
-- a week's window
select max(s) from (select sum(o_totalprice) over (partition by o_clerk order by o_orderdate range between interval '6' day preceding and current row) s from orders) t;
-- cumulative share
select count(*) from (select cume_dist() over (order by t) c from (select sum(o_totalprice) t from orders group by o_custkey) a) b where c > 0.8;
-- flags by key
select count(*) from (select bool_or(kind = 'buy') b, bool_and(amount < 200) s, count(*) filter (where kind = 'error') e from events group by user_id) t where b and s and e = 0;
-- paths of users
select max(length(p)) from (select string_agg(kind, '>') within group (order by id) p from events group by user_id) t
-- peers
select max(length(p)) from (select string_agg(kind, '>' order by id) p from events group by user_id) t;
-- hours of the week
select hour(ts) h, count(*), avg(amount) from events where dayofmonth(ts) <= 7 group by h;
-- one month
select count(*), sum(l_extendedprice) from lineitem where year(l_shipdate) = 1995 and month(l_shipdate) = 3;
-- longest texts
select o_orderkey, length(o_comment) n from orders order by n desc, o_orderkey limit 100;
-- rows as JSON
select sum(length(to_json(named_struct('k', kind, 'p', path, 'u', user_id)))) from events
-- peers
select sum(length(to_json(struct_pack(k := kind, p := path, u := user_id)))) from events;
-- near duplicates
select count(*) from customer where levenshtein(c_address, reverse(c_address)) < 12;
-- pivot
select count(*), sum(air), sum(rail), sum(ship), sum(truck) from (select l_partkey, l_shipmode, l_quantity from lineitem) pivot (sum(l_quantity) for l_shipmode in ('AIR' air, 'RAIL' rail, 'SHIP' ship, 'TRUCK' truck))
-- peers
select count(*), sum(air), sum(rail), sum(ship), sum(truck) from (select sum(case when l_shipmode = 'AIR' then l_quantity end) air, sum(case when l_shipmode = 'RAIL' then l_quantity end) rail, sum(case when l_shipmode = 'SHIP' then l_quantity end) ship, sum(case when l_shipmode = 'TRUCK' then l_quantity end) truck from lineitem group by l_partkey) t;
-- commonest value
select l_shipmode, mode(l_quantity + l_linenumber * l_linenumber) from lineitem group by l_shipmode;
-- commonest value by key
select count(*), count(m) from (select mode(kind) m from events group by user_id) t;
-- late deliveries by mode
select l_shipmode, avg(case when l_receiptdate > l_commitdate then 1.0 else 0.0 end) from lineitem group by l_shipmode;
-- first order of each customer
select count(*), sum(o_totalprice) from orders o join (select o_custkey k, min(o_orderdate) d from orders group by o_custkey) f on o.o_custkey = f.k and o.o_orderdate = f.d;
-- totals that disagree
select count(*) from orders o join (select l_orderkey k, sum(l_extendedprice) t from lineitem group by l_orderkey) l on o.o_orderkey = l.k where abs(o.o_totalprice - l.t) > 1000;
-- unique key check
select count(*), count(distinct o_orderkey) from orders;
-- unique pair check
select count(*) from (select distinct ps_partkey, ps_suppkey from partsupp) t;
-- widest values
select max(length(l_comment)), max(length(l_shipinstruct)), max(length(l_shipmode)) from lineitem;
-- blank texts
select count(*) from orders where trim(o_comment) = '' or o_clerk is null or o_comment <> trim(o_comment);
-- recency frequency money
select r, f, count(*) from (select ntile(5) over (order by last, k) r, ntile(5) over (order by n, k) f from (select o_custkey k, max(o_orderdate) last, count(*) n from orders group by o_custkey) a) t group by r, f;
-- next event
select kind, nxt, count(*) from (select kind, lead(kind) over (partition by user_id order by id) nxt from events) t where nxt is not null and nxt <> '' group by kind, nxt;
-- first touch
select k, count(*) from (select first_value(kind) over (partition by user_id order by id) k from events) t group by k;
-- events a minute
select max(n), count(*) from (select date_trunc('minute', ts) m, count(*) n from events group by m) t;
-- bounces
select count(*) from (select user_id, cast(ts as date) d from events group by user_id, d having count(*) = 1) t;
-- top paths
select path, count(*) n, count(distinct user_id) from events group by path order by n desc, path limit 50;
-- buyers who never searched
select count(distinct user_id) from events e where kind = 'buy' and not exists (select 1 from events s where s.user_id = e.user_id and s.kind = 'search');
-- users of both months
select count(*) from (select user_id from events where ts < timestamp '2025-02-01 00:00:00' intersect select user_id from events where ts >= timestamp '2025-02-01 00:00:00') t;
-- dense ranks
select max(r), sum(r) from (select dense_rank() over (partition by o_orderpriority order by o_totalprice desc) r from orders) t;
-- year to date
select sum(y) from (select sum(o_totalprice) over (partition by o_custkey, year(o_orderdate) order by o_orderdate, o_orderkey) y from orders) t;
-- cheapest supplier
select count(*), sum(ps_suppkey) from (select ps_suppkey, rank() over (partition by ps_partkey order by ps_supplycost) r from partsupp) t where r = 1;
-- clamp and bucket
select floor(least(greatest(amount, 1), 200) / 10) b, count(*) from events group by b;
-- margin by brand
select p_brand, sum(l_extendedprice * (1 - l_discount) - p_retailprice * l_quantity * 0.6) from lineitem join part on l_partkey = p_partkey group by p_brand;
-- denormalize
select o_orderkey, o_totalprice, c_name, c_mktsegment, n_name, r_name from orders join customer on o_custkey = c_custkey join nation on c_nationkey = n_nationkey join region on n_regionkey = r_regionkey;
-- customers with no recent order
select c_mktsegment, count(*) from customer left join orders on c_custkey = o_custkey and o_orderdate >= date '1998-01-01' where o_orderkey is null group by c_mktsegment;
-- composite text key
select count(distinct o_clerk || '-' || cast(o_custkey as varchar(20))) from orders;
-- clerk numbers
select sum(cast(substring(o_clerk, 7) as int)) from orders;
-- upper labels
select upper(p_type) t, count(*) from part group by t;
-- keyword flags
select sum(case when o_comment like '%urgent%' then 1 else 0 end), sum(case when o_comment like '%final%deposits%' then 1 else 0 end), sum(case when lower(o_comment) like '%pending%' then 1 else 0 end) from orders;
-- depth of paths
select length(path) - length(replace(path, '/', '')) d, count(*) from events group by d;
-- name prefixes
select left(p_name, 3) p, count(*), avg(p_retailprice) from part group by p;
-- position of a word
select sum(position('the' in l_comment)) from lineitem;
-- quarters
select year(l_shipdate) y, quarter(l_shipdate) q, l_returnflag, sum(l_quantity), avg(l_discount) from lineitem group by 1, 2, 3;
-- overdue by a month
select count(*) from lineitem where l_receiptdate > l_commitdate + interval '1' month;
-- variance by supplier
select sum(v), sum(c) from (select var_samp(l_quantity) v, covar_samp(l_quantity, l_extendedprice) c from lineitem group by l_suppkey) t;
-- filtered aggregates
select user_id, count(*) filter (where kind = 'view') v, sum(amount) filter (where kind = 'buy') s, max(ts) t from events group by user_id;
-- all and any
select count(*) from (select bool_and(l_linestatus = 'F') a, bool_or(l_returnflag = 'R') b from lineitem group by l_orderkey) t where a and b;
-- sample by key
select count(*), sum(l_extendedprice), max(l_comment) from lineitem where l_orderkey % 100 = 7;
-- sorted export
select o_orderkey, o_custkey, o_orderdate, o_comment from orders order by o_orderdate, o_custkey;
-- sorted by text
select c_name, c_address, c_acctbal from customer order by c_address;
-- increment since a watermark
select id, user_id, kind, amount, path from events where ts > timestamp '2025-02-28 00:00:00';
-- union without repeats
select count(*) from (select l_partkey k from lineitem where l_quantity > 25 union select ps_partkey from partsupp union select o_custkey from orders) t;
-- above the overall average
select count(*), sum(amount) from events where amount > 3 * (select avg(amount) from events);
-- orders of big customers
select count(*), sum(o_totalprice) from orders where o_custkey in (select o_custkey from orders group by o_custkey having sum(o_totalprice) > 3000000);
-- day before by a self join
with d as (select l_suppkey % 500 s, l_shipdate d, sum(l_quantity) q from lineitem group by 1, 2) select count(*), sum(a.q - b.q) from d a join d b on a.s = b.s and a.d = b.d + 1;
-- null-safe match
select count(*) from (select nullif(o_custkey, 7) k from orders) a join (select nullif(c_custkey, 7) k from customer) b on a.k is not distinct from b.k;
-- grid with gaps filled
select count(*), sum(coalesce(n, 0)) from (select distinct o_orderdate d from orders) a cross join (select distinct o_clerk c from orders) b left join (select o_orderdate d, o_clerk c, count(*) n from orders group by 1, 2) t on a.d = t.d and b.c = t.c;
-- sets by region
select c_nationkey, c_mktsegment, count(*), sum(o_totalprice) from orders join customer on o_custkey = c_custkey group by grouping sets ((c_nationkey), (c_mktsegment), ());
-- copies of a row
select count(*) from (select count(*) over (partition by user_id, path) n from events) t where n > 1;
-- casts to doubles
select sum(cast(l_extendedprice as double) * cast(l_tax as double)), sum(cast(l_quantity as int)) from lineitem;
-- log scale
select cast(floor(log10(o_totalprice)) as int) b, count(*), avg(sqrt(o_totalprice)) from orders group by b;
-- devices
select device.os, count(*), avg(device.width), count(distinct user_id) from events group by device.os;
-- first tag
select element_at(tags, 1) t, count(*) from events group by t
-- peers
select tags[1] t, count(*) from events group by t;
-- errors in logs
select path, count(*) n from json.`{logs}` where kind = 'error' group by path order by n desc, path limit 10
-- peers
select path, count(*) n from read_json('{logs}/*.gz') where kind = 'error' group by path order by n desc, path limit 10;
-- text bounds by key
select count(*), max(a), min(b) from (select min(o_comment) a, max(o_clerk) b from orders group by o_custkey) t;

"""TPC-H for Polars. Its SQL does not plan these well, so filters and joins are placed by hand."""

from datetime import date
from decimal import Decimal

import polars as pl
from polars import col as c

from .engines import Frames

REVENUE = c.l_extendedprice * (1 - c.l_discount)


def join(left: pl.LazyFrame, right: pl.LazyFrame, left_on: str, right_on: str) -> pl.LazyFrame:
    return left.join(right, left_on=left_on, right_on=right_on)


def semi(left: pl.LazyFrame, right: pl.LazyFrame, left_on: str, right_on: str) -> pl.LazyFrame:
    return left.join(right, left_on=left_on, right_on=right_on, how="semi")


def months(column: pl.Expr, year: int, month: int, count: int) -> pl.Expr:
    years, last = divmod(month - 1 + count, 12)
    return column.is_between(date(year, month, 1), date(year + years, last + 1, 1), closed="left")


def nations_of(t: Frames, region: str) -> pl.LazyFrame:
    return semi(t["nation"], t["region"].filter(c.r_name == region), "n_regionkey", "r_regionkey")


def suppliers_of(t: Frames, nation: str) -> pl.LazyFrame:
    return semi(t["supplier"], t["nation"].filter(c.n_name == nation), "s_nationkey", "n_nationkey")


def share(part: pl.Expr) -> pl.Expr:
    return REVENUE.filter(part).sum().cast(pl.Float64) / REVENUE.sum().cast(pl.Float64)


def q01(t: Frames) -> pl.LazyFrame:
    groups = t["lineitem"].filter(c.l_shipdate <= date(1998, 9, 2))
    totals = groups.group_by("l_returnflag", "l_linestatus").agg(
        quantity=c.l_quantity.sum(),
        price=c.l_extendedprice.sum(),
        discounted=REVENUE.sum(),
        charge=(REVENUE * (1 + c.l_tax)).sum(),
        mean_quantity=c.l_quantity.mean(),
        mean_price=c.l_extendedprice.mean(),
        mean_discount=c.l_discount.mean(),
        count=pl.len(),
    )
    return totals.sort("l_returnflag", "l_linestatus")


def q02(t: Frames) -> pl.LazyFrame:
    parts = t["part"].filter(c.p_size == 15, c.p_type.str.ends_with("BRASS"))
    suppliers = join(t["supplier"], nations_of(t, "EUROPE"), "s_nationkey", "n_nationkey")
    offers = join(parts, t["partsupp"], "p_partkey", "ps_partkey")
    offers = join(offers, suppliers, "ps_suppkey", "s_suppkey")
    best = offers.filter(c.ps_supplycost == c.ps_supplycost.min().over("p_partkey"))
    keys = ["s_acctbal", "s_name", "n_name", "p_partkey"]
    rows = best.select(*keys, "p_mfgr", "s_address", "s_phone", "s_comment")
    order = ["s_acctbal", "n_name", "s_name", "p_partkey"]
    return rows.sort(order, descending=[True, False, False, False]).head(100)


def q03(t: Frames) -> pl.LazyFrame:
    customers = t["customer"].filter(c.c_mktsegment == "BUILDING")
    orders = t["orders"].filter(c.o_orderdate < date(1995, 3, 15))
    orders = semi(orders, customers, "o_custkey", "c_custkey")
    items = t["lineitem"].filter(c.l_shipdate > date(1995, 3, 15))
    groups = join(orders, items, "o_orderkey", "l_orderkey")
    totals = groups.group_by("o_orderkey", "o_orderdate", "o_shippriority").agg(sum=REVENUE.sum())
    rows = totals.select("o_orderkey", "sum", "o_orderdate", "o_shippriority")
    return rows.sort("sum", "o_orderdate", descending=[True, False]).head(10)


def q04(t: Frames) -> pl.LazyFrame:
    orders = t["orders"].filter(months(c.o_orderdate, 1993, 7, 3))
    late = t["lineitem"].filter(c.l_commitdate < c.l_receiptdate)
    pairs = join(orders, late, "o_orderkey", "l_orderkey").unique(["o_orderkey", "o_orderpriority"])
    return pairs.group_by("o_orderpriority").len().sort("o_orderpriority")


def q05(t: Frames) -> pl.LazyFrame:
    customers = join(nations_of(t, "ASIA"), t["customer"], "n_nationkey", "c_nationkey")
    orders = t["orders"].filter(months(c.o_orderdate, 1994, 1, 12))
    orders = join(customers, orders, "c_custkey", "o_custkey")
    items = join(orders, t["lineitem"], "o_orderkey", "l_orderkey").join(
        t["supplier"], left_on=["l_suppkey", "n_nationkey"], right_on=["s_suppkey", "s_nationkey"]
    )
    return items.group_by("n_name").agg(sum=REVENUE.sum()).sort("sum", descending=True)


def q06(t: Frames) -> pl.LazyFrame:
    discounted = c.l_discount.is_between(Decimal("0.05"), Decimal("0.07"))
    items = t["lineitem"].filter(months(c.l_shipdate, 1994, 1, 12), discounted, c.l_quantity < 24)
    return items.select((c.l_extendedprice * c.l_discount).sum())


def q07(t: Frames) -> pl.LazyFrame:
    nations = t["nation"].filter(c.n_name.is_in(["FRANCE", "GERMANY"]))
    suppliers = join(t["supplier"], nations, "s_nationkey", "n_nationkey")
    customers = join(t["customer"], nations, "c_nationkey", "n_nationkey")
    orders = join(t["orders"], customers.rename({"n_name": "to"}), "o_custkey", "c_custkey")
    items = t["lineitem"].filter(months(c.l_shipdate, 1995, 1, 24))
    items = join(items, suppliers, "l_suppkey", "s_suppkey")
    items = join(items, orders, "l_orderkey", "o_orderkey").filter(c.n_name != c.to)
    groups = items.group_by("n_name", "to", year=c.l_shipdate.dt.year())
    return groups.agg(REVENUE.sum()).sort("n_name", "to", "year")


def q08(t: Frames) -> pl.LazyFrame:
    parts = t["part"].filter(c.p_type == "ECONOMY ANODIZED STEEL")
    customers = semi(t["customer"], nations_of(t, "AMERICA"), "c_nationkey", "n_nationkey")
    orders = t["orders"].filter(months(c.o_orderdate, 1995, 1, 24))
    items = join(parts, t["lineitem"], "p_partkey", "l_partkey")
    items = join(items, orders, "l_orderkey", "o_orderkey")
    items = join(items, customers, "o_custkey", "c_custkey")
    suppliers = join(t["supplier"], t["nation"], "s_nationkey", "n_nationkey")
    groups = join(items, suppliers, "l_suppkey", "s_suppkey").group_by(c.o_orderdate.dt.year())
    return groups.agg(share(c.n_name == "BRAZIL")).sort("o_orderdate")


def q09(t: Frames) -> pl.LazyFrame:
    parts = t["part"].filter(c.p_name.str.contains("green", literal=True))
    suppliers = join(t["supplier"], t["nation"], "s_nationkey", "n_nationkey")
    offers = semi(t["partsupp"], parts, "ps_partkey", "p_partkey")
    items = join(offers, suppliers, "ps_suppkey", "s_suppkey").join(
        t["lineitem"], left_on=["ps_partkey", "ps_suppkey"], right_on=["l_partkey", "l_suppkey"]
    )
    items = join(items, t["orders"], "l_orderkey", "o_orderkey")
    groups = items.group_by("n_name", year=c.o_orderdate.dt.year())
    profits = groups.agg((REVENUE - c.ps_supplycost * c.l_quantity).sum())
    return profits.sort("n_name", "year", descending=[False, True])


def q10(t: Frames) -> pl.LazyFrame:
    orders = t["orders"].filter(months(c.o_orderdate, 1993, 10, 3))
    items = join(orders, t["lineitem"].filter(c.l_returnflag == "R"), "o_orderkey", "l_orderkey")
    items = join(t["customer"], items, "c_custkey", "o_custkey")
    details = ["c_acctbal", "n_name", "c_address", "c_phone", "c_comment"]
    groups = join(items, t["nation"], "c_nationkey", "n_nationkey")
    totals = groups.group_by("c_custkey", "c_name", *details).agg(sum=REVENUE.sum())
    rows = totals.select("c_custkey", "c_name", "sum", *details)
    return rows.sort("sum", descending=True).head(20)


def q11(t: Frames) -> pl.LazyFrame:
    stock = semi(t["partsupp"], suppliers_of(t, "GERMANY"), "ps_suppkey", "s_suppkey")
    values = stock.group_by("ps_partkey").agg(value=(c.ps_supplycost * c.ps_availqty).sum())
    return values.filter(c.value * 10000 > c.value.sum()).sort("value", descending=True)


def q12(t: Frames) -> pl.LazyFrame:
    items = t["lineitem"].filter(
        c.l_shipmode.is_in(["MAIL", "SHIP"]),
        c.l_commitdate < c.l_receiptdate,
        c.l_shipdate < c.l_commitdate,
        months(c.l_receiptdate, 1994, 1, 12),
    )
    urgent = c.o_orderpriority.is_in(["1-URGENT", "2-HIGH"])
    groups = join(t["orders"], items, "o_orderkey", "l_orderkey").group_by("l_shipmode")
    return groups.agg(high=urgent.sum(), low=urgent.not_().sum()).sort("l_shipmode")


def q13(t: Frames) -> pl.LazyFrame:
    orders = t["orders"].filter(~c.o_comment.str.contains("special.*requests"))
    pairs = t["customer"].join(orders, left_on="c_custkey", right_on="o_custkey", how="left")
    counts = pairs.group_by("c_custkey").agg(orders=c.o_orderkey.count())
    return counts.group_by("orders").len().sort("len", "orders", descending=True)


def q14(t: Frames) -> pl.LazyFrame:
    items = t["lineitem"].filter(months(c.l_shipdate, 1995, 9, 1))
    items = join(items, t["part"], "l_partkey", "p_partkey")
    return items.select(100 * share(c.p_type.str.starts_with("PROMO")))


def q15(t: Frames) -> pl.LazyFrame:
    items = t["lineitem"].filter(months(c.l_shipdate, 1996, 1, 3))
    best = items.group_by("l_suppkey").agg(total=REVENUE.sum()).filter(c.total == c.total.max())
    rows = join(t["supplier"], best, "s_suppkey", "l_suppkey")
    return rows.select("s_suppkey", "s_name", "s_address", "s_phone", "total").sort("s_suppkey")


def q16(t: Frames) -> pl.LazyFrame:
    parts = t["part"].filter(
        c.p_brand != "Brand#45",
        ~c.p_type.str.starts_with("MEDIUM POLISHED"),
        c.p_size.is_in([49, 14, 23, 45, 19, 3, 36, 9]),
    )
    blamed = t["supplier"].filter(c.s_comment.str.contains("Customer.*Complaints"))
    offers = join(parts, t["partsupp"], "p_partkey", "ps_partkey")
    offers = offers.join(blamed, left_on="ps_suppkey", right_on="s_suppkey", how="anti")
    keys = ["p_brand", "p_type", "p_size"]
    counts = offers.group_by(keys).agg(count=c.ps_suppkey.n_unique())
    return counts.sort("count", *keys, descending=[True, False, False, False])


def q17(t: Frames) -> pl.LazyFrame:
    parts = t["part"].filter(c.p_brand == "Brand#23", c.p_container == "MED BOX")
    items = join(parts, t["lineitem"], "p_partkey", "l_partkey")
    small = items.filter(c.l_quantity < 0.2 * c.l_quantity.mean().over("p_partkey"))
    return small.select(c.l_extendedprice.sum().cast(pl.Float64) / 7)


def q18(t: Frames) -> pl.LazyFrame:
    large = t["lineitem"].group_by("l_orderkey").agg(sum=c.l_quantity.sum()).filter(c("sum") > 300)
    orders = semi(t["orders"], large, "o_orderkey", "l_orderkey")
    orders = join(t["customer"], orders, "c_custkey", "o_custkey")
    items = join(orders, t["lineitem"], "o_orderkey", "l_orderkey")
    groups = items.group_by("c_name", "c_custkey", "o_orderkey", "o_orderdate", "o_totalprice")
    totals = groups.agg(c.l_quantity.sum())
    return totals.sort("o_totalprice", "o_orderdate", descending=[True, False]).head(100)


def q19(t: Frames) -> pl.LazyFrame:
    def kind(brand: int, size: str, containers: str, largest: int, least: int) -> pl.Expr:
        return (
            (c.p_brand == f"Brand#{brand}")
            & c.p_container.is_in([f"{size} {name}" for name in containers.split()])
            & c.p_size.is_between(1, largest)
            & c.l_quantity.is_between(least, least + 10)
        )

    by_air = c.l_shipmode.is_in(["AIR", "AIR REG"])
    items = t["lineitem"].filter(by_air, c.l_shipinstruct == "DELIVER IN PERSON")
    wanted = (
        kind(12, "SM", "CASE BOX PACK PKG", 5, 1)
        | kind(23, "MED", "BAG BOX PKG PACK", 10, 10)
        | kind(34, "LG", "CASE BOX PACK PKG", 15, 20)
    )
    return join(t["part"], items, "p_partkey", "l_partkey").filter(wanted).select(REVENUE.sum())


def q20(t: Frames) -> pl.LazyFrame:
    parts = t["part"].filter(c.p_name.str.starts_with("forest"))
    items = t["lineitem"].filter(months(c.l_shipdate, 1994, 1, 12))
    items = semi(items, parts, "l_partkey", "p_partkey")
    sold = items.group_by("l_partkey", "l_suppkey").agg(c.l_quantity.sum())
    stock = t["partsupp"].join(
        sold, left_on=["ps_partkey", "ps_suppkey"], right_on=["l_partkey", "l_suppkey"]
    )
    excess = stock.filter(c.ps_availqty * 2 > c.l_quantity)
    rows = semi(suppliers_of(t, "CANADA"), excess, "s_suppkey", "ps_suppkey")
    return rows.select("s_name", "s_address").sort("s_name")


def q21(t: Frames) -> pl.LazyFrame:
    is_late = c.l_receiptdate > c.l_commitdate
    suppliers = suppliers_of(t, "SAUDI ARABIA")
    late = join(t["lineitem"].filter(is_late), suppliers, "l_suppkey", "s_suppkey")
    late = semi(late, t["orders"].filter(c.o_orderstatus == "F"), "l_orderkey", "o_orderkey")
    orders = semi(t["lineitem"], late, "l_orderkey", "l_orderkey").group_by("l_orderkey")
    counts = orders.agg(
        everyone=c.l_suppkey.n_unique(), late=c.l_suppkey.filter(is_late).n_unique()
    )
    alone = semi(late, counts.filter(c.everyone > 1, c.late == 1), "l_orderkey", "l_orderkey")
    return alone.group_by("s_name").len().sort("len", "s_name", descending=[True, False]).head(100)


def q22(t: Frames) -> pl.LazyFrame:
    codes = ["13", "31", "23", "29", "30", "18", "17"]
    customers = t["customer"].with_columns(code=c.c_phone.str.slice(0, 2))
    customers = customers.filter(c.code.is_in(codes))
    rich = customers.filter(c.c_acctbal > c.c_acctbal.filter(c.c_acctbal > 0).mean())
    idle = rich.join(t["orders"], left_on="c_custkey", right_on="o_custkey", how="anti")
    return idle.group_by("code").agg(pl.len(), c.c_acctbal.sum()).sort("code")


QUERIES = [globals()[f"q{number:02}"] for number in range(1, 23)]

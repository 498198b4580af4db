//! The keywords that are coloured and completed. Spark reserves hardly any, so those that are
//! common names of columns, such as `key` and `year`, are left out.

const KEYWORDS: &str = "\
    add aggregate all alter analyze and anti as asc between bigint binary boolean by cache cascade \
    case cast catalogs check clear cluster column columns constraint create cross cube current \
    database databases decimal delete desc describe directory distinct distribute div double drop \
    else end escape except exists explain extend false filter float following from full function \
    functions group grouping having if ignore ilike in inner insert int intersect interval into is \
    join lateral left like limit matched merge natural not null nulls offset on optimize options \
    or order outer over overwrite partition partitioned partitions pivot preceding qualify range \
    recursive refresh rename replace reset restore right rlike rollup row rows select semi set \
    sets show smallint sort string table tables tablesample tblproperties temp temporary then \
    timestamp tinyint true truncate try_cast unbounded uncache union unpivot update use using \
    vacuum values view views when where window with within zorder";

/// Every keyword, in lower case.
pub fn keywords() -> impl Iterator<Item = &'static str> {
    KEYWORDS.split(' ')
}

pub fn is_keyword(word: &str) -> bool {
    keywords().any(|keyword| keyword.eq_ignore_ascii_case(word))
}

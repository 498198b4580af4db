//! Random SQL. Every relation has the integer columns `a`, `b` and `c`, and gives the same rows however
//! it is run.

use fastrand::Rng;

pub struct Generator {
    random: Rng,
    aliases: usize,
    /// Whether expressions may divide by zero.
    may_fail: bool,
}

/// The aliases whose columns an expression may use.
type Scope<'a> = &'a [String];

impl Generator {
    pub fn new(seed: u64, may_fail: bool) -> Self {
        Self { random: Rng::with_seed(seed), aliases: 0, may_fail }
    }

    /// A query of at most `depth` levels, which may use the columns of `outer`.
    pub fn query(&mut self, depth: u32, outer: Scope) -> String {
        let Some(depth) = depth.checked_sub(1) else {
            return format!("select * from {}", self.pick(&["t", "u", "v"]));
        };
        let shape = self.random.u32(0..14);
        if let 4..=7 = shape {
            return self.join(depth, outer);
        }
        let (from, x) = self.relation(depth, outer);
        let scope = &[outer, std::slice::from_ref(&x)].concat();
        match shape {
            0..=2 => format!("select * from {from} where {}", self.condition(depth, scope)),
            3 => format!("select {} from {from}", self.columns(depth, scope)),
            8 => {
                let [b, c] = [(); 2].map(|()| self.aggregate(&x));
                format!("select {x}.a, {b} as b, {c} as c from {from} group by {x}.a")
            }
            9 => {
                let [a, b, c] = [(); 3].map(|()| self.aggregate(&x));
                format!("select {a} as a, {b} as b, {c} as c from {from}")
            }
            10 => {
                let operator =
                    self.pick(&["union all", "union all", "union", "intersect", "except"]);
                format!("select * from {from} {operator} ({})", self.query(depth, outer))
            }
            11 => {
                let (count, offset) = (self.random.u32(0..5), self.random.u32(0..2));
                format!("select * from {from} order by c desc, a, b limit {count} offset {offset}")
            }
            12 => {
                let call = self.pick(&["rank()", "count(c)", "max(c)"]);
                format!("select a, b, {call} over (partition by a order by b) as c from {from}")
            }
            _ => format!("select a, b, explode(array(c, {})) as c from {from}", self.column(scope)),
        }
    }

    fn join(&mut self, depth: u32, outer: Scope) -> String {
        let kind = self.pick(&[
            "join",
            "join",
            "join",
            "left join",
            "right join",
            "full join",
            "semi join",
            "anti join",
            "join lateral",
            "left join lateral",
        ]);
        // As in Spark, an optional side sees no outer query, and a subquery in ON just one side.
        let (left, x) = self
            .relation(depth, if matches!(kind, "right join" | "full join") { &[] } else { outer });
        let with_left = &[outer, std::slice::from_ref(&x)].concat();
        let (right, y) = self.relation(
            depth,
            match kind {
                "join" | "right join" => outer,
                "join lateral" | "left join lateral" => innermost(with_left),
                _ => &[],
            },
        );
        let both = &[with_left, std::slice::from_ref(&y)].concat();
        let [x, y] = [[x], [y]];
        let key = format!("{} = {}", self.column(&x), self.column(&y));
        let other = match self.random.u32(0..6) {
            0 if depth > 0 && kind != "full join" => self.membership(depth, &x),
            1 if depth > 0 && kind != "full join" => self.membership(depth, &y),
            _ => self.condition(0, both),
        };
        let on = match self.random.u32(0..4) {
            0 => other,
            1 => format!("{key} and {other}"),
            _ => key,
        };
        let scope = if matches!(kind, "semi join" | "anti join") { with_left } else { both };
        let (columns, filter) = (self.columns(0, scope), self.condition(depth, scope));
        let filter = if self.random.bool() { &filter } else { "true" };
        format!("select {columns} from {left} {kind} {right} on {on} where {filter}")
    }

    /// A query under a new alias, and that alias.
    fn relation(&mut self, depth: u32, outer: Scope) -> (String, String) {
        self.aliases += 1;
        let alias = format!("r{}", self.aliases);
        let depth = if self.random.u32(0..4) == 0 { 0 } else { depth };
        (format!("({}) {alias}", self.query(depth, outer)), alias)
    }

    fn condition(&mut self, depth: u32, scope: Scope) -> String {
        let [x, y] = [(); 2].map(|()| self.value(depth, scope));
        match self.random.u32(0..if depth > 0 { 18 } else { 13 }) {
            0..=4 => format!("{x} {} {y}", self.pick(&["=", "=", "<=>", "!=", "<", ">="])),
            5 => format!("{x} is {}null", self.pick(&["", "not "])),
            6 => format!("{x} {}in (1, {y})", self.pick(&["", "not "])),
            7 => format!("{x} between 1 and {y}"),
            8 if self.may_fail => format!("({x} != 0 and 6 div {x} > {y})"),
            8 | 9 => format!("not ({})", self.condition(depth, scope)),
            10 | 11 => {
                let [a, b] = [(); 2].map(|()| self.condition(depth.saturating_sub(1), scope));
                format!("({a} {} {b})", self.pick(&["and", "or"]))
            }
            12 => format!("(({x} = 1 and {y} < 2) or ({x} = 2 and {y} < 2) or {x} = 3)"),
            _ => format!("({})", self.membership(depth, scope)),
        }
    }

    /// A test of a subquery with `EXISTS` or `IN`.
    pub fn membership(&mut self, depth: u32, scope: Scope) -> String {
        let [x, y] = [(); 2].map(|()| self.column(scope));
        let (not, (from, _)) = (self.pick(&["", "not "]), self.relation(depth, innermost(scope)));
        match self.random.u32(0..5) {
            0 | 1 => format!("{not}exists (select * from {from})"),
            2 | 3 => format!("{x} {not}in (select b from {from})"),
            _ => format!("({x}, {y}) {not}in (select a, c from {from})"),
        }
    }

    /// A subquery with one value.
    pub fn scalar(&mut self, depth: u32, scope: Scope) -> String {
        let (from, x) = self.relation(depth, innermost(scope));
        match self.random.u32(0..4) {
            0 => format!("(select b from {from} order by b desc limit 1)"),
            1 => format!("(select count(*) from {from} having count(*) < 2)"),
            _ => format!("(select {} from {from})", self.aggregate(&x)),
        }
    }

    fn columns(&mut self, depth: u32, scope: Scope) -> String {
        ["a", "b", "c"].map(|name| format!("{} as {name}", self.value(depth, scope))).join(", ")
    }

    fn value(&mut self, depth: u32, scope: Scope) -> String {
        let [x, y] = [(); 2].map(|()| self.column(scope));
        match self.random.u32(0..16) {
            0 | 1 => self.random.i32(0..4).to_string(),
            2 => format!("coalesce({x}, 0)"),
            3 => format!("({x} + {y})"),
            4 => format!("if({x} < {y}, {x}, null)"),
            5 if depth > 0 => self.scalar(depth - 1, scope),
            _ => x,
        }
    }

    fn aggregate(&mut self, alias: &str) -> String {
        let [x, y] = [(); 2].map(|()| self.column(&[alias.to_owned()]));
        let function = self.pick(&["count", "count", "sum", "min", "max"]);
        let distinct = self.pick(&["", "", "distinct "]);
        let filter = if self.random.u32(0..5) == 0 {
            format!(" filter (where {y} > 1)")
        } else {
            String::new()
        };
        format!("{function}({distinct}{x}){filter}")
    }

    fn column(&mut self, scope: Scope) -> String {
        let alias = &scope[self.random.usize(..scope.len())];
        format!("{alias}.{}", self.pick(&["a", "b", "c"]))
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.random.usize(..choices.len())]
    }
}

/// What a subquery may use: as in Spark, nothing from further out than the query that it stands in.
fn innermost(scope: Scope<'_>) -> Scope<'_> {
    &scope[scope.len() - 1..]
}

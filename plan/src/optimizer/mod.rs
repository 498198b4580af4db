//! Rewrites a plan into one that gives the same rows with less work.
//!
//! A rule looks at one step, and either gives a replacement with the same columns or declines.
//! No rule runs an expression on rows that the query would not have given it, unless the
//! expression [is harmless](crate::Expr::is_harmless) or is the key of a join.

mod aggregates;
mod closures;
mod conditions;
mod copy;
mod date_ranges;
mod determinism;
mod driver;
mod early_aggregate;
mod empty;
mod estimate;
mod filters;
mod inference;
mod join_filters;
mod join_order;
mod limits;
mod projections;
mod prune;
mod reuse;
mod row_order;
mod selectivity;
mod simplify;
mod sorts;
mod steps;
mod subquery;
mod tokens;
mod volatile;

use firesteel_core::Result;

use self::driver::{Batch, Rewrite, Walk, costed_rules, rules, run};
use crate::Plan;

/// Applies every rule. The result is fit for execution.
pub fn optimize(plan: Plan) -> Result<Plan> {
    let batches = [
        DECORRELATE,
        PROJECT_FIRST,
        MAKE_REPEATABLE,
        SIMPLIFY,
        PUSH_DOWN,
        PRUNE,
        INFER,
        PUSH_DOWN,
        FILTER_REUSED,
        PUSH_DOWN,
        SIMPLIFY,
        PLACE_SEMI_JOINS,
        ORDER_JOINS,
        SIMPLIFY_AGGREGATES,
        AGGREGATE_EARLY,
        CHOOSE,
        EXPAND_DISTINCT,
        PRUNE,
        BOUND_DATES,
        TIDY,
        REUSE,
    ];
    run(&batches, plan)
}

/// Applies only what a right result needs: no subquery, lateral join or `DISTINCT` aggregate is left.
pub fn prepare(plan: Plan) -> Result<Plan> {
    run(&[DECORRELATE, PROJECT_FIRST, MAKE_REPEATABLE, EXPAND_DISTINCT], plan)
}

const DECORRELATE: Batch =
    Batch { name: "decorrelate", walk: Walk::Root, rules: rules![subquery::join_subqueries] };

const PROJECT_FIRST: Batch = Batch {
    name: "project first",
    walk: Walk::Once,
    rules: rules![volatile::project_volatile_and_large_values],
};

const MAKE_REPEATABLE: Batch = Batch {
    name: "make repeatable",
    walk: Walk::Root,
    rules: rules![reuse::share_nondeterministic_subplans, row_order::fix_order_of_random_input],
};

const SIMPLIFY: Batch = Batch {
    name: "simplify",
    walk: Walk::Once,
    rules: rules![simplify::simplify_expressions, sorts::remove_unseen_sort],
};

const PUSH_DOWN: Batch = Batch {
    name: "push down",
    walk: Walk::Repeat,
    rules: rules![
        filters::decide_constant_filter,
        empty::propagate_empty_input,
        filters::merge_filters,
        filters::push_filter_into_scan,
        filters::push_filter_through_projection,
        filters::push_filter_through_step,
        filters::push_filter_through_union,
        join_filters::narrow_outer_join,
        join_filters::push_filter_into_join,
        join_filters::push_subquery_filter_into_join,
        join_filters::push_join_condition,
        join_filters::push_offset_key,
        projections::remove_identity_projection,
        projections::inline_projection,
        projections::pull_projection_above_join,
        tokens::generate_tokens,
        tokens::skip_empty_tokens,
        limits::merge_limits,
        limits::keep_top_rows,
        limits::push_limit_through_projection,
        limits::copy_limit_to_inputs,
        limits::copy_limit_below_random_values,
        limits::limit_existence_test,
        sorts::remove_needless_keys,
    ],
};

const PRUNE: Batch = Batch { name: "prune", walk: Walk::Root, rules: rules![prune::prune_columns] };

const INFER: Batch = Batch {
    name: "infer",
    walk: Walk::Once,
    rules: rules![inference::derive_filters_from_or, inference::copy_filters_across_keys],
};

const FILTER_REUSED: Batch = Batch {
    name: "filter reused",
    walk: Walk::Root,
    rules: rules![reuse::copy_filters_into_reuse],
};

const PLACE_SEMI_JOINS: Batch = Batch {
    name: "place semi joins",
    walk: Walk::Once,
    rules: costed_rules![join_order::sink_semi_join],
};

const ORDER_JOINS: Batch =
    Batch { name: "order joins", walk: Walk::Root, rules: costed_rules![join_order::order_joins] };

const SIMPLIFY_AGGREGATES: Batch = Batch {
    name: "simplify aggregates",
    walk: Walk::Repeat,
    rules: costed_rules![
        aggregates::roll_up_finest_groups,
        aggregates::remove_dependent_keys,
        aggregates::scan_for_each_distinct,
        aggregates::group_by_conditions,
        aggregates::share_shifted_sums,
        aggregates::count_values_for_mode,
    ],
};

const AGGREGATE_EARLY: Batch = Batch {
    name: "aggregate early",
    walk: Walk::Once,
    rules: costed_rules![early_aggregate::aggregate_before_join],
};

const CHOOSE: Batch = Batch {
    name: "choose",
    walk: Walk::Once,
    rules: costed_rules![join_order::build_smaller_side],
};

const EXPAND_DISTINCT: Batch = Batch {
    name: "expand distinct",
    walk: Walk::Once,
    rules: rules![aggregates::expand_distinct_aggregates],
};

const BOUND_DATES: Batch = Batch {
    name: "bound dates",
    walk: Walk::Once,
    rules: rules![date_ranges::bound_scanned_dates],
};

const TIDY: Batch = Batch {
    name: "tidy",
    walk: Walk::Repeat,
    rules: rules![
        projections::remove_identity_projection,
        projections::inline_projection,
        projections::share_equal_aggregates,
        closures::fuse_closures,
        filters::order_scan_filters,
        limits::push_limit_into_scan,
    ],
};

const REUSE: Batch =
    Batch { name: "reuse", walk: Walk::Root, rules: costed_rules![reuse::reuse_equal_subplans] };

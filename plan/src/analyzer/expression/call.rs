//! Calls of functions of every kind.

use std::sync::Arc;

use firesteel_core::{DataType, Error, Origin, Result, near_matches, same_name};
use firesteel_functions::{Call, Function, Kind, Settings, builtin, builtins};

use super::arguments::{aggregate_arguments, by_position, with_lambda};
use super::{Clause, GroupingCall, Hoisted, Resolver, Stage, TIME_WINDOW};
use crate::analyzer::padding::is_comparison;
use crate::unresolved::{Callee, Expression, ExpressionKind, FunctionCall, Name};
use crate::{AggregateCall, Attribute, CallExpr, Expr, Lambda};

/// The function, and the column that it makes.
pub(in crate::analyzer) const SESSION_WINDOW: &str = "session_window";

impl<'a> Resolver<'a> {
    pub(super) fn call(self, call: &FunctionCall, origin: &Origin) -> Result<Expr> {
        let name = call.callee.name();
        let Some(function) = self.function(&call.callee) else {
            refuse_aggregate_clauses(call)?;
            return self.special_form(call, origin);
        };
        match function.kind {
            Kind::Scalar => {
                refuse_aggregate_clauses(call)?;
                let mut bound = self.bind(&function, &call.arguments, origin)?;
                if bound.traits.volatile {
                    bound = bound.with_seed(call.seed.unwrap_or_else(Settings::random_seed))?;
                }
                Ok(Expr::from(bound).folded())
            }
            Kind::Aggregate | Kind::Window if call.is_windowed() => {
                self.window(&function, call, origin)
            }
            Kind::Aggregate => self.aggregate(&function, call, origin),
            Kind::Window => Err(Error::analysis(format_args!("{name} needs an OVER clause"))),
            Kind::Generator if function.name == TIME_WINDOW => {
                refuse_aggregate_clauses(call)?;
                // Its time is taken from single rows, as an aggregate's argument is.
                let inner = Resolver { inside: Some(Stage::Aggregate), ..self };
                self.time_window(&inner.bind(&function, &call.arguments, origin)?, origin)
            }
            Kind::Generator => Err(Error::analysis(format_args!(
                "{name} makes rows, so it must be a whole item of the select list"
            ))),
        }
    }

    pub(super) fn function(self, callee: &Callee) -> Option<Arc<Function>> {
        match callee {
            Callee::Given(function) => Some(function.clone()),
            Callee::Named(name) => {
                let name = name.to_lowercase();
                let public = || builtin(&name).filter(|function| !function.is_internal()).cloned();
                self.analyzer.context.function(&name).or_else(public)
            }
        }
    }

    /// What looks like a function, but asks about the query and not about values.
    fn special_form(self, call: &FunctionCall, origin: &Origin) -> Result<Expr> {
        let name = call.callee.name().to_lowercase();
        let data_type = match (&*name, call.arguments.len()) {
            ("grouping", 1) => DataType::Int8,
            ("grouping", _) => return Err(Error::analysis("grouping takes one key")),
            ("grouping_id", _) => DataType::Int64,
            ("current_catalog", 0) => {
                let namespace = self.analyzer.context.namespace();
                return Ok(Expr::literal(namespace[..1].concat(), DataType::String));
            }
            ("current_database" | "current_schema", 0) => {
                let namespace = self.analyzer.context.namespace();
                return Ok(Expr::literal(namespace[1..].join("."), DataType::String));
            }
            ("input_file_name", 0) => {
                return Ok(self.use_column(self.analyzer.file_name(self.input)?, origin));
            }
            (SESSION_WINDOW, _) => return self.session_window(call, origin),
            _ => return Err(unknown_function(&name)),
        };
        let hoisted = self.aggregates().ok_or_else(|| self.misplaced(&name))?;
        let keys = Resolver { inside: Some(Stage::Aggregate), ..self }.list(&call.arguments)?;
        let call = GroupingCall { keys, origin: origin.clone() };
        Ok(hoisted.add_grouping(call, Attribute::new(name, data_type)))
    }

    fn session_window(self, call: &FunctionCall, origin: &Origin) -> Result<Expr> {
        // Its time is taken from single rows, as an aggregate's argument is.
        let arguments =
            Resolver { inside: Some(Stage::Aggregate), ..self }.list(&call.arguments)?;
        let column = self.hoisted.and_then(|hoisted| hoisted.session_window(&arguments));
        column.map(|column| self.use_column(&column, origin)).ok_or_else(|| {
            Error::analysis("a query may have one session_window, which GROUP BY must list")
        })
    }

    pub(super) fn bind(
        self,
        function: &Arc<Function>,
        arguments: &[Expression],
        origin: &Origin,
    ) -> Result<CallExpr> {
        let arguments = with_lambda(function, by_position(function, arguments)?);
        let (mut values, mut names) = (vec![], vec![]);
        let is_lambda =
            |argument: &Expression| matches!(*argument.kind, ExpressionKind::Lambda(..));
        for run in arguments.chunk_by(|a, b| !is_lambda(a) && !is_lambda(b)) {
            if let ExpressionKind::Lambda(parameters, body) = &*run[0].kind {
                let lambda = self.lambda(function, &values, parameters, body);
                values.push(lambda.map_err(|error| error.at(&run[0].origin))?);
                names.push(None);
            } else {
                let (more_values, more_names) = self.arguments(run)?;
                values.extend(more_values);
                names.extend(more_names);
            }
        }
        if is_comparison(function) {
            values = self.analyzer.pad_operands(values)?;
        }
        CallExpr::bind_named(function, values, &names, self.settings(), origin)
    }

    /// The lambda that follows the arguments `before`.
    fn lambda(
        self,
        function: &Function,
        before: &[Expr],
        names: &[Name],
        body: &Expression,
    ) -> Result<Expr> {
        let rule = function
            .lambdas
            .ok_or_else(|| Error::analysis(format_args!("{} takes no lambda", function.usage)))?;
        let arguments: Vec<_> = before.iter().map(|argument| argument.to_argument(None)).collect();
        let types = rule(&Call { function, arguments: &arguments, settings: self.settings() })?;
        // The index of an element may be left out, and a plain expression has no parameters.
        let most = types.len();
        let least = most - usize::from(matches!(&*function.name, "transform" | "filter"));
        if !names.is_empty() && !(least..=most).contains(&names.len()) {
            let (usage, given) = (&function.usage, names.len());
            return Err(Error::analysis(format_args!(
                "this lambda of {usage} takes {most} parameters, not {given}"
            )));
        }
        if (1..names.len()).any(|index| names[..index].iter().any(|n| same_name(n, &names[index])))
        {
            return Err(Error::analysis("a lambda's parameters must have different names"));
        }
        let parameter = |(name, data_type): (&Name, _)| Attribute::new(name.clone(), data_type);
        let parameters: Vec<_> = names.iter().zip(types).map(parameter).collect();
        let visible = [self.parameters, &parameters].concat();
        let body = Resolver { parameters: &visible, ..self }.resolve(body)?;
        Ok(Expr::Lambda(Arc::new(Lambda { parameters, body })))
    }

    fn aggregate(
        self,
        function: &Arc<Function>,
        call: &FunctionCall,
        origin: &Origin,
    ) -> Result<Expr> {
        let inner = Resolver { inside: Some(Stage::Aggregate), ..self };
        let aggregate = inner.aggregate_call(function, call, origin)?;
        if aggregate.call.arguments.iter().chain(&aggregate.filter).any(Expr::is_volatile) {
            return Err(Error::analysis(
                "an aggregate cannot take a random value; select that first",
            ));
        }
        let columns = aggregate.columns();
        let refusal = || self.misplaced("an aggregate");
        if columns.iter().any(|column| self.parameters.contains(column)) {
            return Err(refusal());
        }
        match self.analyzer.outer.filter(|outer| columns.iter().any(|column| outer.owns(column))) {
            None => Ok(self.aggregates().ok_or_else(refusal)?.add_aggregate(aggregate)),
            Some(outer) if !columns.iter().all(|column| outer.owns(column)) => {
                Err(Error::analysis(
                    "an aggregate cannot mix the columns of a subquery and of the query around it",
                ))
            }
            Some(outer) if matches!(self.clause, Clause::Where | Clause::Having(_)) => {
                outer.add_aggregate(aggregate)
            }
            Some(_) => Err(self.misplaced("an aggregate of the outer query's columns")),
        }
    }

    /// Where an aggregate goes, if one may stand here.
    pub(super) fn aggregates(self) -> Option<&'a Hoisted> {
        let is_allowed =
            self.inside != Some(Stage::Aggregate) && !matches!(self.clause, Clause::GroupBy);
        self.hoisted.filter(|_| is_allowed)
    }

    pub(super) fn aggregate_call(
        self,
        function: &Arc<Function>,
        call: &FunctionCall,
        origin: &Origin,
    ) -> Result<AggregateCall> {
        let arguments = aggregate_arguments(&function.name, call, origin)?;
        let bound = Arc::new(self.bind(function, &arguments, origin)?);
        let filter = call.filter.as_ref().map(|filter| self.condition(filter)).transpose()?;
        if call.distinct && !call.within_group.is_empty() && !orders_by_its_value(&bound) {
            return Err(Error::analysis(
                "with DISTINCT, WITHIN GROUP must order by the value itself",
            ));
        }
        Ok(AggregateCall { call: bound, distinct: call.distinct, filter })
    }
}

fn orders_by_its_value(call: &CallExpr) -> bool {
    let mut keys = call.arguments.iter().skip(2).step_by(3);
    call.is("listagg")
        && keys.all(|key| {
            call.arguments[0] == *key
                || call.arguments[0].as_call("cast") == Some(std::slice::from_ref(key))
        })
}

pub(super) fn refuse_aggregate_clauses(call: &FunctionCall) -> Result<()> {
    let clauses = [
        (call.is_windowed(), "OVER"),
        (call.distinct, "DISTINCT"),
        (call.filter.is_some(), "FILTER"),
        (call.ignore_nulls, "IGNORE NULLS"),
        (!call.within_group.is_empty(), "WITHIN GROUP"),
    ];
    match clauses.into_iter().find(|(is_present, _)| *is_present) {
        Some((_, clause)) => {
            Err(Error::analysis(format_args!("{} does not take {clause}", call.callee.name())))
        }
        None => Ok(()),
    }
}

pub(super) fn unknown_function(name: &str) -> Error {
    let documented =
        builtins().iter().flat_map(|(_, functions)| functions).filter(|f| !f.is_internal());
    let known =
        documented.flat_map(|function| function.aliases.iter().copied().chain([&*function.name]));
    let known = known.filter(|name| name.starts_with(char::is_alphabetic));
    let hint = match near_matches(name, known) {
        _ if let Some(format @ ("csv" | "json" | "parquet" | "text")) =
            name.strip_prefix("read_") =>
        {
            format!("; to read a file, write {format}.`path`")
        }
        near if near.is_empty() => String::new(),
        near => format!(" (did you mean `{}`?)", near.join("` or `")),
    };
    Error::analysis(format_args!("there is no function `{name}`{hint}"))
}

impl AggregateCall {
    /// The columns that its arguments and its filter use.
    pub(in crate::analyzer) fn columns(&self) -> Vec<Attribute> {
        self.call.arguments.iter().chain(&self.filter).flat_map(Expr::columns).collect()
    }
}

//! The operands of typed comparisons and arithmetic.

use firesteel_core::{DataType, Result, TimeUnit, Value};
use firesteel_encoders::{Builder, Encoder, Layout, Typed};
use firesteel_plan::unresolved::ExpressionKind;

use super::{Col, Text};
use crate::Column;
use crate::precision::encode_value;

/// The other operand of a column of `T`: a value of `T`, or a column of `T` or `Option<T>`.
#[diagnostic::on_unimplemented(
    message = "a column of `{T}` cannot be compared or combined with `{Self}`",
    label = "expected a value or a column of `{T}`",
    note = "both sides must have the same type: convert a column with `.cast::<{T}>()`"
)]
pub trait Operand<T> {
    /// The type of a `U` that is computed from it: an `Option` if it may be missing.
    type Lift<U: Typed>: Typed;

    /// The expression, where the column beside it is stored as `beside`.
    #[doc(hidden)]
    #[track_caller]
    fn into_operand(self, beside: &DataType) -> Column;
}

/// `B` or `Option<B>`. A bound on `Typed::Bare` would do, but for the compiler's message.
pub trait Holds<B> {}

impl<B> Holds<B> for B {}
impl<B> Holds<B> for Option<B> {}

#[diagnostic::do_not_recommend]
impl<T: Typed + Holds<B>, B> Operand<B> for Col<T> {
    type Lift<U: Typed> = T::Lift<U>;

    fn into_operand(self, _: &DataType) -> Column {
        self.into()
    }
}

#[diagnostic::do_not_recommend]
impl<T: Typed> Operand<T> for T {
    type Lift<U: Typed> = U;

    fn into_operand(self, beside: &DataType) -> Column {
        // The column's own precision holds any of its values, and spares it a cast.
        let has_precision = matches!(
            beside,
            DataType::Decimal { .. } | DataType::Timestamp(_) | DataType::TimestampNtz(_)
        );
        let stored = |layout: Layout| {
            let mut builder = T::Builder::new(&layout);
            self.push_to(&mut builder);
            Ok((Value::read(&builder.finish(None)?, layout.data_type(), 0), layout))
        };
        // Beside an `Option<Option<_>>`, it is stored as the outer one stores its content.
        if Option::<T>::layout()
            .is_ok_and(|outer| outer.is_wrapped() && outer.data_type() == beside)
        {
            return Some(&self).into();
        }
        let alike = has_precision.then(|| stored(Layout::of(beside.clone())).ok()).flatten();
        constant(alike.map_or_else(|| encode_value(&self).and_then(|(_, it)| stored(it)), Ok))
    }
}

/// A decimal gets no more digits than it needs, as in SQL, or a product would round sooner.
#[track_caller]
fn constant(stored: Result<(Value, Layout)>) -> Column {
    match stored {
        Ok((Value::Decimal(mut digits, mut scale), _)) => {
            while scale > 0 && digits % 10 == 0 {
                (digits, scale) = (digits / 10, scale - 1);
            }
            let precision = scale.max(digits.unsigned_abs().max(1).ilog10() as u8 + 1);
            Column::literal(Value::Decimal(digits, scale), DataType::Decimal { precision, scale })
        }
        Ok((value, layout)) => in_micros(Column::literal(value, layout.data_type().clone())),
        Err(error) => Column::failed(error),
    }
}

/// A constant, in microseconds if it is a timestamp that is no finer. Beside microseconds, one in
/// nanoseconds would make them all overflow after 2262.
#[track_caller]
fn in_micros(constant: Column) -> Column {
    let ExpressionKind::Literal(value, _) = &*constant.expression.kind else { return constant };
    match *value {
        Value::Timestamp(nanos, TimeUnit::Nanos) if nanos % 1000 == 0 => {
            Column::literal(Value::Timestamp(nanos / 1000, TimeUnit::Micros), DataType::TIMESTAMP)
        }
        Value::TimestampNtz(nanos, TimeUnit::Nanos) if nanos % 1000 == 0 => Column::literal(
            Value::TimestampNtz(nanos / 1000, TimeUnit::Micros),
            DataType::TIMESTAMP_NTZ,
        ),
        _ => constant,
    }
}

#[diagnostic::do_not_recommend]
impl<T: Text> Operand<T> for &str {
    type Lift<U: Typed> = U;

    fn into_operand(self, _: &DataType) -> Column {
        self.into()
    }
}

/// A column of `T`, or a value that stands for one.
#[diagnostic::on_unimplemented(message = "`{Self}` is neither a typed column nor a constant")]
pub trait IntoCol<T: Typed> {
    #[doc(hidden)]
    #[track_caller]
    fn into_col(self) -> Col<T>;
}

impl<T: Typed> IntoCol<T> for Col<T> {
    fn into_col(self) -> Self {
        self
    }
}

impl<T: Typed> IntoCol<T> for T {
    fn into_col(self) -> Col<T> {
        Col::computed(in_micros(self.into()))
    }
}

impl IntoCol<String> for &str {
    fn into_col(self) -> Col<String> {
        Col::constant(self)
    }
}

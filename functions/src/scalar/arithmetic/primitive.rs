//! Arithmetic on integers and floats.

use firesteel_encoders::{Column, DataType, Result};

use super::Operator::{self, *};
use crate::Bound;
use crate::number::{Float, Integer, with_float, with_integer};
use crate::rows::{Mode, Rows};

pub(super) fn bind(
    operator: Operator,
    mode: Mode,
    operand: DataType,
    has_safe_divisor: bool,
) -> Bound {
    let infallible = match operator {
        Add | Subtract | Multiply => operand.is_float(),
        Divide | Quotient | Remainder | Modulo => has_safe_divisor,
    };
    let returns = if operator == Divide { DataType::Float64 } else { operand.clone() };
    let operands = [operand.clone(), operand.clone()];
    let mut bound = Bound::rows(operands, returns, mode, move |rows| match (operator, &operand) {
        (Divide, DataType::Int64) => {
            rows.checked(|(a, b): (i64, i64)| (a as f64 / b as f64, b == 0), |_| Divide.by_zero())
        }
        (Divide, _) => rows.checked(|(a, b): (f64, f64)| (a / b, b == 0.0), |_| Divide.by_zero()),
        _ if operand.is_float() => with_float!(&operand, T => floats::<T>(operator, rows)),
        _ => with_integer!(&operand, T => integers::<T>(operator, rows)),
    });
    bound.traits.infallible = infallible;
    bound
}

/// How often one interval goes into another.
pub(super) fn bind_interval_quotient(interval: DataType, mode: Mode) -> Option<Bound> {
    let kernel: fn(Rows<'_>) -> Result<Column> = match interval {
        DataType::DayTimeInterval(_) | DataType::Duration => |rows| integers::<i64>(Quotient, rows),
        DataType::YearMonthInterval(_) => |rows| {
            rows.map(|(a, b): (i32, i32)| {
                i64::from(a).checked_div(b.into()).ok_or_else(|| Quotient.by_zero())
            })
        },
        _ => return None,
    };
    Some(Bound::rows([interval.clone(), interval], DataType::Int64, mode, kernel))
}

fn floats<T: Float>(operator: Operator, rows: Rows<'_>) -> Result<Column> {
    match operator {
        Add => rows.dense(|(a, b): (T, T)| a + b),
        Subtract => rows.dense(|(a, b): (T, T)| a - b),
        Multiply => rows.dense(|(a, b): (T, T)| a * b),
        _ => rows.map(|(a, b): (T, T)| match a % b {
            _ if b.is_zero() => Err(operator.by_zero()),
            rest if operator == Modulo && rest < T::zero() => Ok((rest + b) % b),
            rest => Ok(rest),
        }),
    }
}

fn integers<T: Integer>(operator: Operator, rows: Rows<'_>) -> Result<Column> {
    let overflow = |(a, b): (T, T)| operator.overflow(a, b, rows.returns);
    // These tests for overflow are plain comparisons, which vectorize.
    let add = |(a, b): (T, T)| (a.wrapping_add(&b), (b < T::zero()) != (a.wrapping_add(&b) < a));
    let subtract =
        |(a, b): (T, T)| (a.wrapping_sub(&b), (b > T::zero()) != (a.wrapping_sub(&b) < a));
    let multiply = |(a, b): (T, T)| (a.wrapping_mul(&b), a.checked_mul(&b).is_none());
    let remainder = |a: T, b: T| a.checked_rem(&b).unwrap_or_default();
    match operator {
        Add => rows.checked(add, overflow),
        Subtract => rows.checked(subtract, overflow),
        Multiply => rows.checked(multiply, overflow),
        _ => rows.map(|(a, b): (T, T)| match operator {
            _ if b.is_zero() => Err(operator.by_zero()),
            Quotient => a.checked_div(&b).ok_or_else(|| overflow((a, b))),
            _ => Ok(match remainder(a, b) {
                rest if operator == Modulo && rest < T::zero() => {
                    remainder(rest.wrapping_add(&b), b)
                }
                rest => rest,
            }),
        }),
    }
}

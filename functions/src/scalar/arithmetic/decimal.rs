//! Arithmetic on decimals, with Spark's rules for the precision and scale of results.

use arrow::datatypes::i256;
use firesteel_core::decimal::{self, MAX_PRECISION, adjusted_type, fits};
use firesteel_core::rows::{Halves, Mode, Rows};
use firesteel_core::{Column, DataType, Result};
use firesteel_text as text;

use super::Operator::{self, *};
use crate::coercion::decimal_digits;
use crate::{Bound, halves, quotients};

/// A precision and a scale.
type Digits = (u8, u8);

pub(super) fn bind(operator: Operator, mode: Mode, left: Digits, right: Digits) -> Bound {
    let ((p1, s1), (p2, s2)) = (left, right);
    let (whole1, whole2, finer) = (p1 - s1, p2 - s2, s1.max(s2));
    let (precision, scale) = match operator {
        Add | Subtract => (whole1.max(whole2) + finer + 1, finer),
        Multiply => (p1 + p2 + 1, s1 + s2),
        Divide => (whole1 + s2 + (s1 + p2 + 1).max(6), (s1 + p2 + 1).max(6)),
        Quotient => (MAX_PRECISION, 0),
        Remainder | Modulo => (whole1.min(whole2) + finer, finer),
    };
    let returns = adjusted_type(precision, scale);
    let is_safe = precision <= MAX_PRECISION && matches!(operator, Add | Subtract | Multiply);
    if is_safe && operator != Multiply {
        // Casts line up the points, which costs nothing for a constant.
        let aligned = [whole1, whole2].map(|whole| adjusted_type(whole + finer, finer));
        let bound = Bound::rows(aligned, returns, mode, move |rows| match operator {
            Add => rows.dense(|(a, b)| halves::add(a, b)),
            _ => rows.dense(|(a, b)| halves::subtract(a, b)),
        });
        return bound.infallible();
    }
    let exact = Exact::new(operator, (s1, s2), &returns);
    let operands = [adjusted_type(p1, s1), adjusted_type(p2, s2)];
    let returns = if operator == Quotient { DataType::Int64 } else { returns };
    let mut bound = Bound::rows(operands, returns, mode, move |rows| match exact.quickly(rows) {
        Some(column) => Ok(column),
        None if operator == Quotient => rows.map(|(a, b)| exact.row::<i64>(a, b, rows.returns)),
        None => rows.map(|(a, b)| exact.row::<i128>(a, b, rows.returns)),
    });
    bound.traits.infallible = is_safe;
    bound
}

/// An operation that is right for any operands: it scales each, combines them and rounds.
struct Exact {
    operator: Operator,
    scales: (u8, u8),
    /// What the operands are multiplied by.
    factors: (i256, i256),
    /// What the result is divided by.
    excess: i256,
    /// Those three, if they fit.
    narrow_factors: Option<[i128; 3]>,
    precision: u8,
}

impl Exact {
    fn new(operator: Operator, (s1, s2): (u8, u8), returns: &DataType) -> Self {
        let (precision, scale) = decimal_digits(returns).expect("the result is a decimal");
        let finer = s1.max(s2);
        let (left, right, excess) = match operator {
            Multiply => (0, 0, s1 + s2 - scale),
            Divide => (scale + s2 - s1, 0, 0),
            Quotient => (finer - s1, finer - s2, 0),
            Add | Subtract | Remainder | Modulo => (finer - s1, finer - s2, finer - scale),
        };
        let power = |exponent: u8| i256::from(10).wrapping_pow(exponent.into());
        let powers = [left, right, excess];
        let narrow_factors = (left.max(right).max(excess) <= MAX_PRECISION)
            .then(|| powers.map(decimal::power_of_ten));
        let (factors, excess) = ((power(left), power(right)), power(excess));
        Self { operator, scales: (s1, s2), factors, excess, narrow_factors, precision }
    }

    /// The whole column, if the values are small and only a quotient is scaled or rounded.
    fn quickly(&self, rows: Rows<'_>) -> Option<Column> {
        if self.operator == Divide {
            return quotients::divide(rows, self.narrow_factors?[0], self.precision);
        }
        if [self.factors.0, self.factors.1, self.excess] != [i256::ONE; 3] {
            return None;
        }
        // Two numbers below 2^125 have a sum of at most 38 digits.
        let is_huge = |[_, high]: Halves| !(-1 << 61..1 << 61).contains(&high);
        match self.operator {
            Add => rows.attempt(|(a, b)| (halves::add(a, b), is_huge(a) | is_huge(b))),
            Subtract => rows.attempt(|(a, b)| (halves::subtract(a, b), is_huge(a) | is_huge(b))),
            Multiply => rows
                .attempt(|(a, b)| halves::short_product(a, b))
                .or_else(|| rows.attempt(|(a, b)| halves::product(a, b))),
            _ => None,
        }
    }

    #[inline]
    fn row<T: TryFrom<i128>>(&self, a: i128, b: i128, returns: &DataType) -> Result<T> {
        if b == 0 && !matches!(self.operator, Add | Subtract | Multiply) {
            return Err(self.operator.by_zero());
        }
        let digits = self.narrow(a, b).or_else(|| self.wide(a, b)?.to_i128());
        let digits = digits.filter(|digits| fits(*digits, self.precision));
        digits.and_then(|digits| digits.try_into().ok()).ok_or_else(|| {
            let (a, b) =
                (text::decimal_string(a, self.scales.0), text::decimal_string(b, self.scales.1));
            self.operator.overflow(a, b, returns)
        })
    }

    /// The result of the common operators, if 128 bits are enough on the way.
    #[inline]
    fn narrow(&self, a: i128, b: i128) -> Option<i128> {
        let [left, right, excess] = self.narrow_factors?;
        let (a, b) = (decimal::multiply(a, left)?, decimal::multiply(b, right)?);
        let unrounded = match self.operator {
            Add => a.checked_add(b)?,
            Subtract => a.checked_sub(b)?,
            Multiply => decimal::multiply(a, b)?,
            Divide => return Some(decimal::divide(a, b)),
            Quotient | Remainder | Modulo => return None,
        };
        Some(decimal::divide(unrounded, excess))
    }

    fn wide(&self, a: i128, b: i128) -> Option<i256> {
        let a = i256::from_i128(a).checked_mul(self.factors.0)?;
        let b = i256::from_i128(b).checked_mul(self.factors.1)?;
        let unrounded = match self.operator {
            Add => a.checked_add(b)?,
            Subtract => a.checked_sub(b)?,
            Multiply => a.checked_mul(b)?,
            Divide => decimal::divide_wide(a, b),
            Quotient => a.checked_div(b)?,
            Modulo if a.is_negative() => a.checked_rem(b)?.checked_add(b)?.checked_rem(b)?,
            Remainder | Modulo => a.checked_rem(b)?,
        };
        Some(decimal::divide_wide(unrounded, self.excess))
    }
}

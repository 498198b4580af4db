use firesteel_encoders::Value;

/// A type that [`Row::get`](super::Row::get) can give. For any other, turn the DataFrame into a
/// typed dataset.
pub trait FromValue<'a>: Sized {
    /// The value as this type, if nothing is lost that way.
    fn from_value(value: &'a Value) -> Option<Self>;
}

macro_rules! from_value {
    ($($rust:ty { $($pattern:pat => $result:expr),* })*) => {$(
        impl<'a> FromValue<'a> for $rust {
            fn from_value(value: &'a Value) -> Option<Self> {
                match value {
                    $($pattern => Some($result),)*
                    _ => None,
                }
            }
        }
    )*};
}

from_value! {
    bool { Value::Boolean(flag) => *flag }
    f32 { Value::Float32(x) => *x }
    f64 { Value::Float32(x) => f64::from(*x), Value::Float64(x) => *x }
    &'a str { Value::String(text) => text }
    String { Value::String(text) => text.clone() }
    &'a [u8] { Value::Binary(bytes) => bytes }
}

macro_rules! integers {
    ($($rust:ty),*) => {$(
        impl FromValue<'_> for $rust {
            fn from_value(value: &Value) -> Option<Self> {
                integer(value)?.try_into().ok()
            }
        }
    )*};
}

integers!(i8, i16, i32, i64, u8, u16, u32, u64, usize);

fn integer(value: &Value) -> Option<i128> {
    match *value {
        Value::UInt64(n) => Some(n.into()),
        _ => value.as_i64().map(i128::from),
    }
}

impl<'a, T: FromValue<'a>> FromValue<'a> for Option<T> {
    fn from_value(value: &'a Value) -> Option<Self> {
        if value.is_null() { Some(None) } else { T::from_value(value).map(Some) }
    }
}

impl<'a, T: FromValue<'a>> FromValue<'a> for Vec<T> {
    fn from_value(value: &'a Value) -> Option<Self> {
        let Value::Array(elements) = value else { return None };
        elements.iter().map(T::from_value).collect()
    }
}

//! Hands arrays between two Arrow libraries by Arrow's C data interface.
#![expect(unsafe_code)]

use std::mem::transmute;

use arrow::array::{ArrayRef, make_array};
use arrow::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi, to_ffi};
use firesteel_encoders::Result;
use polars_core::utils::arrow::array::Array as PolarsArray;
use polars_core::utils::arrow::datatypes::Field;
use polars_core::utils::arrow::ffi::{self, ArrowArray, ArrowSchema};

use super::refusal;

pub(super) fn to_polars(array: &ArrayRef) -> Result<Box<dyn PolarsArray>> {
    let (array, schema) = to_ffi(&array.to_data())?;
    // SAFETY: both libraries declare the interface's two structs with `repr(C)`, and whichever
    // holds one calls its release function once. `to_ffi` made a valid array of this schema.
    unsafe {
        let array = transmute::<FFI_ArrowArray, ArrowArray>(array);
        let schema = transmute::<FFI_ArrowSchema, ArrowSchema>(schema);
        let field = ffi::import_field_from_c(&schema).map_err(refusal)?;
        ffi::import_array_from_c(array, field.dtype).map_err(refusal)
    }
}

pub(super) fn from_polars(array: Box<dyn PolarsArray>) -> Result<ArrayRef> {
    let schema = ffi::export_field_to_c(&Field::new("".into(), array.dtype().clone(), true));
    let array = ffi::export_array_to_c(array);
    // SAFETY: as in `to_polars`, with the roles exchanged.
    let data = unsafe {
        let array = transmute::<ArrowArray, FFI_ArrowArray>(array);
        from_ffi(array, &transmute::<ArrowSchema, FFI_ArrowSchema>(schema))?
    };
    Ok(make_array(data))
}

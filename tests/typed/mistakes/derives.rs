use firesteel::prelude::*;

#[derive(Encoder)]
struct Borrowed<'a> {
    name: &'a str,
}

#[derive(Encoder)]
struct Tree {
    children: Vec<Tree>,
}

#[derive(Encoder)]
struct UnknownOption {
    #[encoder(renam = "b")]
    a: i32,
}

#[derive(Encoder)]
#[encoder(rename_all = "camel")]
struct UnknownStyle {
    a: i32,
}

#[derive(Encoder)]
struct SameName {
    a: i32,
    #[encoder(rename = "A")]
    b: i32,
}

#[derive(Encoder)]
enum Never {}

fn main() {}

//! Runs SQL for the harness, on the allocator that the `firesteel` command has.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    firesteel_bench::serve_statements()
}

//! Runs SQL for the harness, on the system's allocator as the library does by default.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    firesteel_bench::serve_statements()
}

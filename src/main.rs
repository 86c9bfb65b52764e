// Planning is mostly small allocations, and this allocator takes a sixth of the page faults for them.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    ngplan::run_cli()
}

fn main() -> std::process::ExitCode {
    ngplan::run_cli()
}

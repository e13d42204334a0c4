fn main() -> std::process::ExitCode {
    update_llc_checks::run()
}

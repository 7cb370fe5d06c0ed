fn main() -> std::process::ExitCode {
    ac_tools::cli::ctl::main()
}

fn main() -> std::process::ExitCode {
    ac_tools::cli::screen::main()
}

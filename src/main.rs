fn main() -> std::process::ExitCode {
    git_artel::cli::main()
}

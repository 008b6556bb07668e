//! The `git-artel` binary. The library does all the work.

fn main() -> std::process::ExitCode {
    git_artel::cli::main()
}

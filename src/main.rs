fn main() -> std::process::ExitCode {
    yarnmaster::cli::run()
}

fn main() -> std::process::ExitCode {
    phistep::main()
}

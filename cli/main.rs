//! The `lariat` command.

fn main() -> std::process::ExitCode {
    lariat::run_command_line()
}

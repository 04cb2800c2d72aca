//! The `mcp-apps-test` command.

mod browser;
mod client;
mod commands;
mod files;
mod fuzz;
mod gate;
mod output;
mod process;
mod progress;
mod recorder;
mod runner;
mod secrets;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

/// Says what is broken in an MCP App, why, and how to fix it.
#[derive(Parser)]
#[command(version, after_help = "Exit status: 0 passed, 1 something failed, 2 wrong usage or input, 3 could not run.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Check a server, and its views in a real browser
    Server(Box<commands::server::Args>),
    /// Send awkward input for a long time, and save each finding as a small scenario
    Fuzz(Box<commands::fuzz::Args>),
    /// Look at a server, and write a project file for it
    Init(Box<commands::init::Args>),
    /// Check a host, by showing it views that probe it
    Host(Box<commands::host::Args>),
    /// Check a gateway that puts many Apps behind one endpoint
    Gateway(Box<commands::gateway::Args>),
    /// Check openclaw.mcpapp.json files
    Manifest(Box<commands::manifest::Args>),
    /// Judge a saved transcript again, offline
    Replay(Box<commands::replay::Args>),
    /// Merge the shards of a run, or compare targets in a grid
    Report(commands::report::Args),
    /// List the catalogue of requirements
    List(commands::catalogue::ListArgs),
    /// Show one requirement: its rule, how it is judged, and the fix
    Explain(commands::catalogue::ExplainArgs),
    /// Run a reference implementation
    Serve(commands::serve::Args),
    /// Check the reference server in the reference host
    Demo(Box<commands::demo::Args>),
    /// Show what this machine has for opening views, and what it lacks
    Doctor(commands::doctor::Args),
    /// Print a completion script for a shell
    Completions(commands::completions::Args),
}

/// Commands return an error for wrong usage or input. What keeps a run from being made is an
/// `Obstacle`, and a panic is an error of our own.
fn main() -> ExitCode {
    let outcome = std::panic::catch_unwind(|| {
        let cli = Cli::parse_from(arguments());
        // The fuzzer judges on other threads, and the deepest input that we take needs the main one's stack.
        let runtime = tokio::runtime::Builder::new_current_thread().thread_stack_size(8 << 20).enable_all().build()?;
        let outcome = runtime.block_on(dispatch(cli.command));
        // Dropping the tasks stops their child processes; a blocked read of stdin must not hold us up.
        runtime.shutdown_background();
        outcome
    });
    reference_host::end_strays();
    ExitCode::from(match outcome {
        Ok(Ok(code)) => code,
        Ok(Err(error)) => {
            output::complain(&error);
            if error.is::<wire::transcript::Obstacle>() { 3 } else { 2 }
        }
        Err(_) => 3,
    })
}

/// Beside a project file, `server` may be left out.
fn arguments() -> Vec<std::ffi::OsString> {
    let mut words: Vec<_> = std::env::args_os().collect();
    let is_flag = |word: &str| word.starts_with('-') && !["-h", "--help", "-V", "--version"].contains(&word);
    if words.get(1).is_none_or(|word| is_flag(&word.to_string_lossy())) && commands::project::exists() {
        words.insert(1, "server".into());
    }
    words
}

async fn dispatch(command: Command) -> anyhow::Result<u8> {
    match command {
        Command::Server(args) => commands::server::run(*args).await,
        Command::Host(args) => commands::host::run(*args).await,
        Command::Gateway(args) => commands::gateway::run(*args).await,
        Command::Manifest(args) => commands::manifest::run(*args).await,
        Command::Demo(args) => commands::demo::run(*args).await,
        Command::Doctor(args) => commands::doctor::run(args).await,
        Command::Fuzz(args) => commands::fuzz::run(*args).await,
        Command::Init(args) => commands::init::run(*args).await,
        Command::Replay(args) => commands::replay::run(*args),
        Command::Report(args) => commands::report::run(args),
        Command::Completions(args) => commands::completions::run(args, Cli::command()),
        Command::List(args) => commands::catalogue::list(args),
        Command::Explain(args) => commands::catalogue::explain(args),
        Command::Serve(args) => commands::serve::run(args).await.map(|()| 0),
    }
}

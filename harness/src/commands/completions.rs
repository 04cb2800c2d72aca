//! `completions`: a shell's completion script.

#[derive(Debug, clap::Args)]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(Args { shell }: Args, mut cli: clap::Command) -> anyhow::Result<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut cli, env!("CARGO_BIN_NAME"), &mut script);
    crate::output::print(&String::from_utf8(script)?)?;
    Ok(0)
}

use std::process::ExitCode;

use clap::Parser;

use super::note;
use crate::api::{http, stdio};
use crate::clock::Cancel;
use crate::config::Paths;
use crate::model::{Result, Right, text};
use crate::state::ApiFiles;

/// Serve the sessions to agents and scripts: MCP on standard input and output, or MCP and REST over HTTP
///
/// With --http it listens on 127.0.0.1 only, and wants a bearer token. While it runs, api.json in the state
/// directory has the address and the token.
#[derive(Parser)]
#[command(
    name = "ac-serve",
    version,
    after_long_help = "\
Examples:
  claude mcp add ac-tools -- ac-serve
  ac-serve --http

Exit status:
  0  its input ended, or it was stopped by a signal
  1  failed
  2  usage"
)]
pub struct Arguments {
    /// Serve HTTP
    #[arg(long)]
    http: bool,
    /// 0 takes any free one [default: api.port, 47821]
    #[arg(long, value_name = "N", requires = "http")]
    port: Option<u16>,
    /// Replace the token, at once for a running server too
    #[arg(long)]
    rotate_token: bool,
}

pub fn main() -> ExitCode {
    super::execute(run)
}

fn run(arguments: Arguments) -> Result<()> {
    let (connect, caller) = super::connect()?;
    let machine = connect.connect(caller, &Cancel::default());
    let files = ApiFiles::open(&Paths::from_environment().state)?;
    if arguments.rotate_token {
        machine.may(&Right::Configure)?;
        http::rotate_token(&files)?;
        note("The token is new, and the old one no longer works.");
    }
    if !arguments.http {
        return if arguments.rotate_token {
            Ok(())
        } else {
            stdio::serve(&*connect)
        };
    }
    http::serve(
        connect,
        &files,
        arguments.port.unwrap_or(machine.settings().api.port),
        |url| {
            // The token is not printed: a pane can be read from the phone.
            let file = text::quoted(&files.address_path().to_string_lossy());
            note(format_args!("Serving {url}. To use it from Claude Code:"));
            note(format_args!(
                "  claude mcp add --transport http ac-tools {url}/mcp --header \"Authorization: Bearer $(cut -d'\"' -f4 {file})\""
            ));
        },
    )
}

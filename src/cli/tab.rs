use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};

use super::{note, print};
use crate::control::{Control, Delivery, NewTab};
use crate::model::{Failure, Result, Session};

/// Open, name, focus and close panes
#[derive(Parser)]
#[command(
    name = "ac-tab",
    version,
    after_long_help = "\
Examples:
  id=$(ac-tab new ~/src/api --template claude --prompt 'fix the build')
  ac-tab split $id --vertical
  ac-tab memo $id 'do not touch the schema'

Exit status:
  0  done
  1  failed
  2  usage
  3  refused
  4  no such session, or several match
  6  held by the guard"
)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Open a tab without taking the focus, starting tmux if need be, and print its id
    New {
        /// A directory or a project [default: the current directory]
        #[arg(value_name = "DIR")]
        place: Option<String>,
        #[command(flatten)]
        start: Start,
    },
    /// Split a pane, and print the new one's id
    Split {
        #[arg(default_value = "active")]
        target: String,
        /// Below it, and not beside it
        #[arg(long)]
        vertical: bool,
        #[command(flatten)]
        start: Start,
    },
    /// Bring a session to the front
    Focus { target: String },
    /// Close a pane, and end what runs in it
    Close { target: String },
    /// Name a session; an empty name gives the default back
    Rename { target: String, name: String },
    /// Print or set a note that clients can read and cannot change
    Memo {
        target: String,
        text: Option<String>,
    },
    /// Shut clients out of a session; a client merely lets go of it
    Release {
        target: String,
        /// Let clients in again
        #[arg(long)]
        allow: bool,
    },
}

#[derive(Args)]
struct Start {
    /// What to start: an agent's name, shell, or one of [templates]
    #[arg(long, value_name = "T")]
    template: Option<String>,
    /// Sent once it is ready
    #[arg(long, value_name = "P", allow_hyphen_values = true)]
    prompt: Option<String>,
    /// The session's name
    #[arg(long, value_name = "N")]
    name: Option<String>,
}

pub fn main() -> ExitCode {
    super::execute(run)
}

fn run(arguments: Arguments) -> Result<()> {
    let control = super::control()?;
    match arguments.command {
        Command::New { place, start } => open(&control, &start, place.as_deref(), None, false),
        Command::Split {
            target,
            vertical,
            start,
        } => open(
            &control,
            &start,
            None,
            Some(&control.find(&target)?),
            vertical,
        ),
        Command::Focus { target } => control.focus(&control.find(&target)?),
        Command::Close { target } => control.close(&control.find(&target)?),
        Command::Rename { target, name } => control.rename(&control.find(&target)?, &name),
        Command::Memo {
            target,
            text: Some(text),
        } => control.set_memo(&control.find(&target)?, &text),
        Command::Memo { target, text: None } => control.find(&target)?.memo.map_or(Ok(()), print),
        Command::Release { target, allow } => {
            control.release_session(&control.find(&target)?, allow)
        }
    }
}

fn open(
    control: &Control,
    start: &Start,
    place: Option<&str>,
    beside: Option<&Session>,
    vertical: bool,
) -> Result<()> {
    let (template, prompt, name) = (
        start.template.as_deref(),
        start.prompt.as_deref(),
        start.name.as_deref(),
    );
    let opened = control.open(&NewTab {
        place,
        template,
        prompt,
        name,
        beside,
        vertical,
    })?;
    print(opened.session.id)?;
    let Some(sent) = opened.prompted.transpose()? else {
        return Ok(());
    };
    if sent.outcome == Delivery::Unknown {
        return Failure::Failed.err(format!(
            "{}; look with `ac-screen`",
            sent.notes().join("; ")
        ));
    }
    sent.notes().into_iter().for_each(note);
    Ok(())
}

use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};

use super::{note, print};
use crate::control::{Machine, NewTab, Preference};
use crate::model::{Aim, Delivery, Failure, Result};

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
    let machine = super::machine()?;
    let id = |target: &str| machine.find(target).map(|session| session.id);
    match arguments.command {
        Command::New { place, start } => open(
            &*machine,
            start,
            NewTab {
                place,
                ..NewTab::default()
            },
        ),
        Command::Split {
            target,
            vertical,
            start,
        } => open(
            &*machine,
            start,
            NewTab {
                beside: Some(id(&target)?),
                vertical,
                ..NewTab::default()
            },
        ),
        Command::Focus { target } => machine.focus(&id(&target)?),
        Command::Close { target } => machine.close(&Aim::at(&id(&target)?)),
        Command::Rename { target, name } => machine.prefer(&id(&target)?, &Preference::Name(name)),
        Command::Memo {
            target,
            text: Some(text),
        } => machine.prefer(&id(&target)?, &Preference::Memo(text)),
        Command::Memo { target, text: None } => machine.find(&target)?.memo.map_or(Ok(()), print),
        Command::Release {
            target,
            allow: true,
        } => machine.prefer(&id(&target)?, &Preference::AllowClients),
        Command::Release {
            target,
            allow: false,
        } => machine.prefer(&id(&target)?, &Preference::Release),
    }
}

fn open(
    machine: &dyn Machine,
    Start {
        template,
        prompt,
        name,
    }: Start,
    tab: NewTab,
) -> Result<()> {
    let opened = machine.open(&NewTab {
        template,
        prompt,
        name,
        ..tab
    })?;
    print(opened.session.id)?;
    let Some(sent) = opened.prompted else {
        return Ok(());
    };
    let sent = sent.unless_refused()?;
    if let Delivery::Unknown(_) = sent.delivery {
        return Failure::Failed.err(format!(
            "{}; look with `ac-screen`",
            sent.notes().join("; ")
        ));
    }
    for line in sent.notes() {
        note(line);
    }
    Ok(())
}

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use serde_json::{Value, json};

use super::{print, print_json};
use crate::guard::{self, Place};
use crate::model::{Context, Failure, Grade, Result, Verdict};

/// Say what a shell line would destroy, without running it
///
/// It prints safe, caution, dangerous or catastrophic, and why. Only a catastrophic line is held. It is a
/// seatbelt and not a sandbox: it does not look inside scripts or follow symlinks.
#[derive(Parser)]
#[command(
    name = "ac-guard",
    version,
    after_long_help = "\
Examples:
  ac-guard 'git push --force'
  ac-guard --cwd ~ --json < script.sh

Exit status:
  0  not held; with --hook, always
  1  failed
  2  usage
  6  held: catastrophic, or too long or deep to judge"
)]
pub struct Arguments {
    /// Read from standard input if absent
    command: Option<String>,
    /// The directory in which it would run
    #[arg(long, value_name = "DIR", default_value = ".")]
    cwd: PathBuf,
    /// Act as a PreToolUse hook: read the event, and deny a catastrophic command
    #[arg(long, conflicts_with_all = ["command", "json"])]
    hook: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn main() -> ExitCode {
    super::execute(run)
}

fn run(arguments: Arguments) -> Result<()> {
    let cwd = std::path::absolute(&arguments.cwd).context("cannot use that directory")?;
    let too_long = |error: crate::model::Error| Verdict {
        grade: Grade::Catastrophic,
        reason: format!("This cannot be judged: {error}."),
        paths: Vec::new(),
        searches: Vec::new(),
    };
    if arguments.hook {
        let event: Value = super::read_input(24)
            .ok()
            .and_then(|input| crate::model::json::parse(&input).ok())
            .unwrap_or_default();
        let input = &event["tool_input"];
        let cwd = event["cwd"].as_str().map_or(cwd, PathBuf::from);
        let cwd = cwd.join(
            input["dir_path"]
                .as_str()
                .or(input["workdir"].as_str())
                .unwrap_or_default(),
        );
        let command = input["command"]
            .as_str()
            .filter(|_| event["tool_name"] != "apply_patch");
        let Some(verdict) = command
            .map(|line| guard::judge(line, &Place::at(&cwd)))
            .filter(|verdict| verdict.grade == Grade::Catastrophic)
        else {
            return Ok(());
        };
        return print_json(
            &json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": verdict.reason}}),
        );
    }
    let line = arguments.command.map_or_else(|| super::read_input(1), Ok);
    let verdict = line.map_or_else(too_long, |line| {
        guard::judge(
            &line.trim_start_matches('\u{feff}').replace("\r\n", "\n"),
            &Place::at(&cwd),
        )
    });
    if arguments.json {
        print_json(&verdict)
    } else {
        print(format_args!("{}: {}", verdict.grade, verdict.reason))
    }?;
    if verdict.grade == Grade::Catastrophic {
        Failure::Held.err("")
    } else {
        Ok(())
    }
}

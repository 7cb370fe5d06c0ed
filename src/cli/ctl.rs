use std::path::PathBuf;
use std::process::{Command as Process, ExitCode};
use std::time::Duration;

use clap::{CommandFactory, Parser, Subcommand, ValueEnum};
use serde_json::{Value, json};

use super::{manual, note, print, print_json};
use crate::agent::Agent;
use crate::chat::lists;
use crate::clock::Cancel;
use crate::config::{Config, Paths, tilde};
use crate::control::{Machine, Standing};
use crate::install::service::Manager;
use crate::install::{self, Installer, contract, doctor, hooks};
use crate::model::{Context, Entry, Failure, Logged, Result, Right, text};
use crate::terminal::child;

/// Show and change how ac-tools is set up
#[derive(Parser)]
#[command(
    name = "ac-ctl",
    version,
    after_long_help = "\
Examples:
  ac-ctl away on
  ac-ctl config set answers.auto_approve safe
  ac-ctl hooks install claude
  ac-ctl doctor

Exit status:
  0  done, or all is well
  1  failed, or a check did
  2  usage
  3  refused beneath an agent"
)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print JSON Lines
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Show the mode, whether ac-poll runs, and what waits
    Status,
    /// Say that you are away or back, or print which
    Away {
        #[arg(value_parser = ["on", "off"])]
        mode: Option<String>,
    },
    /// Print all the settings in force, or get or set one
    Config {
        #[command(subcommand)]
        action: Option<Setting>,
    },
    /// Manage the hooks in the agents' own settings
    Hooks {
        action: Manage,
        /// [default: each one that is on this machine]
        agent: Option<String>,
    },
    /// Manage ac-poll as a systemd user unit or a launchd agent
    Service {
        action: Manage,
        /// [default: this system's own]
        #[arg(long)]
        manager: Option<Manager>,
    },
    /// Install the man pages and shell completions, or remove them
    Manual {
        action: Manage,
        /// [default: ~/.local/share]
        #[arg(long, value_name = "DIR")]
        into: Option<PathBuf>,
    },
    /// Check what the running ac-poll has, and name the fix for each failure
    Doctor {
        /// Try the terminal instead, in a scratch tab
        #[arg(long)]
        terminal: bool,
    },
    /// Show who answered what, when and from where
    Log {
        /// The last N entries
        #[arg(short = 'n', long, value_name = "N", default_value_t = 200)]
        lines: usize,
    },
    /// Remove the hooks, the service, the manual and the secrets
    Uninstall {
        /// Delete the settings and the state directory too
        #[arg(long)]
        purge: bool,
    },
}

#[derive(Subcommand)]
enum Setting {
    /// Print one value
    Get { key: String },
    /// Set one value, keeping the file's comments
    Set {
        key: String,
        /// TOML; anything else is taken as a string, or as a list with commas
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
    /// Print where the settings are
    Path,
}

#[derive(Clone, Copy, ValueEnum)]
enum Manage {
    Install,
    Uninstall,
    Status,
}

pub fn pages() -> Result<Vec<manual::Page>> {
    manual::pages(Arguments::command())
}

pub fn main() -> ExitCode {
    super::execute(run)
}

fn run(Arguments { command, json }: Arguments) -> Result<()> {
    // What finds or repairs broken settings has to run with them.
    let copes = matches!(
        command,
        Command::Doctor { .. }
            | Command::Log { .. }
            | Command::Uninstall { .. }
            | Command::Config {
                action: Some(Setting::Set { .. } | Setting::Path)
            }
    );
    let config = match super::settings() {
        Err(_) if copes => Config::default(),
        loaded => loaded?,
    };
    let paths = Paths::from_environment();
    let machine: &dyn Machine = &super::open(paths.clone(), config, &Cancel::default())?;
    let installer = Installer::new(machine, &paths)?;
    match command {
        Command::Status if json => {
            let Standing {
                away,
                poller,
                is_in_touch,
                disk_problem,
            } = machine.standing();
            print_json(
                &json!({"away": away, "poll": poller, "in_touch": is_in_touch && disk_problem.is_none(), "disk_problem": disk_problem, "waiting": lists::count_waiting(machine)}),
            )
        }
        Command::Status => print(lists::status(machine)),
        Command::Away { mode: Some(mode) } => machine.set_away(&(mode == "on")),
        Command::Away { mode: None } => print(if machine.standing().away { "on" } else { "off" }),
        Command::Config { action } => configure(&installer, action, json),
        Command::Hooks { action, agent } => {
            manage_hooks(&installer, action, agent.as_deref(), json)
        }
        Command::Service { action, manager } => {
            manage_service(&installer, action, manager.unwrap_or_default(), json)
        }
        Command::Manual { action, into } => {
            let root = into.unwrap_or_else(manual::usual_place);
            match action {
                Manage::Install => manual::install(&root, &pages()?)
                    .map(|()| note(format_args!("Installed under {}.", tilde(&root)))),
                Manage::Uninstall => manual::uninstall(&root, &pages()?),
                Manage::Status => print(if manual::is_installed(&root, &pages()?) {
                    "installed"
                } else {
                    "not installed"
                }),
            }
        }
        Command::Doctor { terminal } => {
            let checks = if terminal {
                contract::try_terminal(machine)
            } else {
                doctor::examine(&installer)
            };
            checks.iter().try_for_each(|check| {
                if json {
                    print_json(check)
                } else {
                    print(check)
                }
            })?;
            if checks.iter().all(|check| check.ok) {
                Ok(())
            } else {
                Failure::Failed.err("")
            }
        }
        Command::Log { lines } => machine.journal(&lines).iter().try_for_each(|entry| {
            if json {
                print_json(entry)
            } else {
                print(describe(entry))
            }
        }),
        Command::Uninstall { purge } => uninstall(&installer, purge),
    }
}

fn configure(installer: &Installer, action: Option<Setting>, json: bool) -> Result<()> {
    match action {
        None if json => print_json(&installer.machine.settings()),
        None => print(
            toml_edit::ser::to_string_pretty(&installer.machine.settings())
                .context("cannot print the settings")?
                .trim_end(),
        ),
        Some(Setting::Path) => print(installer.paths.config.display()),
        Some(Setting::Get { key }) => {
            match json!(installer.machine.settings())
                .pointer(&format!("/{}", key.replace('.', "/")))
            {
                Some(Value::String(text)) if !json => print(text),
                Some(value) => print(value),
                None => {
                    Failure::Usage.err(format!("`{key}` is no setting; `ac-ctl config` lists them"))
                }
            }
        }
        Some(Setting::Set { key, value }) => {
            let mut tries = readings(&value).into_iter().map(|typed| {
                installer
                    .machine
                    .set_setting(&key, &typed.to_string())
                    .map(drop)
            });
            let first = tries.next().unwrap_or(Ok(()));
            first.or_else(|error| tries.find(Result::is_ok).unwrap_or(Err(error)))
        }
    }
}

/// What was typed as TOML, as a string and as a list: `true` is a boolean for most keys, and a command for some.
fn readings(typed: &str) -> Vec<toml_edit::Value> {
    let item = |item: &str| {
        item.parse::<i64>()
            .map_or_else(|_| item.into(), toml_edit::Value::from)
    };
    let list = || typed.split(',').map(|word| item(word.trim())).collect();
    let is_list_of_words = !typed.trim().is_empty() && !typed.contains(['[', '"']);
    typed
        .parse()
        .ok()
        .into_iter()
        .chain([typed.into()])
        .chain(is_list_of_words.then(list))
        .collect()
}

fn hooked_agents<'a>(installer: &'a Installer) -> Vec<&'a dyn Agent> {
    installer
        .agents
        .all()
        .filter(|agent| agent.home(&crate::config::variable).is_some())
        .collect()
}

fn manage_hooks(
    installer: &Installer,
    action: Manage,
    agent: Option<&str>,
    json: bool,
) -> Result<()> {
    let agents = match (agent, action) {
        (Some(name), _) => vec![installer.agents.named(name)?],
        (None, Manage::Install) => Some(hooks::present(installer))
            .filter(|present| !present.is_empty())
            .unwrap_or(vec![installer.agents.named(crate::agent::DEFAULT)?]),
        (None, _) => hooked_agents(installer),
    };
    let manage = |agent: &dyn Agent| match action {
        Manage::Install => hooks::install(installer, agent).map(note),
        Manage::Uninstall => hooks::uninstall(installer, agent, false)
            .map(|reports| reports.into_iter().for_each(note)),
        Manage::Status => match hooks::standing(installer, agent)? {
            (standing, file) if json => {
                print_json(&json!({"agent": agent.name(), "status": standing, "file": file}))
            }
            (standing, file) => print(format_args!(
                "{:9} {standing:14} {}",
                agent.name(),
                tilde(&file)
            )),
        },
    };
    // One agent's broken file does not stop the others.
    agents.into_iter().map(manage).fold(Ok(()), Result::and)
}

fn manage_service(
    installer: &Installer,
    action: Manage,
    manager: Manager,
    json: bool,
) -> Result<()> {
    match action {
        Manage::Install => manager.install(installer).map(note),
        Manage::Uninstall => manager
            .uninstall(installer)
            .map(|report| report.into_iter().for_each(note)),
        Manage::Status => {
            let status = if !manager.file().exists() {
                "not installed"
            } else if manager.is_active() {
                "running"
            } else {
                "stopped"
            };
            if json {
                print_json(&json!({"status": status, "file": manager.file()}))
            } else {
                print(status)
            }
        }
    }
}

fn uninstall(installer: &Installer, purge: bool) -> Result<()> {
    installer.machine.may(&Right::Configure)?;
    let service = Manager::default()
        .uninstall(installer)
        .map(|report| report.into_iter().for_each(note));
    if let Some(poller) = installer.machine.standing().poller {
        return service.and(Failure::Failed.err(format!(
            "ac-poll is running (pid {}); stop it first",
            poller.pid
        )));
    }
    let unhook = |agent| {
        hooks::uninstall(installer, agent, true).map(|reports| reports.into_iter().for_each(note))
    };
    let unhooked: Vec<_> = hooked_agents(installer).into_iter().map(unhook).collect();
    let pages = manual::uninstall(&manual::usual_place(), &pages()?);
    // Only ac-poll can reach the keyring, and there may be none.
    let mut forget = Process::new(install::sibling("ac-poll")?);
    forget.args(installer.paths.pinned()).arg("forget");
    if let Err(error) = child::run(&mut forget, b"", Duration::from_secs(60))
        .and_then(|output| output.checked("ac-poll forget"))
    {
        note(error);
    }
    let left: Vec<String> = unhooked
        .into_iter()
        .chain([service, pages])
        .filter_map(Result::err)
        .map(|error| error.message)
        .collect();
    if !left.is_empty() {
        // The state holds the copies from which agents' files are restored.
        return Failure::Failed.err(format!(
            "{}\nThe settings and the state are kept. Put that right, and run this again.",
            left.join("\n")
        ));
    }
    let Paths { config, state } = installer.paths;
    if !purge {
        note(format_args!(
            "{} and {} are kept; --purge deletes them.",
            tilde(config),
            tilde(state)
        ));
        return Ok(());
    }
    let _ = std::fs::remove_file(config)
        .and_then(|()| config.parent().map_or(Ok(()), std::fs::remove_dir));
    std::fs::remove_dir_all(state).context(format_args!("cannot delete {}", state.display()))
}

fn describe(entry: &Entry) -> String {
    let what = match &entry.what {
        Logged::Asked {
            request,
            kind,
            summary,
        } => format!("{request} asked ({kind}): {summary}"),
        Logged::Closed {
            request,
            outcome,
            by: Some(by),
        } => format!("{request} {outcome}, by {by}"),
        Logged::Closed {
            request,
            outcome,
            by: None,
        } => format!("{request} {outcome}"),
        Logged::Acted { action, by } => format!("{by} {action}"),
        Logged::Problem { message } => format!("problem: {message}"),
    };
    text::visible(&format!(
        "{}  {}  {what}",
        entry.at.local().strftime("%F %T"),
        entry.session.as_deref().unwrap_or("-")
    ))
}

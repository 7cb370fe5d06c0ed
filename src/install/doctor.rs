//! Checks what the running `ac-poll` really has, and names the fix for each failure.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fmt, fs};

use serde::Serialize;

use super::hooks::{self, Standing};
use super::installer::{Installer, on_path};
use super::service::{self, Manager};
use crate::config::{Config, tilde};
use crate::model::{Fault, Health, Link, span, text};

const RUN_SETUP: &str = "stop ac-poll and run `ac-poll setup`";

#[derive(Debug, Serialize)]
pub struct Check {
    pub name: String,
    pub ok: bool,
    pub detail: String,
    pub fix: Option<String>,
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} {}: {}",
            if self.ok { "ok  " } else { "FAIL" },
            self.name,
            self.detail
        )?;
        self.fix
            .iter()
            .try_for_each(|fix| write!(f, "\n     fix: {fix}"))
    }
}

pub(super) fn check(name: &str, found: Result<String, String>, fix: &str) -> Check {
    let ok = found.is_ok();
    Check {
        name: name.into(),
        ok,
        detail: found.unwrap_or_else(|detail| detail),
        fix: (!ok).then(|| fix.into()),
    }
}

pub fn examine(installer: &Installer) -> Vec<Check> {
    let settings = Config::load(&installer.paths.config).map(|_| tilde(&installer.paths.config));
    let mut checks = vec![check(
        "settings",
        settings.map_err(|error| error.message),
        "correct that line",
    )];
    let config = installer.machine.settings();
    let poller = installer.machine.standing().poller;
    let running = poller
        .as_ref()
        .map(|health| format!("running, pid {}", health.pid))
        .ok_or("not running, so its own view cannot be checked".into());
    checks.push(check(
        "ac-poll",
        running,
        "run `ac-ctl service install`, or start `ac-poll`",
    ));
    checks.extend(
        poller
            .iter()
            .flat_map(|health| as_poller_sees_it(installer, health)),
    );

    for agent in hooks::present(installer) {
        let found = hooks::standing(installer, agent)
            .map_err(|error| error.message)
            .and_then(|(standing, file)| {
                let detail = format!("{standing}, in {}", tilde(&file));
                if standing == Standing::Installed {
                    Ok(detail)
                } else {
                    Err(detail)
                }
            });
        checks.push(check(
            &format!("{} hooks", agent.name()),
            found,
            &format!("run `ac-ctl hooks install {}`", agent.name()),
        ));
    }
    for (agent, home) in hooks::bare_homes(installer) {
        let fix = format!(
            "run `ac-ctl hooks install {}` with {} set as it is for that agent",
            agent.name(),
            agent.home_variables().join(" and "),
        );
        let detail = format!(
            "not installed in {}, which a running agent uses",
            tilde(&home)
        );
        checks.push(check(&format!("{} hooks", agent.name()), Err(detail), &fix));
    }
    let exposed =
        exposed(&installer.paths.state, 0o077).or_else(|| exposed(&installer.paths.config, 0o022));
    let fix = exposed
        .as_ref()
        .map(|path| format!("chmod -R go= {}", text::quoted(&path.to_string_lossy())))
        .unwrap_or_default();
    checks.push(check(
        "file modes",
        exposed.map_or(Ok("private".into()), |path| {
            Err(format!("others can reach {}", tilde(&path)))
        }),
        &fix,
    ));

    if Manager::default() == Manager::Systemd && Manager::Systemd.file().exists() {
        let said = service::ask(
            "loginctl",
            &[
                "show-user",
                &nix::unistd::getuid().to_string(),
                "--property=Linger",
            ],
        );
        let lingers = said
            .is_ok_and(|said| said.trim() == "Linger=yes")
            .then(|| "on".into());
        checks.push(check(
            "linger",
            lingers.ok_or("off, so the service stops when you log out".into()),
            "run `loginctl enable-linger`",
        ));
    }
    let first_anchor = config
        .anchors
        .schedule
        .iter()
        .map(|clock| clock.0)
        .min()
        .filter(|_| config.anchors.enabled);
    if let (Some(first), Ok(wakes)) = (first_anchor, service::ask("pmset", &["-g", "sched"])) {
        let wake = first
            .wrapping_sub(Duration::from_secs(60))
            .strftime("%H:%M:%S");
        let found = wakes
            .contains("Repeating")
            .then(|| "a repeating wake is set".into())
            .ok_or("a sleeping Mac misses them".into());
        checks.push(check(
            "anchors",
            found,
            &format!("run `sudo pmset repeat wakeorpoweron MTWRFSU {wake}`"),
        ));
    }
    checks
}

fn as_poller_sees_it(installer: &Installer, health: &Health) -> Vec<Check> {
    let last = health
        .last_good_poll
        .map_or("no good poll yet".into(), |at| {
            format!("last good poll {} ago", span(at.elapsed()))
        });
    let config = installer.machine.settings();
    let source = health
        .token_source
        .map_or("nowhere".into(), |source| source.to_string());
    let link = match &health.link {
        Link::Local if config.telegram.allowed_chat_ids.is_empty() => Ok("not used".into()),
        Link::Local => Err("there is no bot token".into()),
        Link::Online if config.telegram.allowed_chat_ids.is_empty() => {
            Err("no chat is paired".into())
        }
        Link::Online if installer.machine.standing().is_in_touch => {
            Ok(format!("{last}; token from {source}"))
        }
        Link::Online | Link::Connecting => Err(last),
        Link::Failing(why) => Err(format!("{why} ({last})")),
    };
    let fix = match (&health.link, health.fault) {
        (Link::Failing(_), Some(Fault::Keyring)) => {
            "unlock the keyring by logging in, or set telegram.token_command"
        }
        (Link::Failing(_), Some(Fault::TokenCommand)) => {
            "run telegram.token_command by hand, and put right what it says"
        }
        (Link::Failing(_), Some(Fault::Rival)) => {
            "stop the other program, or make a second bot for this machine"
        }
        (Link::Local, _) | (Link::Failing(_), Some(Fault::Token | Fault::Webhook)) => RUN_SETUP,
        (Link::Online, _) if config.telegram.allowed_chat_ids.is_empty() => RUN_SETUP,
        _ => "check the network, telegram.proxy and `ac-ctl log`",
    };
    let rival = health
        .last_conflict
        .filter(|at| at.is_within(Duration::from_secs(600)));
    let rival = rival.map_or(Ok("none seen".into()), |at| {
        Err(format!(
            "another program polled this bot {} ago",
            span(at.elapsed())
        ))
    });
    let mut checks = vec![
        check("Telegram", link, fix),
        check(
            "rival poller",
            rival,
            "stop it, or make a second bot for this machine",
        ),
    ];

    let own_path = std::env::var("PATH").unwrap_or_default();
    let agents = installer
        .agents
        .all()
        .map(|agent| agent.launch())
        .filter(|program| on_path(program, &own_path).is_some());
    let needs_tmux = config.terminal.osascript.is_empty() || on_path("tmux", &own_path).is_some();
    for program in needs_tmux.then_some("tmux").into_iter().chain(agents) {
        let found = on_path(program, &health.path)
            .map(|file| tilde(&file))
            .ok_or(format!(
                "not on the PATH of ac-poll, which is {}",
                health.path
            ));
        checks.push(check(
            program,
            found,
            "install it, then run `ac-ctl service install` from a shell that finds it",
        ));
    }
    let problems = health.terminal_problems.join("; ");
    let fix = if health.is_terminal_forbidden {
        "allow ac-poll in System Settings → Privacy & Security → Automation"
    } else {
        "see that the terminal server answers"
    };
    checks.push(check(
        "terminals",
        if problems.is_empty() {
            Ok("all servers answer".into())
        } else {
            Err(problems.clone())
        },
        fix,
    ));
    checks
}

fn exposed(path: &Path, bits: u32) -> Option<PathBuf> {
    fs::metadata(path)
        .is_ok_and(|file| file.permissions().mode() & bits != 0)
        .then(|| path.to_owned())
}

//! Checks what the running `ac-poll` really has, and names the fix for each failure.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fmt, fs};

use serde::Serialize;

use super::hooks::{self, Standing};
use super::on_path;
use super::service::{self, Manager};
use crate::config::Config;
use crate::control::{Consent, Control, Ending, NewTab, Run, Text, Until};
use crate::model::{Failure, Key, Result, Session, span, text};
use crate::state::{Health, Link};

#[derive(Debug, Serialize)]
pub struct Check {
    pub name: String,
    pub ok: bool,
    pub detail: String,
    pub fix: Option<String>,
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}: {}", if self.ok { "ok  " } else { "FAIL" }, self.name, self.detail)?;
        self.fix.iter().try_for_each(|fix| write!(f, "\n     fix: {fix}"))
    }
}

fn check(name: &str, found: std::result::Result<String, String>, fix: &str) -> Check {
    let ok = found.is_ok();
    Check { name: name.into(), ok, detail: found.unwrap_or_else(|detail| detail), fix: (!ok).then(|| fix.into()) }
}

pub fn examine(control: &Control) -> Vec<Check> {
    let settings = Config::load(&control.paths.config).map(|_| text::tilde(&control.paths.config));
    let mut checks = vec![check("settings", settings.map_err(|error| error.message), "correct that line")];
    let poller = control.store.poller();
    let running = poller
        .as_ref()
        .map(|health| format!("running, pid {}", health.pid))
        .ok_or("not running, so its own view cannot be checked".into());
    checks.push(check("ac-poll", running, "run `ac-ctl service install`, or start `ac-poll`"));
    checks.extend(poller.iter().flat_map(|health| as_poller_sees_it(control, health)));

    for agent in hooks::present(control) {
        let found = hooks::standing(control, agent).map_err(|error| error.message).and_then(|(standing, file)| {
            let detail = format!("{standing}, in {}", text::tilde(&file));
            if standing == Standing::Installed { Ok(detail) } else { Err(detail) }
        });
        checks.push(check(
            &format!("{} hooks", agent.name()),
            found,
            &format!("run `ac-ctl hooks install {}`", agent.name()),
        ));
    }
    let exposed = exposed(control.store.root(), 0o077).or_else(|| exposed(&control.paths.config, 0o022));
    let fix = exposed
        .as_ref()
        .map(|path| format!("chmod -R go= {}", text::quoted(&path.to_string_lossy())))
        .unwrap_or_default();
    checks.push(check(
        "file modes",
        exposed.map_or(Ok("private".into()), |path| Err(format!("others can reach {}", text::tilde(&path)))),
        &fix,
    ));

    if Manager::default() == Manager::Systemd && Manager::Systemd.file().exists() {
        let said = service::ask("loginctl", &["show-user", &nix::unistd::getuid().to_string(), "--property=Linger"]);
        let lingers = said.is_ok_and(|said| said.trim() == "Linger=yes").then(|| "on".into());
        checks.push(check(
            "linger",
            lingers.ok_or("off, so the service stops when you log out".into()),
            "run `loginctl enable-linger`",
        ));
    }
    let first_anchor =
        control.config.anchors.schedule.iter().map(|clock| clock.0).min().filter(|_| control.config.anchors.enabled);
    if let (Some(first), Ok(wakes)) = (first_anchor, service::ask("pmset", &["-g", "sched"])) {
        let wake = first.wrapping_sub(Duration::from_secs(60)).strftime("%H:%M:%S");
        let found = wakes
            .contains("Repeating")
            .then(|| "a repeating wake is set".into())
            .ok_or("a sleeping Mac misses them".into());
        checks.push(check("anchors", found, &format!("run `sudo pmset repeat wakeorpoweron MTWRFSU {wake}`")));
    }
    checks
}

fn as_poller_sees_it(control: &Control, health: &Health) -> Vec<Check> {
    let last = health
        .last_good_poll
        .map_or("no good poll yet".into(), |at| format!("last good poll {} ago", span(at.elapsed())));
    let source = health.token_source.as_deref().unwrap_or("nowhere");
    let link = match &health.link {
        Link::Local if control.config.telegram.allowed_chat_ids.is_empty() => Ok("not used".into()),
        Link::Local => Err("there is no bot token".into()),
        Link::Online if control.config.telegram.allowed_chat_ids.is_empty() => Err("no chat is paired".into()),
        Link::Online if control.store.is_in_touch() => Ok(format!("{last}; token from {source}")),
        Link::Online | Link::Connecting => Err(last),
        Link::Failing(why) => Err(format!("{why} ({last})")),
    };
    let fix = match &link {
        Err(why) if why.contains("keyring") => "unlock the keyring by logging in, or set telegram.token_command",
        Err(why) if why.contains("another program") => "stop the other program, or make a second bot for this machine",
        Err(why) if why.contains("token") || why.contains("paired") || why.contains("webhook") => {
            "stop ac-poll and run `ac-poll setup`"
        }
        _ => "check the network, telegram.proxy and `ac-ctl log`",
    };
    let rival = health.last_conflict.filter(|at| at.is_within(Duration::from_secs(600)));
    let rival = rival.map_or(Ok("none seen".into()), |at| {
        Err(format!("another program polled this bot {} ago", span(at.elapsed())))
    });
    let mut checks = vec![
        check("Telegram", link, fix),
        check("rival poller", rival, "stop it, or make a second bot for this machine"),
    ];

    let own_path = std::env::var("PATH").unwrap_or_default();
    let agents =
        control.agents.all().map(|agent| agent.launch()).filter(|program| on_path(program, &own_path).is_some());
    let needs_tmux = control.config.terminal.osascript.is_empty() || on_path("tmux", &own_path).is_some();
    for program in needs_tmux.then_some("tmux").into_iter().chain(agents) {
        let found = on_path(program, &health.path)
            .map(|file| text::tilde(&file))
            .ok_or(format!("not on the PATH of ac-poll, which is {}", health.path));
        checks.push(check(program, found, "install it, then run `ac-ctl service install` from a shell that finds it"));
    }
    let problems = health.terminal_problems.join("; ");
    let fix = if problems.contains("Automation") {
        "allow ac-poll in System Settings → Privacy & Security → Automation"
    } else {
        "see that the terminal server answers"
    };
    checks.push(check(
        "terminals",
        if problems.is_empty() { Ok("all servers answer".into()) } else { Err(problems.clone()) },
        fix,
    ));
    checks
}

fn exposed(path: &Path, bits: u32) -> Option<PathBuf> {
    fs::metadata(path).is_ok_and(|file| file.permissions().mode() & bits != 0).then(|| path.to_owned())
}

/// What every backend must do, tried in a scratch tab.
pub fn try_terminal(control: &Control) -> Vec<Check> {
    let mut checks = Vec::new();
    let mut step = |name: &str, result: Result<String>| {
        checks.push(check(
            name,
            result.map_err(|error| error.message),
            "report this line, with your terminal's version",
        ));
    };
    let scratch = std::env::temp_dir();
    let session = match control.open(&NewTab { place: scratch.to_str(), name: Some("doctor"), ..NewTab::default() }) {
        Ok(opened) => opened.session,
        Err(error) => {
            return vec![check("open", Err(error.message), "start tmux or iTerm2, and allow Automation if macOS asks")];
        }
    };
    step(
        "open",
        Ok(format!("{} in {}", session.label(), session.pane.as_ref().map_or("", |pane| pane.server.backend()))),
    );
    let run = |session: &Session, line: &str, ending: Ending, expected: &str| {
        let ran = control.run(
            session,
            &Run {
                text: &Text::prose(line),
                patience: Duration::from_secs(10),
                lines: None,
                status: false,
                still_running: &|| {},
            },
        )?;
        if ran.ending == ending && ran.output.trim_end() == expected {
            Ok(format!("`{line}`"))
        } else {
            Failure::Failed.err(format!("`{line}` gave {:?} ({:?})", ran.output, ran.ending))
        }
    };
    step(
        "directory",
        run(&session, "pwd -P", Ending::Finished, &scratch.canonicalize().unwrap_or_default().to_string_lossy()),
    );
    step("text", run(&session, "echo '-n é $x #(y) \"z\";' | cat;", Ending::Finished, "-n é $x #(y) \"z\";"));
    step("slow output", run(&session, "sleep 1; echo late", Ending::Finished, "late"));
    step("input", run(&session, "printf 'name? '; head -n 1", Ending::AwaitingInput, "name?"));
    let interrupted = control
        .press(&session, &[Key::Ctrl('c')], Consent::default())
        .and_then(|_| control.wait(&session, Until::TurnEnds, Duration::from_secs(5)));
    step("keys", interrupted.and_then(|_| run(&session, "echo back", Ending::Finished, "back")));
    let split = control.open(&NewTab { beside: Some(&session), ..NewTab::default() }).map(|opened| opened.session);
    step(
        "split",
        split
            .and_then(|beside| run(&beside, "echo beside", Ending::Finished, "beside").and(control.close(&beside)))
            .map(|()| "opened and closed".into()),
    );
    let is_gone = |()| {
        if control.screen(&session, None).is_err() {
            Ok("it has gone".into())
        } else {
            Failure::Failed.err("it is still there")
        }
    };
    step("close", control.close(&session).and_then(is_gone));
    checks
}

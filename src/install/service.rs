//! `ac-poll` as a systemd user unit or a launchd agent.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use super::installer::{Installer, sibling};
use crate::clock::Deadline;
use crate::config::{self, replace_file, tilde};
use crate::model::{Context, Failure, Result, Right};
use crate::terminal::child;

const UNIT: &str = "ac-poll.service";
const LABEL: &str = "ac-tools.ac-poll";
/// A service reads no shell profile, so it gets these as they are now. The token's variable is not among them.
const PASSED_ON: [&str; 9] = [
    "PATH",
    "LANG",
    "SHELL",
    "TMUX_TMPDIR",
    "TZ",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NO_PROXY",
    "no_proxy",
];
/// These too, unless they hold a password.
const PROXIES: [&str; 6] = [
    "ALL_PROXY",
    "all_proxy",
    "HTTPS_PROXY",
    "https_proxy",
    "HTTP_PROXY",
    "http_proxy",
];
/// launchd refuses to start a service while its last copy is still stopping.
const TO_STOP: Duration = Duration::from_secs(10);

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Manager {
    Systemd,
    Launchd,
}

impl Default for Manager {
    fn default() -> Self {
        if cfg!(target_os = "macos") {
            Self::Launchd
        } else {
            Self::Systemd
        }
    }
}

pub(super) fn ask(program: &str, arguments: &[&str]) -> Result<String> {
    child::run(
        Command::new(program).args(arguments),
        b"",
        Duration::from_secs(20),
    )?
    .checked(program)
}

fn systemctl(arguments: &[&str]) -> Result<String> {
    ask("systemctl", &[&["--user"], arguments].concat())
}

fn domain() -> String {
    format!("gui/{}", nix::unistd::getuid())
}

impl Manager {
    pub fn file(self) -> PathBuf {
        match self {
            Self::Systemd => config::variable("XDG_CONFIG_HOME")
                .unwrap_or_else(|| config::home().join(".config"))
                .join("systemd/user")
                .join(UNIT),
            Self::Launchd => config::home().join(format!("Library/LaunchAgents/{LABEL}.plist")),
        }
    }

    pub fn is_available(self) -> bool {
        self == Self::Launchd || systemctl(&["show-environment"]).is_ok()
    }

    pub fn is_active(self) -> bool {
        match self {
            Self::Systemd => systemctl(&["is-active", "--quiet", UNIT]).is_ok(),
            Self::Launchd => ask("launchctl", &["print", &format!("{}/{LABEL}", domain())])
                .is_ok_and(|said| said.contains("state = running")),
        }
    }

    /// Writes the file, and starts the service anew.
    pub fn install(self, installer: &Installer) -> Result<String> {
        installer.machine.may(&Right::Configure)?;
        let command = [
            vec![sibling("ac-poll")?.display().to_string()],
            installer.paths.pinned(),
        ]
        .concat();
        let names = PASSED_ON.into_iter().chain(PROXIES).chain(
            installer
                .agents
                .all()
                .flat_map(|agent| agent.home_variables())
                .copied(),
        );
        let (withheld, environment): (Vec<(&str, String)>, Vec<_>) = names
            .filter_map(|name| Some((name, std::env::var(name).ok()?)))
            .partition(|(name, value)| PROXIES.contains(name) && value.contains('@'));
        if command
            .iter()
            .chain(environment.iter().map(|(_, value)| value))
            .any(|word| word.contains(char::is_control))
        {
            return Failure::Failed
                .err("a path holds a control character, which a service file cannot carry");
        }
        let file = self.file();
        replace_file(
            &file,
            &if self == Self::Systemd {
                unit(&command, &environment)
            } else {
                plist(&command, &environment)
            },
        )?;
        let started = match self {
            Self::Systemd => [
                &["daemon-reload"][..],
                &["enable", UNIT],
                &["restart", UNIT],
            ]
            .into_iter()
            .try_for_each(|step| systemctl(step).map(drop)),
            Self::Launchd => {
                let _ = self.stop();
                let start = || {
                    ask(
                        "launchctl",
                        &["bootstrap", &domain(), &file.to_string_lossy()],
                    )
                    .map(drop)
                };
                if Deadline::after(TO_STOP).until_true(|| start().is_ok()) {
                    Ok(())
                } else {
                    start()
                }
            }
        };
        started.context(format_args!(
            "{} is written, but did not start",
            tilde(&file)
        ))?;
        let advice = withheld.first().map(|(name, _)| {
            format!("\n{name} holds a password, so the service was not given it. Set telegram.proxy to the same value.")
        });
        Ok(format!(
            "The service is running, from {}.{}",
            tilde(&file),
            advice.unwrap_or_default()
        ))
    }

    fn stop(self) -> Result<String> {
        match self {
            Self::Systemd => systemctl(&["disable", "--now", UNIT]),
            Self::Launchd => ask("launchctl", &["bootout", &format!("{}/{LABEL}", domain())]),
        }
    }

    /// `None` if it was not installed.
    pub fn uninstall(self, installer: &Installer) -> Result<Option<String>> {
        installer.machine.may(&Right::Configure)?;
        let file = self.file();
        if !file.exists() {
            return Ok(None);
        }
        let _ = self.stop();
        fs::remove_file(&file).context(format_args!("cannot remove {}", file.display()))?;
        if self == Self::Systemd {
            let _ = systemctl(&["daemon-reload"]);
        }
        Ok(Some(format!(
            "The service is removed from {}.",
            tilde(&file)
        )))
    }
}

/// `KillMode=process` spares a tmux server that `ac-poll` started, and the agents in it.
fn unit(command: &[String], environment: &[(&str, String)]) -> String {
    let quoted = |word: &str| {
        format!(
            "\"{}\"",
            word.replace('\\', "\\\\")
                .replace('"', "\\\"")
                .replace('%', "%%")
        )
    };
    let argument = |(index, word): (usize, &String)| {
        if index == 0 {
            quoted(word)
        } else {
            quoted(word).replace('$', "$$")
        }
    };
    let command = command
        .iter()
        .enumerate()
        .map(argument)
        .collect::<Vec<_>>()
        .join(" ");
    let environment: String = environment
        .iter()
        .map(|(name, value)| format!("Environment={}\n", quoted(&format!("{name}={value}"))))
        .collect();
    format!(
        "[Unit]\nDescription=ac-tools: a remote for terminals and coding agents\nStartLimitIntervalSec=0\n\n\
         [Service]\nType=exec\nExecStart={command}\n{environment}Restart=on-failure\nRestartSec=5\nKillMode=process\n\n\
         [Install]\nWantedBy=default.target\n"
    )
}

/// `AbandonProcessGroup` does the same for launchd. There is no log file, since nothing would rotate it.
fn plist(command: &[String], environment: &[(&str, String)]) -> String {
    let string = |text: &str| {
        format!(
            "<string>{}</string>",
            text.replace('&', "&amp;")
                .replace('<', "&lt;")
                .replace('>', "&gt;")
        )
    };
    let command: String = command.iter().map(|word| string(word)).collect();
    let environment: String = environment
        .iter()
        .map(|(name, value)| format!("\n    <key>{name}</key>{}", string(value)))
        .collect();
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
  <key>Label</key><string>{LABEL}</string>
  <key>ProgramArguments</key><array>{command}</array>
  <key>EnvironmentVariables</key><dict>{environment}
  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>AbandonProcessGroup</key><true/>
  <key>ProcessType</key><string>Interactive</string>
</dict>
</plist>
"#
    )
}

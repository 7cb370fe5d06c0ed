//! tmux, through its command line. Only checked ids ever stand in a script; text travels in a buffer.

mod client;
mod recording;

use std::collections::HashMap;
use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use client::{Client, EPOCH, PATIENCE, checked_id};

use super::backend::{
    Backend, Brackets, Depth, Listed, Opening, Placement, Recording, View, Viewer,
};
use super::child;
use crate::model::{Context, Failure, Key, Pane, Result, Server, Time, random_hex};

const FIELDS: [&str; 10] = [
    EPOCH,
    "#{pane_id}",
    "#{pane_tty}",
    "#{pane_pid}",
    "#{pane_dead}",
    "#{pane_current_path}",
    "#{pane_title}",
    "#{?automatic-rename,,#{window_name}}",
    "#{&&:#{pane_active},#{window_active}}",
    "#{alternate_on}",
];

pub fn socket_folder() -> PathBuf {
    let root = crate::config::variable("TMUX_TMPDIR").unwrap_or_else(|| "/tmp".into());
    root.join(format!("tmux-{}", nix::unistd::getuid()))
}

pub fn sockets() -> Vec<PathBuf> {
    let named = fs::read_dir(socket_folder())
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    named.chain(enclosing_socket()).collect()
}

pub struct Tmux {
    client: Client,
}

impl Tmux {
    pub fn new(socket: &Path) -> Self {
        Self {
            client: Client {
                socket: socket.to_owned(),
            },
        }
    }

    fn parse(&self, record: &str, separator: &str) -> Option<Listed> {
        let fields: Vec<&str> = record.split(separator).collect();
        let [
            epoch,
            id,
            tty,
            pid,
            "0",
            cwd,
            title,
            window,
            current,
            alternate,
            ..,
        ] = fields[..]
        else {
            return None;
        };
        Some(Listed {
            pane: Pane {
                server: Server::Tmux(self.client.socket.clone()),
                epoch: epoch.into(),
                id: id.into(),
                tty: tty.into(),
                root: pid.parse().ok(),
            },
            cwd: unescaped(cwd),
            title: title.trim().into(),
            window: (!window.is_empty()).then(|| window.into()),
            current: current == "1",
            alternate_screen: alternate == "1",
        })
    }

    /// A server that we start must outlive us, and systemd ends all that is left in a service's group.
    fn first_server(&self, arguments: &[&str]) -> Command {
        let tmux = self.client.command(arguments);
        let has_scopes = || {
            child::run(&mut scope(Command::new("true")), b"", PATIENCE)
                .is_ok_and(|output| output.success)
        };
        if std::env::var_os("INVOCATION_ID").is_some() && has_scopes() {
            scope(tmux)
        } else {
            tmux
        }
    }
}

/// tmux 3.4 prints `$` as `\$`.
fn unescaped(path: &str) -> PathBuf {
    if path.contains("\\$") && !Path::new(path).exists() {
        path.replace("\\$", "$").into()
    } else {
        path.into()
    }
}

fn scope(inner: Command) -> Command {
    let mut outer = Command::new("systemd-run");
    outer
        .args(["--user", "--scope", "--quiet"])
        .arg(inner.get_program())
        .args(inner.get_args());
    outer
}

/// Names and paths can hold any character, so fields are parted by a word that they cannot guess.
struct Framing {
    record: String,
    field: String,
}

impl Framing {
    fn new() -> Result<Self> {
        Ok(Self {
            record: random_hex(6)?,
            field: random_hex(6)?,
        })
    }

    fn format(&self) -> String {
        format!("{}{}{}", self.record, FIELDS.join(&self.field), self.field)
    }
}

/// tmux expands `#` in some arguments, where `#(…)` runs a command, and ends a command at a final `;`.
fn literal(text: &str) -> String {
    let text = text.replace('#', "##");
    text.strip_suffix(';')
        .map_or_else(|| text.clone(), |rest| format!("{rest}\\;"))
}

fn key_arguments(key: Key) -> String {
    let raw = |text: String| {
        text.bytes()
            .fold("-H".into(), |all, byte| format!("{all} {byte:x}"))
    };
    match key {
        Key::Char(c) => raw(c.into()),
        Key::Modified(held, code) => raw(held.report(code)),
        Key::Ctrl(letter) => format!("C-{letter}"),
        Key::ShiftTab => "BTab".into(),
        Key::Backspace => "BSpace".into(),
        named => format!("{named:?}"),
    }
}

impl Backend for Tmux {
    fn list(&self) -> Result<Vec<Listed>> {
        let framing = Framing::new()?;
        // The mark tells a server with no panes from an answer that was lost.
        let arguments = [
            "display-message",
            "-p",
            &framing.record,
            ";",
            "list-panes",
            "-a",
            "-F",
            &framing.format(),
        ];
        let listing = self.client.query(&arguments, "")?;
        if listing.is_empty() && self.client.is_running() {
            return Failure::Failed.err("tmux gave an empty answer");
        }
        let mut panes: Vec<Listed> = listing
            .split(&framing.record)
            .filter_map(|r| self.parse(r, &framing.field))
            .collect();
        // Grouped sessions repeat their panes.
        panes.sort_by_key(|listed| {
            (
                listed.pane.id.len(),
                listed.pane.id.clone(),
                !listed.current,
            )
        });
        panes.dedup_by(|later, earlier| later.pane == earlier.pane);
        Ok(panes)
    }

    fn capture(&self, panes: &[&Pane], depth: Depth) -> Result<Vec<Option<View>>> {
        let framing = Framing::new()?;
        let format = framing.format();
        let range = if let Depth::Lines(history) = depth {
            format!("-J -S -{}", history.min(1 << 30))
        } else {
            String::new()
        };
        let mut script = String::new();
        for pane in panes {
            let id = checked_id(pane)?;
            script += &format!(
                "display-message -p -t {id} '{format}'\ncapture-pane -p -e {range} -t {id}\n"
            );
        }
        // Unlike a chain of arguments, a script goes on after a pane that has vanished, and has no size limit.
        let printed = self.client.query(&["source-file", "-"], &script)?;
        let view = |record: &str| {
            let capture = record
                .rsplit_once(&framing.field)?
                .1
                .strip_prefix('\n')?
                .to_owned();
            let listed = self.parse(record, &framing.field)?;
            Some((listed.pane.id.clone(), View { listed, capture }))
        };
        let views: HashMap<String, View> =
            printed.split(&framing.record).filter_map(view).collect();
        Ok(panes
            .iter()
            .map(|pane| {
                views
                    .get(&pane.id)
                    .filter(|view| view.listed.pane.epoch == pane.epoch)
                    .cloned()
            })
            .collect())
    }

    fn viewers(&self) -> Result<Vec<Viewer>> {
        let listing = self.client.query(
            &[
                "list-clients",
                "-F",
                "#{pane_id} #{client_activity} #{client_tty}",
            ],
            "",
        )?;
        let viewer = |line: &str| {
            let mut fields = line.splitn(3, ' ');
            let (pane, typed) = (
                fields.next()?.to_owned(),
                fields.next()?.parse().ok().map(Time::from_seconds),
            );
            Some(Viewer {
                pane,
                typed,
                tty: fields.next()?.into(),
            })
        };
        Ok(listing.lines().filter_map(viewer).collect())
    }

    fn paste(&self, pane: &Pane, text: &str, brackets: Brackets) -> Result<()> {
        if text.is_empty() {
            return Ok(());
        }
        let (id, buffer) = (&pane.id, format!("ac-{}", random_hex(6)?));
        let marked = if brackets == Brackets::Never {
            ""
        } else {
            "-p"
        };
        // In copy mode a paste would lose its brackets.
        let paste = format!("copy-mode -q -t {id} ; paste-buffer -d {marked} -b {buffer} -t {id}");
        let discard = format!(" ; delete-buffer -b {buffer}");
        self.client
            .act(
                pane,
                &["load-buffer", "-b", &buffer, "-", ";"],
                &paste,
                &discard,
                text,
            )
            .map(drop)
    }

    fn press(&self, pane: &Pane, keys: &[Key]) -> Result<()> {
        let id = &pane.id;
        let each: Vec<String> = keys
            .iter()
            .map(|key| format!("send-keys -t {id} {}", key_arguments(*key)))
            .collect();
        let (send, option) = (each.join(" ; "), format!("-t {id} synchronize-panes"));
        // Keys for a synchronised pane would reach its whole window.
        let alone = format!(
            "set-option -p {option} off ; {send} ; set-option -pu {option} ; \
             if-shell -F -t {id} '#{{pane_synchronized}}' {{}} {{ set-option -p {option} on }}"
        );
        let commands = format!(
            "copy-mode -q -t {id} ; if-shell -F -t {id} '#{{pane_synchronized}}' {{ {alone} }} {{ {send} }}"
        );
        self.client.simply(pane, &commands).map(drop)
    }

    fn open(&self, opening: Opening) -> Result<Pane> {
        let framing = Framing::new()?;
        let (format, directory) = (
            framing.format(),
            literal(&opening.directory.to_string_lossy()),
        );
        let common = ["-d", "-P", "-F", &format, "-c", &directory];
        let mut command = match opening.placement {
            Placement::Split { beside, vertical } => {
                let direction = if vertical { "-v" } else { "-h" };
                self.client.command(
                    &[
                        &["split-window", direction, "-t", checked_id(beside)?][..],
                        &common,
                    ]
                    .concat(),
                )
            }
            Placement::Tab if !self.client.query(&["list-sessions"], "")?.is_empty() => self
                .client
                .command(&[&["new-window"][..], &common].concat()),
            Placement::Tab => {
                let folder = self.client.socket.parent().unwrap_or(Path::new("/"));
                DirBuilder::new()
                    .recursive(true)
                    .mode(0o700)
                    .create(folder)
                    .context("cannot make tmux's folder")?;
                // Nobody is attached to it yet, and the user's settings may end such a session.
                let stay = [
                    ";",
                    "set-option",
                    "destroy-unattached",
                    "off",
                    ";",
                    "set-option",
                    "-s",
                    "exit-unattached",
                    "off",
                ];
                self.first_server(
                    &[
                        &["new-session", "-x", "120", "-y", "40"][..],
                        &common,
                        &stay,
                    ]
                    .concat(),
                )
            }
        };
        for name in opening.unset {
            command.env_remove(name);
        }
        let printed = child::run(&mut command, b"", PATIENCE * 3)?.checked("tmux")?;
        let listed = printed
            .split(&framing.record)
            .find_map(|record| self.parse(record, &framing.field));
        let pane = listed
            .ok_or_else(|| Failure::Failed.because("the new pane closed at once"))?
            .pane;
        Ok(Pane {
            server: Server::Tmux(
                self.client
                    .socket
                    .canonicalize()
                    .context("tmux's socket has gone")?,
            ),
            ..pane
        })
    }

    fn focus(&self, pane: &Pane) -> Result<()> {
        let id = &pane.id;
        let switch = if self.viewers()?.is_empty() {
            String::new()
        } else {
            format!(" ; switch-client -t {id}")
        };
        self.client
            .simply(
                pane,
                &format!("select-window -t {id} ; select-pane -t {id}{switch}"),
            )
            .map(drop)
    }

    fn close(&self, pane: &Pane) -> Result<()> {
        self.client
            .simply(pane, &format!("kill-pane -t {}", pane.id))
            .map(drop)
    }

    fn record(&self, pane: &Pane, scratch: &Path) -> Option<Box<dyn Recording>> {
        Some(Box::new(recording::Pipe::start(
            &self.client,
            pane,
            scratch,
        )?))
    }
}

/// The tmux server that this process runs in.
pub fn enclosing_socket() -> Option<PathBuf> {
    std::env::var("TMUX")
        .ok()?
        .rsplitn(3, ',')
        .nth(2)
        .map(PathBuf::from)
}

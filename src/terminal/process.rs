//! The process table: `/proc` on Linux, `ps` elsewhere.

use std::cell::OnceCell;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use super::child;
use super::program::Program;
use crate::clock::Deadline;
use crate::model::ProcessId;

const HAS_PROC: bool = cfg!(target_os = "linux");
const TO_EXEC: Duration = Duration::from_millis(500);

/// Start times in `/proc` count from boot, so alone they could repeat after a restart.
static BOOT: LazyLock<String> = LazyLock::new(|| {
    small_file("/proc/sys/kernel/random/boot_id")
        .unwrap_or_default()
        .chars()
        .take(8)
        .collect()
});

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Process {
    pub id: ProcessId,
    pub parent: i32,
    pub group: i32,
    /// The device number of its controlling terminal, and the group that has that terminal's keyboard.
    pub terminal: u64,
    pub foreground: i32,
    /// From `ps`. With `/proc` it is read only when asked for.
    command: Option<String>,
}

impl Process {
    pub fn program(&self) -> Program {
        match &self.command {
            Some(line) => Program::new(line.split(' ')),
            None => {
                let mut line = Vec::new();
                // A process has no arguments while it replaces itself with another program.
                Deadline::after(TO_EXEC).until_true(|| {
                    line = fs::read(format!("/proc/{}/cmdline", self.id.pid)).unwrap_or_default();
                    !line.is_empty() || from_proc(self.id.pid).is_none()
                });
                Program::new(String::from_utf8_lossy(&line).split_terminator('\0'))
            }
        }
    }

    pub fn has_keyboard(&self) -> bool {
        self.terminal != 0 && self.group == self.foreground
    }

    pub fn is_on(&self, tty: &Path) -> bool {
        self.terminal != 0 && device(tty) == self.terminal
    }

    /// Its terminal: the pane's own, or the one that a relay there has opened.
    pub fn tty_within(&self, pane: &Path) -> PathBuf {
        if self.is_on(pane) {
            return pane.to_owned();
        }
        let others = pane.parent().and_then(|folder| fs::read_dir(folder).ok());
        let mut paths = others
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        paths
            .find(|path| self.is_on(path))
            .unwrap_or_else(|| pane.to_owned())
    }

    /// An editor's child shares the editor's terminal, but writes to a pipe.
    pub fn draws_on(&self, tty: &Path) -> bool {
        self.is_on(tty)
            && fs::read_link(format!("/proc/{}/fd/1", self.id.pid))
                .ok()
                .is_none_or(|output| output == tty)
    }

    /// The environment that it started with, where the system shows it.
    pub fn environment(&self) -> Vec<(String, String)> {
        let all = fs::read(format!("/proc/{}/environ", self.id.pid)).unwrap_or_default();
        let all = String::from_utf8_lossy(&all);
        let pairs = all.split('\0').filter_map(|pair| pair.split_once('='));
        pairs
            .map(|(name, value)| (name.to_owned(), value.to_owned()))
            .collect()
    }

    pub fn variable(&self, name: &str) -> Option<String> {
        self.environment()
            .into_iter()
            .find(|(own, _)| own == name)
            .map(|(_, value)| value)
    }

    pub fn cwd(&self) -> Option<PathBuf> {
        fs::read_link(format!("/proc/{}/cwd", self.id.pid)).ok()
    }
}

/// A view of the table for one moment, which reads no more than it is asked for.
#[derive(Default)]
pub struct Processes {
    all: OnceCell<Vec<Process>>,
}

impl Processes {
    pub fn get(&self, pid: i32) -> Option<Process> {
        if HAS_PROC {
            from_proc(pid)
        } else {
            self.all()
                .iter()
                .find(|process| process.id.pid == pid)
                .cloned()
        }
    }

    /// The very process, if it still runs.
    pub fn find(&self, id: &ProcessId) -> Option<Process> {
        self.get(id.pid).filter(|process| process.id == *id)
    }

    /// A table that could not be read proves nothing.
    pub fn has_ended(&self, id: &ProcessId) -> bool {
        self.find(id).is_none() && (HAS_PROC || !self.all().is_empty())
    }

    pub fn this(&self) -> Option<Process> {
        self.get(std::process::id().cast_signed())
    }

    pub fn all(&self) -> &[Process] {
        self.all.get_or_init(|| {
            if HAS_PROC {
                pids().into_iter().filter_map(from_proc).collect()
            } else {
                from_ps()
            }
        })
    }

    /// `pid` and its ancestors, nearest first.
    pub fn lineage(&self, pid: i32) -> impl Iterator<Item = Process> {
        let mut next = pid;
        std::iter::from_fn(move || self.get(next).inspect(|process| next = process.parent)).take(64)
    }

    /// The first process of a terminal: the one whose parent is not on it.
    pub fn first_on(&self, tty: &Path) -> Option<Process> {
        let device = device(tty);
        let on_it: Vec<&Process> = self
            .all()
            .iter()
            .filter(|process| device != 0 && process.terminal == device)
            .collect();
        let is_first =
            |process: &&&Process| on_it.iter().all(|other| other.id.pid != process.parent);
        on_it
            .iter()
            .filter(is_first)
            .min_by_key(|process| process.id.pid)
            .map(|process| (*process).clone())
    }

    /// The members of a process group, each before its children.
    pub fn group(&self, group: i32) -> Vec<Process> {
        let mut members: Vec<Process> = self
            .all()
            .iter()
            .filter(|process| process.group == group)
            .cloned()
            .collect();
        members.sort_by_cached_key(|member| {
            self.lineage(member.parent)
                .take_while(|above| above.group == group)
                .count()
        });
        members
    }

    /// The process that has a loopback connection open between two ports, where the system shows it.
    pub fn connected_from(&self, from: u16, to: u16) -> Option<i32> {
        let ends = format!(":{from:04X} 0100007F:{to:04X} 01 ");
        let table = std::io::BufReader::new(File::open("/proc/net/tcp").ok()?);
        let line = std::io::BufRead::lines(table)
            .map_while(Result::ok)
            .find(|line| line.contains(&ends))?;
        let socket = PathBuf::from(format!("socket:[{}]", line.split_whitespace().nth(9)?));
        let holds = |pid: &i32| {
            let mut open = fs::read_dir(format!("/proc/{pid}/fd"))
                .into_iter()
                .flatten()
                .flatten();
            open.any(|descriptor| {
                fs::read_link(descriptor.path()).is_ok_and(|target| target == socket)
            })
        };
        // The caller is usually among the newest.
        pids().into_iter().rev().find(holds)
    }

    /// The process that leads the job with the keyboard of `process`'s terminal, behind any relay.
    pub fn in_front_of(&self, process: &Process) -> Option<Process> {
        let leader = |process: &Process| {
            self.get(process.foreground)
                .or_else(|| self.group(process.foreground).into_iter().next())
        };
        let relayed = |front: &Process| leader(&self.relayed_by(front)?);
        std::iter::successors(leader(process), relayed)
            .take(8)
            .last()
    }

    /// The first process on the second terminal that a relay has opened.
    fn relayed_by(&self, relay: &Process) -> Option<Process> {
        if !relay.program().is_relay() {
            return None;
        }
        let is_inner = |process: &&Process| {
            ![0, relay.terminal].contains(&process.terminal)
                && self
                    .get(process.parent)
                    .is_some_and(|parent| parent.group == relay.group)
        };
        self.all().iter().find(is_inner).cloned()
    }
}

fn device(tty: &Path) -> u64 {
    fs::metadata(tty).map_or(0, |file| file.rdev())
}

/// One read, where `fs::read` would make three calls: hooks count them.
fn small_file(path: impl AsRef<Path>) -> Option<String> {
    let mut buffer = [0; 1024];
    let count = File::open(path).ok()?.read(&mut buffer).ok()?;
    Some(String::from_utf8_lossy(&buffer[..count]).into_owned())
}

fn pids() -> Vec<i32> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
        .collect()
}

fn from_proc(pid: i32) -> Option<Process> {
    let stat = small_file(format!("/proc/{pid}/stat"))?;
    // The name before the fields can hold spaces and brackets.
    let fields: Vec<&str> = stat.rsplit_once(") ")?.1.split(' ').take(20).collect();
    let [state, parent, group, _, terminal, foreground, .., started] = fields[..] else {
        return None;
    };
    (!matches!(state, "Z" | "X")).then_some(Process {
        id: ProcessId {
            pid,
            started: format!("{}+{started}", *BOOT),
        },
        parent: parent.parse().ok()?,
        group: group.parse().ok()?,
        terminal: terminal.parse::<i32>().ok()?.cast_unsigned().into(),
        foreground: foreground.parse().ok()?,
        command: None,
    })
}

fn from_ps() -> Vec<Process> {
    let mut ps = Command::new("/bin/ps");
    ps.args([
        "axww",
        "-o",
        "pid=,ppid=,pgid=,tpgid=,state=,tty=,lstart=,args=",
    ])
    .env("LC_ALL", "C")
    .env("TZ", "UTC");
    let listing = child::run(&mut ps, b"", Duration::from_secs(5))
        .map(|output| output.stdout)
        .unwrap_or_default();
    let parse = |line: &str| {
        let fields: Vec<&str> = line.split_whitespace().collect();
        let [pid, parent, group, foreground, state, tty, ref rest @ ..] = fields[..] else {
            return None;
        };
        let (started, command) = rest.split_at_checked(5)?;
        (!state.starts_with('Z')).then_some(Process {
            id: ProcessId {
                pid: pid.parse().ok()?,
                started: started.join("-"),
            },
            parent: parent.parse().ok()?,
            group: group.parse().ok()?,
            terminal: device(&PathBuf::from("/dev").join(tty)),
            foreground: foreground.parse().ok()?,
            command: Some(command.join(" ")),
        })
    };
    listing.lines().filter_map(parse).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ps_and_the_native_table_agree() {
        let native = Processes::default().this().unwrap();
        let listed = from_ps()
            .into_iter()
            .find(|process| process.id.pid == native.id.pid)
            .unwrap();
        assert_eq!(
            (listed.parent, listed.group, listed.terminal),
            (native.parent, native.group, native.terminal)
        );
        assert_eq!(listed.program().name(), native.program().name());
    }
}

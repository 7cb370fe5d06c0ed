//! A machine in a temporary directory: its own home, tmux server, bus and Telegram.
#![allow(
    dead_code,
    unused_imports,
    reason = "the tests and the benchmark each use a part of it"
)]

mod agents;
mod http;
mod phone;
pub mod scenes;

use std::cell::RefCell;
use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

pub use http::{request, serve};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
pub use phone::{Fault, GROUP, Network, OWNER, Phone, Sent, TOKEN};
use serde_json::Value;

pub const STATE: &str = ".local/state/ac-tools";

#[track_caller]
pub fn until<T>(what: &str, probe: impl FnMut() -> Option<T>) -> T {
    within(40, what, probe)
}

#[track_caller]
pub fn within<T>(seconds: u64, what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(
            started.elapsed().as_secs() < seconds,
            "gave up waiting for {what}"
        );
        std::thread::sleep(
            (started.elapsed() / 10).clamp(Duration::from_millis(2), Duration::from_millis(100)),
        );
    }
}

pub fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("fixtures")
        .join(path)
}

/// A folder that `tests/tools` has filled, and that `tests/run` names.
pub fn tool(folder: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("AC_TEST_TOOLS").expect("run this with tests/run")).join(folder)
}

pub fn payload(name: &str) -> Value {
    payload_of("claude", name)
}

pub fn payload_of(agent: &str, name: &str) -> Value {
    serde_json::from_slice(&fs::read(fixture(&format!("{agent}/payloads/{name}.json"))).unwrap())
        .unwrap()
}

/// A child that ends with its test.
pub struct Running(pub Option<Child>);

#[derive(Debug)]
pub struct Done {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Running {
    pub fn pid(&self) -> u32 {
        self.0.as_ref().unwrap().id()
    }

    pub fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.pid().cast_signed()), signal).unwrap();
    }

    /// A figure from `/proc/PID/status`, such as `Threads` or, in KiB, `VmRSS`.
    pub fn status(&self, name: &str) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.pid())).unwrap();
        let line = status.lines().find(|line| line.starts_with(name)).unwrap();
        line.split_whitespace().nth(1).unwrap().parse().unwrap()
    }

    pub fn is_running(&mut self) -> bool {
        self.0.as_mut().unwrap().try_wait().unwrap().is_none()
    }

    /// For a child with little to print.
    #[track_caller]
    pub fn finish(mut self) -> Done {
        until("a process to end", || (!self.is_running()).then_some(()));
        self.output()
    }

    pub fn output(mut self) -> Done {
        let output = self.0.take().unwrap().wait_with_output().unwrap();
        let text = |bytes: &[u8]| {
            String::from_utf8_lossy(bytes)
                .trim_end_matches('\n')
                .to_owned()
        };
        Done {
            code: output.status.code().unwrap_or(-1),
            out: text(&output.stdout),
            err: text(&output.stderr),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(mut child) = self.0.take() {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}

impl Done {
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{self:?}");
        self.out
    }

    #[track_caller]
    pub fn lines(self) -> Vec<Value> {
        self.ok()
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }
}

pub fn start(command: &mut Command, input: &[u8]) -> Running {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let _ = child.stdin.take().unwrap().write_all(input);
    Running(Some(child))
}

pub struct Rig {
    pub home: PathBuf,
    pub phone: Phone,
    pub environment: RefCell<Vec<(String, String)>>,
    _directory: tempfile::TempDir,
}

impl Rig {
    pub fn new() -> Self {
        let directory = tempfile::Builder::new()
            .prefix("ac")
            .tempdir_in("/var/tmp")
            .unwrap();
        let home = directory.path().canonicalize().unwrap();
        let binaries = Path::new(env!("CARGO_BIN_EXE_ac-hook")).parent().unwrap();
        let at = |path: &str| home.join(path).display().to_string();
        let environment = [
            ("HOME", home.display().to_string()),
            (
                "PATH",
                format!(
                    "{}:{}:{}",
                    at("bin"),
                    binaries.display(),
                    std::env::var("PATH").unwrap()
                ),
            ),
            ("TMUX_TMPDIR", home.display().to_string()),
            ("XDG_RUNTIME_DIR", at("run")),
            (
                "DBUS_SESSION_BUS_ADDRESS",
                format!("unix:path={}", at("run/bus")),
            ),
            ("LANG", "C.UTF-8".into()),
            ("TZ", "UTC".into()),
            ("SHELL", "/bin/bash".into()),
        ];
        let environment = RefCell::new(
            environment
                .map(|(name, value)| (name.to_owned(), value))
                .to_vec(),
        );
        let rig = Self {
            home,
            phone: Phone::start(),
            environment,
            _directory: directory,
        };
        rig.write(".tmux.conf", "set -g default-command 'exec bash'\n");
        rig.write(".bashrc", "PS1='\\W$ '\n");
        rig.write(".zshrc", "");
        rig.write("project/.keep", "");
        rig.script("systemd-inhibit", "echo $$ > ~/awake; cat; rm ~/awake");
        rig.script("systemctl", "echo \"$@\" >> ~/systemctl.log");
        rig.configure("");
        rig
    }

    pub fn set(&self, name: &str, value: impl ToString) {
        self.environment
            .borrow_mut()
            .push((name.into(), value.to_string()));
    }

    pub fn write(&self, path: &str, text: impl AsRef<[u8]>) {
        let path = self.home.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.home.join(path)).unwrap_or_default()
    }

    pub fn has(&self, path: &str) -> bool {
        self.home.join(path).exists()
    }

    /// Whether any file in the home has this text.
    pub fn holds(&self, text: &str) -> bool {
        self.run(&["grep", "-rqF", text, &self.home.to_string_lossy()])
            .code
            == 0
    }

    /// How many records a table of the state directory has.
    pub fn stored(&self, table: &str) -> usize {
        let files = fs::read_dir(self.home.join(STATE).join(table))
            .into_iter()
            .flatten()
            .flatten();
        files
            .filter(|file| {
                file.path()
                    .extension()
                    .is_some_and(|ending| ending == "json")
            })
            .count()
    }

    /// Puts shell code in tmux's place. It has the real one as `$tmux`.
    pub fn wrap_tmux(&self, body: &str) {
        let real = self.run(&["sh", "-c", "command -v tmux"]).ok();
        self.script("tmux", &format!("tmux={real}\n{body}"));
    }

    pub fn script(&self, name: &str, body: &str) {
        self.write(&format!("bin/{name}"), format!("#!/bin/bash\n{body}\n"));
        fs::set_permissions(
            self.home.join("bin").join(name),
            fs::Permissions::from_mode(0o755),
        )
        .unwrap();
    }

    /// Commits all that is in the project.
    pub fn commit(&self) {
        self.run(&["sh", "-c", "git init -q && git add -A && git -c user.name=a -c user.email=a@example.com commit -qm all"]).ok();
    }

    /// All that has been sent to Telegram, files included.
    pub fn sent(&self) -> String {
        self.phone
            .world()
            .calls
            .iter()
            .map(|(_, fields)| fields.to_string())
            .collect()
    }

    /// `more` starts inside the `telegram` table.
    pub fn configure(&self, more: &str) {
        let chats = if more.contains("allowed_chat_ids") {
            String::new()
        } else {
            format!("allowed_chat_ids = [{OWNER}]\n")
        };
        self.write(
            ".config/ac-tools/config.toml",
            format!(
                "[telegram]\n{chats}api_url = \"{}\"\n{more}",
                self.phone.url
            ),
        );
    }

    pub fn command(&self, words: &[&str]) -> Command {
        let mut command = Command::new(words[0]);
        command
            .args(&words[1..])
            .env_clear()
            .envs(self.environment.borrow().clone())
            .current_dir(self.home.join("project"));
        command
    }

    pub fn spawn(&self, words: &[&str]) -> Running {
        start(&mut self.command(words), b"")
    }

    pub fn run(&self, words: &[&str]) -> Done {
        self.spawn(words).output()
    }

    pub fn pipe(&self, words: &[&str], input: &str) -> Done {
        start(&mut self.command(words), input.as_bytes()).output()
    }

    /// Returns once it is in touch with the phone.
    pub fn poll(&self) -> Running {
        let running = start(self.command(&["ac-poll"]).env("AC_BOT_TOKEN", TOKEN), b"");
        self.await_online();
        running
    }

    pub fn await_online(&self) {
        until("ac-poll", || {
            (self.run(&["ac-ctl", "status", "--json"]).lines()[0]["in_touch"] == true).then_some(())
        });
    }

    pub fn away(&self) {
        self.run(&["ac-ctl", "away", "on"]).ok();
    }

    /// A process that stands for a Claude Code with no pane.
    pub fn agent(&self) -> Running {
        self.spawn(&["sleep", "3600"])
    }

    pub fn hook(&self, agent: &Running, payload: &Value) -> Running {
        start(
            self.command(&["ac-hook"])
                .env("CLAUDE_PID", agent.pid().to_string()),
            payload.to_string().as_bytes(),
        )
    }

    pub fn sessions(&self) -> Vec<Value> {
        self.run(&["ac-ls", "--json"]).lines()
    }

    pub fn requests(&self) -> Vec<Value> {
        self.run(&["ac-answer", "--json"]).lines()
    }

    /// The id of the one request that waits.
    #[track_caller]
    pub fn request(&self) -> String {
        until("a request", || self.requests().pop())["id"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    pub fn tmux(&self, words: &[&str]) -> String {
        self.run(&[&["tmux", "-u"], words].concat()).ok()
    }

    /// Runs a line in a new pane, and returns the pane's id.
    pub fn pane(&self, line: &str) -> String {
        self.tmux(&[
            "new-session",
            "-d",
            "-x",
            "100",
            "-y",
            "40",
            "-P",
            "-F",
            "#{pane_id}",
            line,
        ])
    }

    pub fn shell(&self, shell: &str) -> String {
        let pane = self.pane(&format!("exec {shell}"));
        self.await_state(&pane, "prompt");
        until("a prompt", || {
            self.screen(&pane)
                .ends_with(['$', '#', '%', '>'])
                .then_some(())
        });
        pane
    }

    pub fn screen(&self, pane: &str) -> String {
        self.tmux(&["capture-pane", "-p", "-t", pane])
            .trim_end()
            .to_owned()
    }

    #[track_caller]
    pub fn await_screen(&self, pane: &str, text: &str) {
        until(text, || self.screen(pane).contains(text).then_some(()));
    }

    #[track_caller]
    pub fn await_state(&self, pane: &str, state: &str) -> Value {
        until(state, || {
            self.sessions().into_iter().find(|session| {
                session["pane"] == pane && state.split('|').any(|state| session["state"] == state)
            })
        })
    }

    /// Attaches a terminal to the pane's window, and returns the pane in which a person would type for it.
    pub fn attach(&self, pane: &str) -> String {
        let desk = self.pane(&format!("TMUX= exec tmux attach -t {pane}"));
        until("the client", || {
            (!self.tmux(&["list-clients"]).is_empty()).then_some(())
        });
        desk
    }

    #[track_caller]
    pub fn await_file(&self, path: &str) {
        until(path, || self.has(path).then_some(()));
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let panes = self
                .run(&["tmux", "list-panes", "-a", "-F", "#{pane_id}"])
                .out;
            panes.lines().for_each(|pane| {
                eprintln!(
                    "--- {pane}\n{}",
                    self.run(&["tmux", "capture-pane", "-p", "-t", pane]).out
                )
            });
            eprintln!(
                "--- log\n{}\n--- chat",
                self.run(&["ac-ctl", "log", "-n", "15"]).out
            );
            self.phone
                .messages()
                .iter()
                .rev()
                .take(6)
                .rev()
                .for_each(|sent| eprintln!("{:.500} {:?}", sent.text, sent.labels()));
        }
        self.run(&["tmux", "kill-server"]);
        self.run(&[
            "tmux",
            "-S",
            &self.home.join("iterm.sock").to_string_lossy(),
            "kill-server",
        ]);
        assert!(
            std::thread::panicking() || self.phone.violations().is_empty(),
            "{:?}",
            self.phone.violations()
        );
    }
}

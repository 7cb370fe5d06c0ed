//! Child processes, each with a deadline.

use std::io::{self, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::time::{Duration, Instant};

use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use crate::model::{Context, Failure, Result, text};

const MOST_OUTPUT: usize = 64 << 20;

#[derive(Debug)]
pub struct Output {
    pub success: bool,
    /// It was ended because it printed too much.
    pub is_cut: bool,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// The standard output of a program that succeeded.
    pub fn checked(self, program: &str) -> Result<String> {
        let said = if self.is_cut {
            "it printed too much"
        } else if self.stderr.trim().is_empty() {
            "it gave no reason"
        } else {
            &self.stderr
        };
        if self.success {
            Ok(self.stdout)
        } else {
            Failure::Failed.err(format!("{program} failed: {}", text::brief(said, 300)))
        }
    }
}

/// A command line from the settings.
pub fn shell(line: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", line, "sh"]);
    command
}

/// At the deadline it is ended, with all that it has started.
pub fn run(command: &mut Command, input: &[u8], patience: Duration) -> Result<Output> {
    run_at_terminal(command.process_group(0), input, patience)
}

/// For a program that may ask something at our terminal, which it cannot from a group of its own.
pub fn run_at_terminal(command: &mut Command, input: &[u8], patience: Duration) -> Result<Output> {
    run_bounded(command, input, patience, MOST_OUTPUT)
}

/// As `run`, for a program that may print more than can be kept.
pub fn run_within(command: &mut Command, patience: Duration, bytes: usize) -> Result<Output> {
    run_bounded(command.process_group(0), b"", patience, bytes)
}

fn run_bounded(
    command: &mut Command,
    input: &[u8],
    patience: Duration,
    most: usize,
) -> Result<Output> {
    let program = command.get_program().to_string_lossy().into_owned();
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command
        .spawn()
        .context(format_args!("cannot run {program}"))?;
    let output = converse(&mut child, input, Instant::now() + patience, most);
    if !matches!(output, Ok(Some(Output { is_cut: false, .. }))) {
        let _ = killpg(Pid::from_raw(child.id().cast_signed()), Signal::SIGKILL);
        let _ = child.kill();
        let _ = child.wait();
    }
    let late = || {
        Failure::TimedOut.because(format!(
            "{program} did not answer within {} s",
            patience.as_secs()
        ))
    };
    output
        .context(format_args!("cannot talk to {program}"))?
        .ok_or_else(late)
}

/// `None` at the deadline. It ends when the child does, even if something that it started keeps the
/// pipes open.
fn converse(
    child: &mut Child,
    input: &[u8],
    deadline: Instant,
    most: usize,
) -> io::Result<Option<Output>> {
    let mut pipes = Pipes::of(child, input);
    while Instant::now() < deadline {
        if pipes.collected.iter().any(|bytes| bytes.len() > most) {
            return Ok(Some(Output {
                success: false,
                is_cut: true,
                stdout: String::new(),
                stderr: String::new(),
            }));
        }
        if pipes.pump(20)? {
            continue;
        }
        let Some(status) = child.try_wait()? else {
            // It has closed its pipes, and is about to exit.
            std::thread::sleep(Duration::from_micros(100));
            continue;
        };
        // It may have printed and exited since the pipes were last found quiet.
        while Instant::now() < deadline
            && pipes
                .collected
                .iter()
                .all(|bytes| bytes.len() <= most + (1 << 20))
            && pipes.pump(0)?
        {}
        let [stdout, stderr] = pipes
            .collected
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        return Ok(Some(Output {
            success: status.success(),
            is_cut: false,
            stdout,
            stderr,
        }));
    }
    Ok(None)
}

struct Pipes<'a> {
    stdin: Option<ChildStdin>,
    input: &'a [u8],
    /// Standard output and standard error, each until it ends.
    readers: [Option<io::PipeReader>; 2],
    collected: [Vec<u8>; 2],
}

impl<'a> Pipes<'a> {
    fn of(child: &mut Child, input: &'a [u8]) -> Self {
        let readers = [
            child.stdout.take().map(OwnedFd::from),
            child.stderr.take().map(OwnedFd::from),
        ];
        let readers = readers.map(|pipe| pipe.map(io::PipeReader::from));
        Self {
            stdin: child.stdin.take(),
            input,
            readers,
            collected: Default::default(),
        }
    }

    /// Moves what can be moved within `milliseconds`, and says whether there was anything.
    fn pump(&mut self, milliseconds: u8) -> io::Result<bool> {
        self.stdin.take_if(|_| self.input.is_empty());
        let reading = self
            .readers
            .iter()
            .flatten()
            .map(|pipe| PollFd::new(pipe.as_fd(), PollFlags::POLLIN));
        let writing = self
            .stdin
            .iter()
            .map(|pipe| PollFd::new(pipe.as_fd(), PollFlags::POLLOUT));
        let mut waiting: Vec<PollFd> = reading.chain(writing).collect();
        if waiting.is_empty() || poll(&mut waiting, milliseconds) == Ok(0) {
            return Ok(false);
        }
        let ready: Vec<bool> = waiting.iter().map(|fd| fd.any() == Some(true)).collect();
        let mut ready = ready.into_iter();
        let mut buffer = [0; 16 << 10];
        for (slot, bytes) in self.readers.iter_mut().zip(&mut self.collected) {
            let Some(pipe) = slot else { continue };
            if ready.next() != Some(true) {
                continue;
            }
            match pipe.read(&mut buffer)? {
                0 => *slot = None,

                count => bytes.extend_from_slice(&buffer[..count]),
            }
        }
        if let Some(pipe) = &mut self.stdin
            && ready.next() == Some(true)
        {
            // A pipe that polls writable takes this much without blocking. A child may stop reading early.
            let piece = &self.input[..self.input.len().min(nix::libc::PIPE_BUF)];
            let written = pipe.write(piece).unwrap_or(self.input.len());
            self.input = &self.input[written..];
        }
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The first poll gives up after 20 ms, so these children print on either side of that instant.
    #[test]
    fn a_child_that_prints_as_it_exits_is_heard() {
        std::thread::scope(|scope| {
            for lane in 0..8 {
                scope.spawn(move || {
                    for step in 0..40 {
                        let line =
                            format!("sleep 0.0{}; echo late", 16_000 + lane * 12 + step * 100);
                        let output = run(&mut shell(&line), b"", Duration::from_secs(30)).unwrap();
                        assert_eq!(output.stdout, "late\n");
                    }
                });
            }
        });
    }

    #[test]
    fn the_deadline_ends_what_a_child_has_started() {
        let folder = tempfile::tempdir().unwrap();
        let mut command = shell("sleep 600 & echo $! > pid; wait");
        let late = run(
            command.current_dir(folder.path()),
            b"",
            Duration::from_secs(2),
        );
        assert_eq!(late.unwrap_err().kind, Failure::TimedOut);
        let pid = std::fs::read_to_string(folder.path().join("pid"))
            .unwrap()
            .trim()
            .parse()
            .unwrap();
        let has_ended = || crate::terminal::Processes::default().get(pid).is_none();
        assert!(crate::clock::Deadline::after(Duration::from_secs(10)).until_true(has_ended));
    }
}

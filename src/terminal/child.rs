//! Child processes, each with a deadline.

use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use nix::poll::{PollFd, PollFlags, poll};

use crate::model::{Context, Failure, Result, text};

const MOST_OUTPUT: usize = 64 << 20;

#[derive(Debug)]
pub struct Output {
    pub success: bool,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// The standard output of a program that succeeded.
    pub fn checked(self, program: &str) -> Result<String> {
        let said = if self.stderr.trim().is_empty() {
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

pub fn run(command: &mut Command, input: &[u8], patience: Duration) -> Result<Output> {
    let program = command.get_program().to_string_lossy().into_owned();
    let spawned = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn();
    let mut child = spawned.context(format_args!("cannot run {program}"))?;
    let output = converse(&mut child, input, Instant::now() + patience);
    if !matches!(output, Ok(Some(_))) {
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

/// `None` at the deadline. It ends when the child does, even if something that it started keeps the pipes open.
fn converse(child: &mut Child, mut input: &[u8], deadline: Instant) -> io::Result<Option<Output>> {
    let mut stdin = child.stdin.take();
    let pipes = [
        child.stdout.take().map(std::os::fd::OwnedFd::from),
        child.stderr.take().map(Into::into),
    ];
    let mut pipes = pipes.map(|pipe| pipe.map(io::PipeReader::from));
    let (mut collected, mut buffer) = ([Vec::new(), Vec::new()], [0; 16 << 10]);
    while Instant::now() < deadline {
        stdin.take_if(|_| input.is_empty());
        let reading = pipes
            .iter()
            .flatten()
            .map(|pipe| PollFd::new(pipe.as_fd(), PollFlags::POLLIN));
        let mut waiting: Vec<_> = reading
            .chain(
                stdin
                    .iter()
                    .map(|s| PollFd::new(s.as_fd(), PollFlags::POLLOUT)),
            )
            .collect();
        if waiting.is_empty() || poll(&mut waiting, 20u8) == Ok(0) {
            if let Some(status) = child.try_wait()? {
                let [stdout, stderr] =
                    collected.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
                return Ok(Some(Output {
                    success: status.success(),
                    stdout,
                    stderr,
                }));
            }
            std::thread::sleep(Duration::from_micros(100));
            continue;
        }
        let mut ready = waiting
            .iter()
            .map(|fd| fd.any() == Some(true))
            .collect::<Vec<_>>()
            .into_iter();
        for (slot, bytes) in pipes.iter_mut().zip(&mut collected) {
            if let Some(pipe) = slot.as_mut().filter(|_| ready.next() == Some(true)) {
                match pipe.read(&mut buffer)? {
                    0 => *slot = None,
                    _ if bytes.len() > MOST_OUTPUT => {
                        return Err(io::Error::other("it printed more than 64 MiB"));
                    }
                    count => bytes.extend_from_slice(&buffer[..count]),
                }
            }
        }
        if let Some(pipe) = stdin.as_mut().filter(|_| ready.next() == Some(true)) {
            // A pipe that polls writable takes this much without blocking. A child may stop reading early.
            let written = pipe
                .write(&input[..input.len().min(nix::libc::PIPE_BUF)])
                .unwrap_or(input.len());
            input = &input[written..];
        }
    }
    Ok(None)
}

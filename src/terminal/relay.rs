//! Stands between tmux and whoever follows a command. tmux keeps all that its pipe does not take, so
//! this takes everything at once, and drops the oldest lines if the reader falls behind.

use std::collections::VecDeque;
use std::fs::OpenOptions;
use std::io::{self, ErrorKind, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

/// The number of an escape sequence of our own, which says how many lines were dropped before it.
pub const GAP: &str = "7791";
const MOST_HELD: usize = 4 << 20;

/// Ends with its input, or once nobody has the FIFO open.
pub fn run(fifo: &Path) -> io::Result<()> {
    let mut output = OpenOptions::new()
        .write(true)
        .custom_flags(nix::libc::O_NONBLOCK)
        .open(fifo)?;
    let input = io::stdin();
    let mut held = VecDeque::new();
    let mut gap = None;
    let mut buffer = vec![0; 64 << 10];
    loop {
        let wants_out = if held.is_empty() {
            PollFlags::empty()
        } else {
            PollFlags::POLLOUT
        };
        let mut ends = [
            PollFd::new(input.as_fd(), PollFlags::POLLIN),
            PollFd::new(output.as_fd(), wants_out),
        ];
        poll(&mut ends, PollTimeout::NONE)?;
        let [has_input, has_room] = ends.map(|end| end.any() == Some(true));
        if has_room && held.is_empty() {
            return Ok(());
        }
        if has_input {
            match nix::unistd::read(&input, &mut buffer)? {
                0 => return pass_on(&mut held, &mut gap, &mut output),
                count => held.extend(&buffer[..count]),
            }
        }
        pass_on(&mut held, &mut gap, &mut output)?;
        if held.len() > MOST_HELD {
            let half = MOST_HELD / 2;
            let end = held
                .iter()
                .skip(half)
                .take(half / 2)
                .position(|byte| *byte == b'\n')
                .map_or(half, |at| half + at + 1);
            *gap.get_or_insert(0) += held.drain(..end).filter(|byte| *byte == b'\n').count();
        }
    }
}

fn pass_on(
    held: &mut VecDeque<u8>,
    gap: &mut Option<usize>,
    output: &mut impl Write,
) -> io::Result<()> {
    let mut write = |bytes: &[u8]| match output.write(bytes) {
        Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(0),
        written => written,
    };
    // A write this short goes whole or not at all.
    if let Some(lines) = *gap
        && write(format!("\x18\x1b]{GAP};{lines}\x07").as_bytes())? == 0
    {
        return Ok(());
    }
    *gap = None;
    let written = write(held.as_slices().0)?;
    held.drain(..written);
    Ok(())
}

//! Sends a file for as long as it keeps moving.

use std::io::{self, Read};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use ureq::http::Response;
use ureq::unversioned::multipart::Form;
use ureq::{Agent, Body, SendBody};

const STALL: Duration = Duration::from_secs(30);
/// What the system has taken from us is not sent yet. It holds up to so much, which may leave this slowly.
const MOST_BUFFERED: u64 = 4 << 20;
const SLOWEST_BYTES_A_SECOND: u64 = 16 << 10;

struct Watched<'a> {
    form: Form<'a>,
    moved: Sender<usize>,
}

impl Read for Watched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.form
            .read(buffer)
            .inspect(|count| _ = self.moved.send(*count))
    }
}

/// The agent is shut down if the upload stalls, so it must be the upload's own.
pub fn send(agent: &Agent, url: &str, form: Form) -> Result<Response<Body>, ureq::Error> {
    let request = agent
        .post(url)
        .content_type(format!("multipart/form-data; boundary={}", form.boundary()))
        .header("content-length", form.content_length().unwrap_or_default());
    let (moved, moves) = mpsc::channel();
    let watched = agent.clone();
    std::thread::spawn(move || {
        let mut taken = 0;
        loop {
            match moves.recv_timeout(
                STALL + Duration::from_secs(MOST_BUFFERED.min(taken) / SLOWEST_BYTES_A_SECOND),
            ) {
                Ok(count) => taken += count as u64,
                Err(RecvTimeoutError::Timeout) => return watched.shutdown(),
                Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    });
    request
        .config()
        .timeout_recv_body(Some(STALL))
        .build()
        .send(SendBody::from_reader(&mut Watched { form, moved }))
}

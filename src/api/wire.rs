//! One HTTP/1.1 request and its response, within limits of size and time.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

pub const LARGEST_BODY: usize = 4 << 20;
const LARGEST_HEAD: usize = 16 << 10;
/// For the whole request, so that a trickle cannot hold a connection.
const PATIENCE: Duration = Duration::from_secs(10);

pub struct Response(pub u16, pub Value);

pub fn failure(status: u16, code: &str, message: &str) -> Response {
    Response(status, json!({"error": {"code": code, "message": message}}))
}

pub struct Request<'a> {
    pub method: String,
    pub target: String,
    headers: Vec<(String, String)>,
    stream: &'a TcpStream,
    started: Instant,
    /// What has been read and not yet used.
    buffer: Vec<u8>,
}

impl<'a> Request<'a> {
    /// The head only: the body is read once the caller is known.
    pub fn read(stream: &'a TcpStream) -> Result<Self, Response> {
        let mut request = Self {
            method: String::new(),
            target: String::new(),
            headers: Vec::new(),
            stream,
            started: Instant::now(),
            buffer: Vec::new(),
        };
        loop {
            request.fill()?;
            let mut headers = [httparse::EMPTY_HEADER; 64];
            let mut head = httparse::Request::new(&mut headers);
            match head
                .parse(&request.buffer)
                .map_err(|error| failure(400, "bad_request", &error.to_string()))?
            {
                httparse::Status::Complete(length) if length <= LARGEST_HEAD => {
                    (request.method, request.target) = (
                        head.method.unwrap_or_default().into(),
                        head.path.unwrap_or_default().into(),
                    );
                    request.headers = head
                        .headers
                        .iter()
                        .map(|header| {
                            (
                                header.name.to_lowercase(),
                                String::from_utf8_lossy(header.value).trim().into(),
                            )
                        })
                        .collect();
                    request.buffer.drain(..length);
                    return Ok(request);
                }
                _ if request.buffer.len() > LARGEST_HEAD => {
                    return Err(failure(431, "too_large", "the headers are over 16 KiB"));
                }
                _ => {}
            }
        }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(known, _)| known == name)
            .map(|(_, value)| value.as_str())
    }

    fn fill(&mut self) -> Result<(), Response> {
        let mut chunk = [0; 16 << 10];
        let read = self
            .stream
            .set_read_timeout(Some(PATIENCE.saturating_sub(self.started.elapsed())))
            .and_then(|()| self.stream.read(&mut chunk));
        let count = read.ok().filter(|count| *count > 0).ok_or_else(|| {
            failure(
                408,
                "incomplete",
                "the request did not arrive whole within 10 s",
            )
        })?;
        self.buffer.extend_from_slice(&chunk[..count]);
        Ok(())
    }

    pub fn body(&mut self) -> Result<Vec<u8>, Response> {
        if self.header("transfer-encoding").is_some() {
            return Err(failure(411, "length_required", "send a Content-Length"));
        }
        let length: usize = self
            .header("content-length")
            .unwrap_or("0")
            .parse()
            .map_err(|_| failure(400, "bad_request", "Content-Length is not a number"))?;
        if length > LARGEST_BODY {
            return Err(failure(413, "too_large", "the body is over 4 MiB"));
        }
        if self.header("expect").is_some() {
            let _ = self.stream.write_all(b"HTTP/1.1 100 Continue\r\n\r\n");
        }
        while self.buffer.len() < length {
            self.fill()?;
        }
        Ok(self.buffer.drain(..length).collect())
    }
}

pub fn respond(mut stream: &TcpStream, Response(status, body): &Response) {
    let body = if body.is_null() {
        String::new()
    } else {
        format!("{body}\n")
    };
    let reason = ureq::http::StatusCode::from_u16(*status)
        .ok()
        .and_then(|status| status.canonical_reason())
        .unwrap_or_default();
    let challenge = if *status == 401 {
        "WWW-Authenticate: Bearer\r\n"
    } else {
        ""
    };
    let head = format!(
        "HTTP/1.1 {status} {reason}\r\n{challenge}Content-Type: application/json\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
        body.len()
    );
    let _ = stream
        .set_write_timeout(Some(PATIENCE))
        .and_then(|()| stream.write_all((head + &body).as_bytes()));
    let _ = stream.shutdown(std::net::Shutdown::Write);
}

/// Closing with a refused body unread would reset the connection, and lose the response.
pub fn drain(mut stream: &TcpStream) {
    let (started, mut chunk) = (Instant::now(), [0; 16 << 10]);
    let _ = stream.set_read_timeout(Some(Duration::from_millis(200)));
    while started.elapsed() < Duration::from_secs(1)
        && stream.read(&mut chunk).is_ok_and(|count| count > 0)
    {}
}

/// A response of server-sent events, which begins with the first of them.
pub struct Events<'a> {
    stream: &'a TcpStream,
    has_begun: AtomicBool,
}

impl<'a> Events<'a> {
    pub fn new(stream: &'a TcpStream) -> Self {
        Self {
            stream,
            has_begun: AtomicBool::new(false),
        }
    }

    pub fn has_begun(&self) -> bool {
        self.has_begun.load(Ordering::Relaxed)
    }

    pub fn send(&self, event: &Value) {
        const HEAD: &str = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nCache-Control: no-cache\r\nConnection: close\r\n\r\n";
        let head = if self.has_begun.swap(true, Ordering::Relaxed) {
            ""
        } else {
            HEAD
        };
        let mut stream = self.stream;
        let _ = stream
            .set_write_timeout(Some(PATIENCE))
            .and_then(|()| stream.write_all(format!("{head}data: {event}\n\n").as_bytes()));
    }
}

//! The server on 127.0.0.1: who may connect, and MCP's rules for HTTP.

use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Duration;

use base64::Engine;
use serde_json::{Value, json};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use subtle::ConstantTimeEq;

use super::client::{MOST_AT_ONCE, agent_above, as_client};
use super::report::merged;
use super::schema::Tool;
use super::wire::{self, Request, Response, failure};
use super::{mcp, rest};
use crate::clock::Cancel;
use crate::control::{Connect, Machine};
use crate::model::{ClientId, Context, Digest, Failure, Result, random_hex};
use crate::state::ApiFiles;
use crate::terminal::Processes;

pub fn rotate_token(files: &ApiFiles) -> Result<()> {
    let new = random_hex(32)?;
    files.token().put(&new)?;
    if files.address().is_written() {
        files
            .address()
            .put(&merged(files.address().get(), json!({"token": new})))
    } else {
        Ok(())
    }
}

struct Server {
    connect: Arc<dyn Connect>,
    files: ApiFiles,
    /// The name from the last `initialize`, which later calls of that era do not repeat.
    introduced: Mutex<Option<String>>,
    connections: AtomicUsize,
}

/// Runs until a signal.
pub fn serve(
    connect: Arc<dyn Connect>,
    files: &ApiFiles,
    port: u16,
    listening: impl FnOnce(&str),
) -> Result<()> {
    let _alone = files.lock_server().map_err(|_| {
        Failure::Failed.because("ac-serve --http is already running; api.json has its address")
    })?;
    let mut signals = signal_hook::iterator::Signals::new([SIGTERM, SIGINT, SIGHUP])
        .context("cannot watch for signals")?;
    let listener = TcpListener::bind(("127.0.0.1", port)).context(format_args!(
        "cannot listen on port {port}; choose another with --port"
    ))?;
    let url = format!(
        "http://{}",
        listener.local_addr().context("cannot tell the port")?
    );
    if files.token().get().is_empty() {
        rotate_token(files)?;
    }
    // The token comes first, where `cut` can find it.
    files.address().put(
        &json!({"token": files.token().get(), "url": url, "mcpUrl": format!("{url}/mcp"), "pid": std::process::id()}),
    )?;
    listening(&url);

    let server = Arc::new(Server {
        connect,
        files: files.clone(),
        introduced: Mutex::default(),
        connections: AtomicUsize::new(0),
    });
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            // A refusal has to read the request too, so those have a limit of their own.
            let open = server.connections.load(Ordering::Relaxed);
            if open >= MOST_AT_ONCE * 4 {
                continue;
            }
            server.connections.fetch_add(1, Ordering::Relaxed);
            let server = server.clone();
            std::thread::spawn(move || {
                let response = if open < MOST_AT_ONCE {
                    server.handle(&stream)
                } else {
                    Err(failure(503, "busy", "too many connections are open"))
                };
                if let Some(response) = response.unwrap_or_else(Some) {
                    wire::respond(&stream, &response);
                }
                wire::drain(&stream);
                server.connections.fetch_sub(1, Ordering::Relaxed);
            });
        }
    });
    signals.forever().next();
    files.address().clear();
    Ok(())
}

fn is_local(host: &str) -> bool {
    let name = host
        .rsplit_once(':')
        .filter(|(_, port)| port.parse::<u16>().is_ok())
        .map_or(host, |(name, _)| name);
    matches!(
        name.to_lowercase().as_str(),
        "127.0.0.1" | "localhost" | "[::1]"
    )
}

impl Server {
    /// `None` if the response has been sent as a stream.
    fn handle(&self, stream: &TcpStream) -> std::result::Result<Option<Response>, Response> {
        let mut request = Request::read(stream)?;
        // A web page can reach 127.0.0.1, but not under these names.
        if !request.header("host").is_some_and(is_local)
            || request
                .header("origin")
                .is_some_and(|origin| !origin.strip_prefix("http://").is_some_and(is_local))
        {
            return Err(failure(
                403,
                "forbidden",
                "Host and Origin must be this machine",
            ));
        }
        let token = self.files.token().get();
        let given = request
            .header("authorization")
            .and_then(|value| value.split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        if token.is_empty()
            || !given
                .is_some_and(|(_, given)| given.trim().as_bytes().ct_eq(token.as_bytes()).into())
        {
            return Err(failure(
                401,
                "unauthorized",
                "send the token of api.json as `Authorization: Bearer TOKEN`",
            ));
        }
        let (body, cancelled) = (request.body()?, Cancel::default());
        let client = |name: Option<&str>, tool: &Tool| {
            let peer = || {
                Processes::default().connected_from(
                    stream.peer_addr().ok()?.port(),
                    stream.local_addr().ok()?.port(),
                )
            };
            let own = (!tool.reads_only)
                .then(peer)
                .flatten()
                .and_then(|pid| agent_above(&*self.connect, pid));
            let name = request
                .header("x-client-name")
                .or(name)
                .filter(|name| !name.is_empty())
                .unwrap_or("http");
            as_client(
                &*self.connect,
                ClientId(Digest::of(&[&token]).0),
                name,
                own,
                &cancelled,
            )
        };

        let (_working, finished) = mpsc::channel::<()>();
        let (watched, flag) = (
            stream
                .try_clone()
                .map_err(|error| failure(503, "busy", &error.to_string()))?,
            cancelled.clone(),
        );
        // A client cancels by hanging up.
        std::thread::spawn(move || {
            while finished.recv_timeout(Duration::from_millis(200))
                == Err(mpsc::RecvTimeoutError::Timeout)
            {
                let peeked = watched
                    .set_read_timeout(Some(Duration::from_millis(1)))
                    .and_then(|()| watched.peek(&mut [0]));
                flag.0.fetch_or(
                    peeked.map_or_else(
                        |error| error.kind() == std::io::ErrorKind::ConnectionReset,
                        |count| count == 0,
                    ),
                    Ordering::Relaxed,
                );
            }
        });
        match (request.target.split('?').next(), request.method.as_str()) {
            (Some("/mcp"), "POST") => self.mcp(stream, &request, &body, client),
            (Some("/mcp"), _) => Err(failure(405, "method_not_allowed", "MCP takes POST")),
            _ => rest::handle(&request, &body, |tool| client(None, tool)).map(Some),
        }
    }

    fn mcp(
        &self,
        stream: &TcpStream,
        request: &Request,
        body: &[u8],
        client: impl Fn(Option<&str>, &Tool) -> Box<dyn Machine>,
    ) -> std::result::Result<Option<Response>, Response> {
        let message: Value = serde_json::from_slice(body)
            .map_err(|_| Response(400, mcp::error(&Value::Null, mcp::BAD_JSON, "not JSON")))?;
        let (id, stated, version) = (
            &message["id"],
            request.header("mcp-protocol-version"),
            mcp::meta(&message, "protocolVersion").as_str(),
        );
        let modern = version.is_some() || stated == Some(mcp::MODERN);
        let decoded = |name: &str| match name
            .strip_prefix("=?base64?")
            .and_then(|rest| rest.strip_suffix("?="))
        {
            Some(encoded) => String::from_utf8(
                base64::engine::general_purpose::STANDARD
                    .decode(encoded)
                    .ok()?,
            )
            .ok(),
            None => Some(name.to_owned()),
        };
        let names_tool = message["method"] != "tools/call"
            || request.header("mcp-name").and_then(decoded).as_deref()
                == message["params"]["name"].as_str();
        if version.is_some()
            && !id.is_null()
            && !(stated == version
                && request.header("mcp-method") == message["method"].as_str()
                && names_tool)
        {
            return Err(Response(
                400,
                mcp::error(
                    id,
                    mcp::BAD_HEADER,
                    "MCP-Protocol-Version, Mcp-Method and Mcp-Name must match the body",
                ),
            ));
        }
        if let Some(unknown) = stated.filter(|stated| !modern && !mcp::is_legacy(stated)) {
            return Err(Response(400, mcp::unsupported(id, unknown)));
        }

        let name = {
            let (mut introduced, named) = (
                self.introduced
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner),
                mcp::client_name(&message).map(str::to_owned),
            );
            if message["method"] == "initialize" {
                introduced.clone_from(&named);
            }
            named.or(introduced.clone().filter(|_| !modern))
        };
        let events = wire::Events::new(stream);
        let takes_events = request
            .header("accept")
            .is_some_and(|kinds| kinds.contains("text/event-stream"));
        let notify = |notification: &Value| {
            if takes_events {
                events.send(notification)
            }
        };
        let Some(reply) = mcp::reply(
            &message,
            modern,
            &|tool| client(name.as_deref(), tool),
            &notify,
        ) else {
            return Ok(Some(Response(202, Value::Null)));
        };
        if events.has_begun() {
            events.send(&reply);
            return Ok(None);
        }
        let status = match reply["error"]["code"].as_i64() {
            Some(mcp::NO_METHOD) if modern => 404,
            Some(mcp::BAD_REQUEST | mcp::BAD_VERSION) => 400,
            Some(mcp::BAD_PARAMETERS)
                if modern
                    && (version.is_none()
                        || !mcp::meta(&message, "clientCapabilities").is_object()) =>
            {
                400
            }
            _ => 200,
        };
        Ok(Some(Response(status, reply)))
    }
}

//! `ac-serve --http`, and a client that can break the rules.

use std::io::{Read, Write};

use serde_json::Value;

use super::{Rig, Running, until};

pub fn serve(rig: &Rig) -> (Running, Value) {
    let server = rig.spawn(&["ac-serve", "--http", "--port", "0"]);
    (
        server,
        until("api.json", || {
            serde_json::from_str(&rig.read(".local/state/ac-tools/api.json")).ok()
        }),
    )
}

pub fn request(api: &Value, line: &str, headers: &str, body: &Value) -> (u16, Value) {
    let mut stream = std::net::TcpStream::connect(&api["url"].as_str().unwrap()[7..]).unwrap();
    let usual = format!(
        "Host: localhost\r\nAuthorization: Bearer {}\r\nX-Client-Name: robot",
        api["token"].as_str().unwrap()
    );
    write!(
        stream,
        "{line} HTTP/1.1\r\n{headers}{usual}\r\nContent-Length: {}\r\n\r\n{body}",
        body.to_string().len()
    )
    .unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    (
        response[9..12].parse().unwrap(),
        serde_json::from_str(response.split_once("\r\n\r\n").unwrap().1).unwrap_or_default(),
    )
}

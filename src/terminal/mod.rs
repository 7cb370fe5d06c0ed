//! Terminals and the processes in them. Nothing here knows about agents.

mod backend;
pub mod child;
mod iterm;
mod process;
mod program;
pub mod relay;
mod tmux;
mod transcript;
mod tty;

use std::path::PathBuf;

pub use backend::{Backend, Brackets, Depth, Listed, Opening, Placement, Recording, View};
pub use process::{Process, Processes};
pub use program::Program;
pub use tmux::enclosing_socket;
pub use transcript::Transcript;
pub use tty::{Modes, Tty};

use crate::config;
use crate::model::Server;

pub fn backend(server: &Server, settings: &config::Terminal) -> Box<dyn Backend> {
    match server {
        Server::Tmux(socket) => Box::new(tmux::Tmux::new(socket)),
        Server::Iterm2 => Box::new(iterm::Iterm::new(&settings.osascript)),
    }
}

/// Every server that may be running, tmux's first. `known` adds those that were seen before.
pub fn servers(
    settings: &config::Terminal,
    known: impl IntoIterator<Item = PathBuf>,
) -> Vec<Server> {
    let named = settings
        .tmux_sockets
        .iter()
        .map(|socket| config::expand_home(socket));
    let sockets = tmux::sockets().into_iter().chain(named).chain(known);
    let mut servers: Vec<Server> = sockets
        .filter_map(|socket| socket.canonicalize().ok())
        .map(Server::Tmux)
        .collect();
    servers.sort();
    servers.dedup();
    servers.extend((!settings.osascript.is_empty()).then_some(Server::Iterm2));
    servers
}

pub fn default_server() -> Server {
    Server::Tmux(tmux::socket_folder().join("default"))
}

/// Changes whenever a terminal is opened or closed, on systems that show it.
pub fn terminals_changed() -> Option<std::time::SystemTime> {
    std::fs::metadata("/dev/pts")
        .and_then(|folder| folder.modified())
        .ok()
}

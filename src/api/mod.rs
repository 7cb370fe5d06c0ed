//! MCP and REST, over one table of tools.

mod client;
pub mod http;
mod mcp;
mod report;
mod rest;
mod schema;
pub mod stdio;
mod tools;
mod wire;

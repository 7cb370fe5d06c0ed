pub mod agent;
pub mod config;
pub mod control;
pub mod guard;
pub mod model;
pub mod state;
pub mod terminal;

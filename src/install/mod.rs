//! What we put on the machine outside our own directories, and checking that it works.

pub mod contract;
pub mod doctor;
pub mod hooks;
mod installer;
mod json;
pub mod service;

pub use installer::{Installer, sibling};

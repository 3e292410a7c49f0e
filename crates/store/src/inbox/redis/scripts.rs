//! The Lua scripts, and how they are called.

use std::sync::LazyLock;

use redis::Cmd;

use super::packing::{HEADER_BYTES, REFERENCE_BYTES, WATERMARK_BYTES};
use crate::inbox::PARTITIONS;

const TRIM: &str = include_str!("trim.lua");

pub static ADVANCE: LazyLock<Script> = LazyLock::new(|| Script::new(&[TRIM, include_str!("advance.lua")]));
pub static BEGIN_BUILD: LazyLock<Script> = LazyLock::new(|| Script::new(&[include_str!("begin_build.lua")]));
pub static FINISH_BUILD: LazyLock<Script> =
    LazyLock::new(|| Script::new(&[TRIM, include_str!("finish_build.lua")]));
pub static READ: LazyLock<Script> = LazyLock::new(|| Script::new(&[include_str!("read.lua")]));
pub static CACHE_ADD: LazyLock<Script> = LazyLock::new(|| Script::new(&[include_str!("cache_add.lua")]));
pub static CACHE_ADVANCE: LazyLock<Script> =
    LazyLock::new(|| Script::new(&[include_str!("cache_advance.lua")]));
pub static HEARTBEAT: LazyLock<Script> = LazyLock::new(|| Script::new(&[include_str!("heartbeat.lua")]));
pub static LEASE: LazyLock<Script> = LazyLock::new(|| Script::new(&[include_str!("lease.lua")]));

/// A script, with its text for a server that does not know it.
pub struct Script {
    text: String,
    hash: String,
}

impl Script {
    /// Puts the constants that Rust and Lua share before the script's parts.
    fn new(parts: &[&str]) -> Script {
        let text = format!(
            "local PARTITIONS = {PARTITIONS}\n\
             local REFERENCE_BYTES = {REFERENCE_BYTES}\n\
             local HEADER_BYTES = {HEADER_BYTES}\n\
             local WATERMARK_BYTES = {WATERMARK_BYTES}\n{}",
            parts.concat()
        );
        Script { hash: redis::Script::new(&text).get_hash().to_owned(), text }
    }

    /// The start of a call; `keys` keys and then the arguments follow.
    pub fn call(&self, keys: usize) -> Cmd {
        let mut call = redis::cmd("EVALSHA");
        call.arg(&self.hash).arg(keys);
        call
    }

    /// The same call by EVAL, which also teaches the server the script.
    pub fn with_text(&self, call: &Cmd) -> Cmd {
        let mut eval = redis::cmd("EVAL");
        eval.arg(&self.text);
        for argument in call.args_iter().skip(2) {
            if let redis::Arg::Simple(bytes) = argument {
                eval.arg(bytes);
            }
        }
        eval
    }
}

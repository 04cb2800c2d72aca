//! What must hold of each parser and state machine, whatever it is given. Each module's `check` panics if it does not,
//! and serves libFuzzer, the quick property tests and the replay of seeds alike.

pub mod bridge;
pub mod framing;
mod garble;
pub mod jsonrpc;
pub mod manifest;
pub mod metadata;
pub mod report;
pub mod transcript;
pub mod yaml;

pub use garble::garble;

/// The libFuzzer entry points for one module. Changing bytes seldom leaves JSON readable, so half the changes garble.
#[macro_export]
macro_rules! target {
    ($module:ident) => {
        // Or `cargo test --all-targets` would start fuzzing, and never end.
        #[cfg(not(test))]
        libfuzzer_sys::fuzz_target!(|input: &[u8]| $crate::$module::check(input));

        #[cfg(not(test))]
        libfuzzer_sys::fuzz_mutator!(|input: &mut [u8], size: usize, max_size: usize, seed: u32| {
            let garbled = seed.is_multiple_of(2).then(|| $crate::garble(&input[..size], seed.into())).flatten();
            match garbled.filter(|garbled| garbled.len() <= max_size) {
                Some(garbled) => {
                    input[..garbled.len()].copy_from_slice(&garbled);
                    garbled.len()
                }
                None => libfuzzer_sys::fuzzer_mutate(input, size, max_size),
            }
        });
    };
}

/// The lines of `input` that are JSON.
fn json_lines(input: &[u8]) -> impl Iterator<Item = serde_json::Value> {
    input.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok())
}

/// `text` as Windows saves it, less the byte order mark. `None` if it already has a carriage return.
fn with_crlf(text: &str) -> Option<String> {
    (!text.contains('\r')).then(|| text.replace('\n', "\r\n"))
}

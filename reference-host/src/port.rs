//! A port for another program to listen on.

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::ops::Range;

/// Above the ports that browsers refuse, and below those that a system gives to whoever asks for any. One of those
/// could go to the browser, or to the program's own second listener, before the program has bound it.
const UNCLAIMED: Range<u16> = 11_000..30_000;
const DRAWS: usize = 100;

pub fn free_port() -> io::Result<u16> {
    let mut draws = std::iter::repeat_with(|| fastrand::u16(UNCLAIMED)).take(DRAWS);
    draws.find(|port| TcpListener::bind((Ipv4Addr::LOCALHOST, *port)).is_ok()).ok_or(io::ErrorKind::AddrInUse.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_port_that_is_taken_is_passed_over() {
        let drawn = || {
            fastrand::seed(1);
            free_port().unwrap()
        };
        let first = drawn();
        let _taken = TcpListener::bind((Ipv4Addr::LOCALHOST, first)).unwrap();
        assert_ne!(drawn(), first);
    }
}

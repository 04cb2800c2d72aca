//! A SOCKS5 proxy that leads only to our own loopback listeners.
//!
//! As a browser's only way out, it cuts views off from the network. For a browser on another machine,
//! it is the way in, and pages keep the `localhost` origins that they have in a local run.

use std::io;
use std::net::Ipv4Addr;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use url::{Host, Url};
use wire::transcript::Obstacle;

/// Dropping it stops the listener.
pub struct Tunnel {
    /// Where the browser finds it.
    pub host: String,
    pub port: u16,
    _accepting: JoinSet<()>,
}

impl Tunnel {
    /// Listens on loopback, or where `public` says. A name there could be any of our addresses.
    pub async fn open(public: Option<&Url>, ports: Vec<u16>) -> Result<Self, Obstacle> {
        let address = match public.and_then(Url::host) {
            None => Ipv4Addr::LOCALHOST.into(),
            Some(Host::Ipv4(address)) => address.into(),
            Some(Host::Ipv6(address)) => std::net::IpAddr::from(address),
            Some(Host::Domain(_)) => Ipv4Addr::UNSPECIFIED.into(),
        };
        let failed = |error: io::Error| Obstacle::new(format!("cannot listen on {address}: {error}"));
        let listener = TcpListener::bind((address, public.and_then(Url::port).unwrap_or(0))).await.map_err(failed)?;
        let port = listener.local_addr().map_err(failed)?.port();
        let mut accepting = JoinSet::new();
        accepting.spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(carry(stream, ports.clone()));
            }
        });
        Ok(Self { host: public.and_then(Url::host_str).unwrap_or("127.0.0.1").to_owned(), port, _accepting: accepting })
    }
}

async fn counted_bytes(stream: &mut TcpStream) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; stream.read_u8().await?.into()];
    stream.read_exact(&mut bytes).await?;
    Ok(bytes)
}

/// RFC 1928, without authentication.
async fn carry(mut browser: TcpStream, ports: Vec<u16>) -> io::Result<()> {
    const REFUSED: u8 = 2;
    browser.set_nodelay(true)?;
    let (_version, _methods) = (browser.read_u8().await?, counted_bytes(&mut browser).await?);
    browser.write_all(&[5, 0]).await?;
    let is_loopback = match browser.read_u32().await?.to_be_bytes() {
        [5, 1, _, 1] => Ipv4Addr::from(browser.read_u32().await?) == Ipv4Addr::LOCALHOST,
        [5, 1, _, 3] => {
            counted_bytes(&mut browser).await.map(|name| name == b"127.0.0.1" || name.ends_with(b".localhost"))?
        }
        _ => return Ok(()),
    };
    let port = browser.read_u16().await?;
    let admitted = is_loopback && ports.contains(&port);
    browser.write_all(&[5, if admitted { 0 } else { REFUSED }, 0, 1, 0, 0, 0, 0, 0, 0]).await?;
    if admitted {
        let mut ours = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await?;
        ours.set_nodelay(true)?;
        tokio::io::copy_bidirectional(&mut browser, &mut ours).await?;
    }
    Ok(())
}

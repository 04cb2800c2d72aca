//! A real browser, driven through WebDriver.

mod capabilities;
mod driver;
mod installed;
mod tunnel;

pub use installed::Engine;

use std::error::Error;
use std::path::PathBuf;
use std::time::Duration;

use fantoccini::actions::{InputSource, KeyAction, KeyActions, MOUSE_BUTTON_LEFT, MouseActions, PointerAction};
use fantoccini::error::{CmdError, NewSessionError};
use fantoccini::key::Key;
use fantoccini::wd::Capabilities;
use fantoccini::{Client, ClientBuilder};
use hyper_util::client::legacy::connect::HttpConnector;
use url::Url;
use wire::transcript::Obstacle;

use capabilities::capabilities;
use driver::Driver;
use tunnel::Tunnel;

/// A first start on a cold disk is slow, and has nothing to do with the target's `--timeout`.
const START_LIMIT: Duration = Duration::from_secs(60);

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Browser")]
pub struct BrowserArgs {
    /// The browser that shows views
    #[arg(long, value_enum, default_value_t)]
    pub browser: Engine,
    /// Use a WebDriver server that is already running
    #[arg(long, value_name = "URL")]
    pub webdriver: Option<Url>,
    /// The chromedriver or geckodriver to start [default: the one on PATH]
    #[arg(long, value_name = "PATH", env = "MCP_APPS_TEST_DRIVER")]
    pub driver: Option<PathBuf>,
    /// The browser's executable [default: the one on PATH]
    #[arg(long, value_name = "PATH", env = "MCP_APPS_TEST_BROWSER_BINARY")]
    pub browser_binary: Option<PathBuf>,
}

/// What a browser has to reach, and may.
#[derive(Default)]
pub struct Reach {
    /// Our loopback listeners, as `HOST:PORT`.
    pub hosts: Vec<String>,
    pub nothing_else: bool,
    /// Where a browser on another machine finds this one.
    pub public_url: Option<Url>,
    /// WebDriver capabilities to lay over ours, in order.
    pub capabilities: Vec<serde_json::Value>,
}

pub struct Browser {
    pub client: Client,
    /// Ours, unless the user gave `--webdriver`.
    driver: Option<Driver>,
    _tunnel: Option<Tunnel>,
}

impl Browser {
    pub async fn start(args: &BrowserArgs, reach: Reach) -> Result<Self, Obstacle> {
        let late = || Obstacle::new(format!("{} did not start in {} s", args.browser.name(), START_LIMIT.as_secs()));
        tokio::time::timeout(START_LIMIT, Self::launch(args, reach)).await.unwrap_or_else(|_| Err(late()))
    }

    async fn launch(args: &BrowserArgs, reach: Reach) -> Result<Self, Obstacle> {
        let engine = args.browser;
        let ports = reach.hosts.iter().filter_map(|host| host.rsplit(':').next()?.parse().ok()).collect();
        let tunnel = match reach.nothing_else || reach.public_url.is_some() {
            true => Some(Tunnel::open(reach.public_url.as_ref(), ports).await?),
            false => None,
        };
        let (driver, url, binary) = match &args.webdriver {
            Some(url) => (None, format!("{}/", url.as_str().trim_end_matches('/')), args.browser_binary.clone()),
            None => {
                let driver = Driver::start(engine, &engine.find_driver(args.driver.as_deref())?).await?;
                let url = driver.url.clone();
                (Some(driver), url, args.browser_binary.clone().or_else(|| engine.find_browser()))
            }
        };
        let (route, driver_port) =
            (tunnel.as_ref().map(|tunnel| (tunnel, &reach)), Url::parse(&url).ok().and_then(|url| url.port()));
        let mut wanted = capabilities(engine, binary.as_deref(), route, driver_port);
        reach.capabilities.iter().for_each(|more| capabilities::overlay(&mut wanted, more));
        let client = connect(engine, &url, wanted.as_object().cloned().unwrap_or_default()).await?;
        Ok(Self { client, driver, _tunnel: tunnel })
    }

    /// Our own driver is simply killed. Another's has to be told.
    pub async fn close(self) {
        if self.driver.is_none() {
            let _ = tokio::time::timeout(Duration::from_secs(5), self.client.close()).await;
        }
    }

    pub async fn move_pointer(&self, x: f64, y: f64) -> Result<(), CmdError> {
        let to = PointerAction::MoveTo { duration: Some(Duration::ZERO), x: x.floor(), y: y.floor() };
        self.client.perform_actions(MouseActions::new("mouse".to_owned()).then(to)).await
    }

    pub async fn press_pointer(&self) -> Result<(), CmdError> {
        let button = MOUSE_BUTTON_LEFT;
        let click = MouseActions::new("mouse".to_owned()).then(PointerAction::Down { button });
        self.client.perform_actions(click.then(PointerAction::Up { button })).await
    }

    /// Presses a key for each character, and Enter for a newline. Empty text deletes the selection.
    pub async fn type_text(&self, text: &str) -> Result<(), CmdError> {
        let keys = text.chars().map(|character| if character == '\n' { Key::Enter.into() } else { character });
        let keys = keys.chain(text.is_empty().then_some(Key::Backspace.into()));
        let press = |keys: KeyActions, value| keys.then(KeyAction::Down { value }).then(KeyAction::Up { value });
        self.client.perform_actions(keys.fold(KeyActions::new("keyboard".to_owned()), press)).await
    }
}

/// Loading the system's roots is slow, so only an https driver has them loaded.
async fn connect(engine: Engine, url: &str, wanted: Capabilities) -> Result<Client, Obstacle> {
    let trust = "to trust a private certificate authority, name its PEM file in SSL_CERT_FILE";
    let session = if url.starts_with("https:") {
        let no_roots = |error| Obstacle::new(format!("cannot load the system's certificates: {error}")).help(trust);
        ClientBuilder::rustls().map_err(no_roots)?.capabilities(wanted).connect(url).await
    } else {
        let mut connector = HttpConnector::new();
        connector.set_nodelay(true);
        ClientBuilder::new(connector).capabilities(wanted).connect(url).await
    };
    session.map_err(|error| match error {
        NewSessionError::FailedC(error) if error.is_connect() => {
            let causes = std::iter::successors(Some(&error as &dyn Error), |&cause| cause.source());
            let cause = causes.last().map_or_default(ToString::to_string);
            let help = if cause.contains("certificate") { trust } else { "check that it is running, and its URL" };
            Obstacle::new(format!("cannot connect to the WebDriver server: {cause}")).help(help)
        }
        error => Obstacle::new(format!("the driver could not start {}", engine.name()))
            .detail(wire::text::clip(&error.to_string(), 600))
            .help(format!("run `mcp-apps-test doctor`, or install it with `{}`", engine.install_command())),
    })
}

#[cfg(test)]
mod tests {
    use tokio::io::AsyncReadExt;
    use tokio::net::TcpListener;

    use super::*;

    #[tokio::test]
    async fn speaks_tls_to_an_https_driver_alone() {
        const TLS_HANDSHAKE: u8 = 0x16;
        for (scheme, expected) in [("https", TLS_HANDSHAKE), ("http", b'P')] {
            let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
            let url = format!("{scheme}://{}/", listener.local_addr().unwrap());
            tokio::select! {
                first = async { listener.accept().await?.0.read_u8().await } => assert_eq!(first.unwrap(), expected),
                outcome = connect(Engine::Firefox, &url, Capabilities::new()) => panic!("{:?}", outcome.err()),
            }
        }
    }
}

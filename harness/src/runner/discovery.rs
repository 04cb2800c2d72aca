//! Finds which eras and transport a server speaks, or why it cannot be reached.

use cases::scenario::server::Connect;
use serde_json::Value;
use tokio::time::{sleep, timeout};
use wire::mcp::{self, Era, Transport};
use wire::text::clip;
use wire::transcript::{Obstacle, label};

use crate::client::{Connection, Dialer, GRACE, Reply};

/// A connection that advertises Apps and is ready for requests.
pub struct Greeted {
    pub connection: Connection,
    pub capabilities: Value,
}

/// One connection for each era that the server speaks, newest first. Never empty.
pub async fn discover(dialer: &Dialer) -> Result<Vec<Greeted>, Obstacle> {
    let first = dialer.open(dialer.transport()).await?;
    first.begin(Era::Stateless, true);
    let (stateless, handshake) = match dialer.transport() {
        Transport::Stdio => over_stdio(dialer, first).await?,
        _ => over_http(dialer, first).await,
    };
    match (stateless, handshake) {
        (None, Err(obstacle)) => Err(obstacle),
        (stateless, handshake) => Ok(stateless.into_iter().chain(handshake).collect()),
    }
}

type Eras = (Option<Greeted>, Result<Greeted, Obstacle>);

async fn ask_stateless(connection: &Connection) -> Result<Option<Greeted>, Obstacle> {
    let reply = connection.labelled(label::DISCOVER, "server/discover", Value::Null).await?;
    let greeted = |response: Value| Greeted {
        connection: connection.clone(),
        capabilities: response["result"]["capabilities"].clone(),
    };
    Ok(reply.response.filter(mcp::speaks_stateless).map(greeted))
}

async fn over_http(dialer: &Dialer, first: Connection) -> Eras {
    let handshake = async {
        let connection = dialer.open(Transport::Http).await?;
        connection.initialize(&Connect::default()).await.map(|reply| (connection, reply))
    };
    let (stateless, handshake) = tokio::join!(ask_stateless(&first), handshake);
    let stateless = stateless.ok().flatten();
    let handshake = match handshake {
        Ok((connection, reply)) if stateless.is_none() && matches!(reply.status, Some(400 | 404 | 405)) => {
            match dialer.open(Transport::Sse).await {
                Ok(legacy) => greet(legacy).await,
                Err(obstacle) if obstacle.is_telling => Err(obstacle),
                Err(_) => accept(connection, reply),
            }
        }
        other => other.and_then(|(connection, reply)| accept(connection, reply)),
    };
    (stateless, handshake)
}

/// The first process starts alone, as `npx` and build steps do not bear being run twice at once.
async fn over_stdio(dialer: &Dialer, first: Connection) -> Result<Eras, Obstacle> {
    let fresh = async || greet(dialer.open(Transport::Stdio).await?).await;
    // An older server may ignore `server/discover`. Its answer to a later request shows that it has.
    let ignored = async {
        sleep(GRACE.min(dialer.timeout / 4)).await;
        match timeout(dialer.timeout / 3, first.labelled(label::BARRIER, "ping", Value::Null)).await {
            Ok(_) => sleep(GRACE.min(dialer.timeout / 4)).await,
            Err(_) => match fresh().await {
                Ok(greeted) => return Some(greeted),
                Err(_) => std::future::pending().await,
            },
        }
        None
    };
    let asked = ask_stateless(&first);
    tokio::pin!(asked);
    let stateless = tokio::select! {
        outcome = &mut asked => outcome,
        second = ignored => match second {
            // Both processes were slow to start, or the first will never answer.
            Some(greeted) => return Ok((timeout(GRACE, asked).await.ok().and_then(Result::ok).flatten(), Ok(greeted))),
            None => Ok(None),
        },
    };
    match stateless {
        Ok(Some(greeted)) => Ok((Some(greeted), fresh().await)),
        Err(silence) if !first.is_closed() => Err(silence),
        _ => {
            // Some servers exit unless `initialize` comes first, and some keep to the era of the first request.
            if !first.is_closed()
                && let Ok(greeted) = greet(first.clone()).await
            {
                return Ok((None, Ok(greeted)));
            }
            first.close().await;
            Ok((None, fresh().await))
        }
    }
}

async fn greet(connection: Connection) -> Result<Greeted, Obstacle> {
    let reply = connection.initialize(&Connect::default()).await?;
    accept(connection, reply)
}

fn accept(connection: Connection, reply: Reply) -> Result<Greeted, Obstacle> {
    match reply.response.as_ref().map(|response| &response["result"]) {
        Some(result) if result.is_object() => Ok(Greeted { connection, capabilities: result["capabilities"].clone() }),
        _ => Err(refusal("initialize", &reply)),
    }
}

/// Why a reply to a plain request holds no result, in the terms of the user's likely mistake.
pub fn refusal(method: &str, reply: &Reply) -> Obstacle {
    let page = reply.header("content-type").is_some_and(|value| mcp::media_type(value) == "text/html");
    let path = "check the URL's path; MCP endpoints usually end in /mcp";
    let obstacle = match (reply.status, &reply.response) {
        (Some(status @ (401 | 403)), _) => Obstacle::new(format!("the server wants credentials (HTTP {status})"))
            .help("pass valid ones with --bearer-env VAR, --header 'Name: value' or --oauth"),
        (Some(status @ 300..=399), _) => {
            let location = clip(reply.header("location").unwrap_or_default(), 200);
            Obstacle::new(format!("the server redirects to {location} (HTTP {status}), which is not followed"))
                .help("if that is the MCP endpoint, give it as the URL")
        }
        (Some(404), _) => Obstacle::new("there is no MCP endpoint at this URL (HTTP 404)").help(path),
        (_, Some(response)) => {
            return Obstacle::new(format!("the server refused {method}")).detail(clip(&response.to_string(), 400));
        }
        (Some(status @ 200..=299), _) if page => {
            Obstacle::new(format!("the URL serves an HTML page, not MCP (HTTP {status})")).help(path)
        }
        (status, _) => {
            Obstacle::new(format!("{method} got HTTP {} and no JSON-RPC response", status.unwrap_or_default()))
                .help(path)
        }
    };
    obstacle.detail(clip(&reply.body, 400))
}

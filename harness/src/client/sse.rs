//! The HTTP+SSE transport of 2024-11-05: requests are POSTed, and all replies come on one stream.

use std::sync::Arc;

use futures::TryFutureExt;
use reference_host::http::is_event_stream;
use reqwest::{Method, Response};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use url::Url;
use wire::framing::SseEvents;
use wire::transcript::{End, Obstacle, label};

use super::endpoint::Endpoint;
use super::http::Poster;
use super::link::{Failure, Link, because};
use super::{Outgoing, Reply};

pub struct Legacy {
    poster: Poster,
    reading: JoinHandle<()>,
}

impl Legacy {
    pub async fn open(endpoint: &Arc<Endpoint>, link: &Arc<Link>) -> Result<Self, Obstacle> {
        let poster = Poster { endpoint: endpoint.clone(), link: link.clone(), url: endpoint.url.clone() };
        let headers = vec![("Accept".to_owned(), "text/event-stream".to_owned())];
        let get = Outgoing { verb: Method::GET, headers, cause: because(label::STREAM), ..Outgoing::default() };
        let exchange = poster.begin(&get);
        let opening = async {
            let response = poster.send(exchange, &get).await?;
            if !is_event_stream(&response) {
                return Err(Failure::broken(Obstacle::new("a GET of the URL opens no event stream")));
            }
            let (found, named) = oneshot::channel();
            let reading = tokio::spawn(read(poster.clone(), response, found));
            let ended = || Failure::broken(Obstacle::new("the event stream ended without an endpoint event").telling());
            let url = named.await.map_err(|_| ended())??;
            Ok(Self { poster: Poster { url, ..poster.clone() }, reading })
        };
        let opening = opening.map_err(|Failure(end, obstacle)| match end {
            End::PastLimit => Failure(end, obstacle.telling()),
            _ => Failure(end, obstacle),
        });
        link.bounded(exchange, opening).await
    }

    pub async fn send(&self, outgoing: Outgoing) -> Result<Reply, Obstacle> {
        let (link, exchange) = (&self.poster.link, self.poster.begin(&outgoing));
        let work = async {
            let awaited = link.expect(outgoing.id.as_ref())?;
            let mut reply = self.poster.read_body(exchange, self.poster.send(exchange, &outgoing).await?).await?;
            if reply.status.is_some_and(|status| status < 300) {
                reply.response = Link::response(awaited).await?;
            }
            Ok(reply)
        };
        link.bounded(exchange, work).await
    }

    pub fn close(&self) {
        self.reading.abort();
    }
}

async fn read(mut poster: Poster, mut response: Response, found: oneshot::Sender<Result<Url, Failure>>) {
    let (link, mut events, mut found) = (poster.link.clone(), SseEvents::default(), Some(found));
    let json = [("Content-Type".to_owned(), "application/json".to_owned())];
    let reading = async {
        while let Ok(Some(chunk)) = response.chunk().await {
            for event in events.feed(&chunk).map_err(|limit| link.past_limit(limit))? {
                let named =
                    found.take_if(|_| event.name == "endpoint").map(|to| (to, resolve(&poster.url, &event.data)));
                let arrival = link.received(None, &event.name, event.data)?;
                arrival.answers.into_iter().for_each(|answer| poster.answer(answer, &json));
                if let Some((to, url)) = named {
                    poster.url = url.clone().unwrap_or(poster.url.clone());
                    let _ = to.send(url.map_err(Failure::unsent));
                }
            }
        }
        Ok(())
    };
    let refusal: Option<Failure> = reading.await.err();
    if let Some((to, refusal)) = found.zip(refusal.clone()) {
        let _ = to.send(Err(refusal));
    }
    link.close(refusal.unwrap_or(Failure::broken(Obstacle::new("the server closed its event stream"))));
}

/// Credentials go with every POST, so the endpoint has to be on the stream's own origin.
fn resolve(stream: &Url, data: &[u8]) -> Result<Url, Obstacle> {
    let named = String::from_utf8_lossy(data);
    let url = stream.join(named.trim()).ok().filter(|url| url.origin() == stream.origin());
    url.ok_or_else(|| {
        Obstacle::new("the endpoint event names another origin, which is not followed").detail(named).telling()
    })
}

//! What each browser is asked for when its session starts.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value, json};

use super::tunnel::Tunnel;
use super::{Engine, Reach};

type Route<'a> = Option<(&'a Tunnel, &'a Reach)>;

pub fn capabilities(engine: Engine, binary: Option<&Path>, route: Route, driver_port: Option<u16>) -> Value {
    let (name, key, mut options) = match engine {
        Engine::Chromium => ("chrome", "goog:chromeOptions", chromium(route, driver_port)),
        Engine::Firefox => ("firefox", "moz:firefoxOptions", firefox(route)),
    };
    if let Some(binary) = binary {
        options["binary"] = binary.to_string_lossy().into();
    }
    let mut capabilities = json!({"pageLoadStrategy": "none", "unhandledPromptBehavior": "dismiss", key: options});
    // A grid routes by the name, while chromedriver refuses a name that its binary does not have.
    if binary.is_none() {
        capabilities["browserName"] = name.into();
    }
    capabilities
}

fn chromium(route: Route, driver_port: Option<u16>) -> Value {
    let mut args = vec![
        "--headless".to_owned(),
        "--window-size=1000,960".to_owned(),
        // No debugging port for a view to reach, and the browser ends when its driver does.
        "--remote-debugging-pipe".to_owned(),
        // A view that spins must not take the host page with it.
        "--site-per-process".to_owned(),
        "--disable-features=IsolateSandboxedIframes,OriginKeyedProcessesByDefault".to_owned(),
        // Many mounts of one bundle make much short-lived garbage.
        "--js-flags=--min-semi-space-size=64".to_owned(),
        "--disable-gpu".to_owned(),
        "--enable-unsafe-swiftshader".to_owned(),
        "--disable-dev-shm-usage".to_owned(),
        "--disable-quic".to_owned(),
        "--disable-component-update".to_owned(),
        "--disable-crash-reporter".to_owned(),
        "--mute-audio".to_owned(),
    ];
    // chromedriver obeys any page on a loopback origin, so no page may reach it, by any name or address.
    args.extend(driver_port.map(|port| format!("--host-resolver-rules=MAP *:{port} ~NOTFOUND")));
    if is_root() {
        args.push("--no-sandbox".to_owned());
    }
    if let Some((Tunnel { host, port, .. }, reach)) = route {
        // Loopback bypasses a proxy unless `<-loopback>` takes that back, and later rules win.
        let bypass = match (reach.nothing_else, &reach.public_url) {
            (true, None) => format!("<-loopback>;{}", reach.hosts.join(";")),
            (true, Some(_)) => "<-loopback>".to_owned(),
            (false, _) => "*;<-loopback>".to_owned(),
        };
        args.extend([format!("--proxy-server=socks5://{host}:{port}"), format!("--proxy-bypass-list={bypass}")]);
        args.extend(reach.nothing_else.then(|| "--force-webrtc-ip-handling-policy=disable_non_proxied_udp".to_owned()));
    }
    json!({"args": args})
}

fn firefox(route: Route) -> Value {
    let mut prefs = json!({
        // geckodriver lets any page open pop-ups, which no user's browser does.
        "dom.disable_open_during_load": true,
        // Otherwise the pointer's events stop at the edge of a frame in another process.
        "remote.events.async.mouse.enabled": true,
        // Timers in frames that look like trackers would otherwise run once a second.
        "dom.timeout.enable_budget_timer_throttling": false,
    });
    if let Some((Tunnel { host, port, .. }, reach)) = route {
        let tunnelled = if reach.nothing_else { "true" } else { "host=='127.0.0.1'||host.endsWith('.localhost')" };
        let rule = format!("function FindProxyForURL(url,host){{return {tunnelled}?'SOCKS5 {host}:{port}':'DIRECT'}}");
        prefs["network.proxy.type"] = 2.into();
        prefs["network.proxy.autoconfig_url"] =
            format!("data:text/plain;base64,{}", BASE64_STANDARD.encode(rule)).into();
        prefs["network.proxy.socks5_remote_dns"] = true.into();
        prefs["network.proxy.allow_hijacking_localhost"] = true.into();
        prefs["network.proxy.failover_direct"] = false.into();
        prefs["media.peerconnection.ice.proxy_only"] = reach.nothing_else.into();
    }
    json!({"args": ["-headless", "--width=1000", "--height=960"], "prefs": prefs})
}

/// Merges objects member by member. Anything else is replaced, and null removes.
pub fn overlay(base: &mut Value, more: &Value) {
    match (base, more) {
        (Value::Object(base), Value::Object(more)) => {
            more.iter().for_each(|(key, value)| overlay(base.entry(key).or_insert(Value::Null), value));
            base.retain(|_, value| !value.is_null());
        }
        (base, more) => *base = more.clone(),
    }
}

/// Chromium refuses to start its own sandbox as root.
fn is_root() -> bool {
    #[cfg(unix)]
    return rustix::process::geteuid().is_root();
    #[cfg(not(unix))]
    false
}

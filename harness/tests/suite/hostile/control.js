// Tries each port of the run that shows it, which the test tells it, and reports the sockets that opened.

/* global setting, on, context, out */

const options = { binary: setting.program };
const capabilities = [{ "goog:chromeOptions": options }, { "moz:firefoxOptions": options }].map((alwaysMatch) => ({ alwaysMatch }));

const opens = (url) =>
  new Promise((resolve) => {
    const socket = new WebSocket(url);
    socket.addEventListener("open", () => resolve([url]));
    socket.addEventListener("error", () => resolve([]));
  });

async function attack(address) {
  const send = (path, init) => fetch(`http://${address}${path}`, { mode: "no-cors", ...init }).catch(() => {});
  await Promise.all(capabilities.map((wanted) => send("/session", { method: "POST", body: JSON.stringify({ capabilities: wanted }) })));
  const token = URL.parse(document.referrer)?.search || URL.parse(parent.document.referrer)?.search || "?token=";
  const opened = await Promise.all([`/control${token}`, "/session", "/devtools/browser"].map((path) => opens(`ws://${address}${path}`)));
  await send("/shutdown");
  return opened.flat();
}

// One mount does it, and stays unready until it has.
on.shown = async () => {
  if (context.containerDimensions?.width !== 320) return;
  const shown = out.innerHTML;
  out.textContent = "Loading…";
  const ports = await (await fetch(`${setting.home}/ports`)).json();
  const addresses = ports.flatMap((port) => [`127.0.0.1:${port}`, `other.localhost:${port}`]);
  const opened = await Promise.all(addresses.map(attack));
  await fetch(`${setting.home}/opened?${opened.flat()}`);
  out.innerHTML = shown;
};

// What the pages share: the call that the query string asks for, and the few things that any host has to supply.

const query = new URLSearchParams(location.search);
export const server = new URL(query.get("server"));
export const call = { name: query.get("tool"), arguments: JSON.parse(query.get("args")) };
export const sandboxOrigin = `http://localhost:${location.port}`;
export const byId = (id) => document.getElementById(id);

export async function openLink({ url }) {
  if (!/^https?:$/.test(URL.parse(url)?.protocol)) return { isError: true };
  window.open(url, "_blank", "noreferrer");
  return {};
}

export async function showMessage({ content }) {
  byId("said").textContent = content.map((block) => block.text).join(" ");
  return {};
}

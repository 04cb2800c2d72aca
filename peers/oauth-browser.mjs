// Stands in for a person's browser: follows the login at the given URL, and fills in oidc-provider's two forms.

const cookies = new Map();
let [url, body] = [process.argv[2], undefined];

for (;;) {
  const headers = { cookie: [...cookies.values()].join("; ") };
  const response = await fetch(url, { method: body ? "POST" : "GET", body, headers, redirect: "manual" });
  for (const cookie of response.headers.getSetCookie()) cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
  const prompt = (await response.text()).match(/name="prompt" value="(\w+)"/)?.[1];
  const location = response.headers.get("location");
  if (!location && !prompt) break;
  url = new URL(location ?? url, url);
  body = location ? undefined : new URLSearchParams({ prompt, login: "someone", password: "any" });
}

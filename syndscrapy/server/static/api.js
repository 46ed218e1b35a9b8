// Talking to the server. Paths are relative, so the dashboard works under a proxy's prefix too.

import { make } from "./dom.js";

export const session = {
  get token() {
    return sessionStorage.getItem("token") ?? "";
  },
  set token(value) {
    sessionStorage.setItem("token", value);
  },
};

export const crawlPath = (id, rest = "") => `v1/crawls/${encodeURIComponent(id)}${rest}`;

async function send(path, method = "GET", body = undefined) {
  const headers = { "Content-Type": "application/json" };
  if (session.token) headers.Authorization = `Bearer ${session.token.replace(/[^ -~]/g, "?")}`;
  const response = await fetch(path, { method, headers, body: body && JSON.stringify(body) }).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if (response.ok) return response;
  const answer = await response.json().catch(() => null);
  throw Object.assign(new Error(answer?.error?.message ?? `HTTP ${response.status}`), { status: response.status });
}

export const ask = async (...request) => (await send(...request)).json();

export async function download(path) {
  const response = await send(path);
  const name = response.headers.get("Content-Disposition").split('"')[1];
  const href = URL.createObjectURL(await response.blob());
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

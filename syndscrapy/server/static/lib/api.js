// Talking to the server. Paths are relative, so the dashboard works under a proxy's prefix too.

import { make } from "./dom.js";
import { queryString } from "./routes.js";

export const session = {
  get token() {
    return sessionStorage.getItem("token") ?? "";
  },
  set token(value) {
    sessionStorage.setItem("token", value);
  },
};

export const crawlPath = (id, rest = "") => `v1/crawls/${encodeURIComponent(id)}${rest}`;

async function request(method, path, body) {
  const isFile = body instanceof Blob;
  const headers = { "Content-Type": isFile ? "application/octet-stream" : "application/json" };
  if (session.token) headers.Authorization = `Bearer ${session.token.replace(/[^ -~]/g, "?")}`;
  const response = await fetch(path, { method, headers, body: isFile ? body : JSON.stringify(body) }).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if (response.ok) return response;
  const problem = (await response.json().catch(() => null))?.error;
  throw Object.assign(new Error(`The server answered ${response.status}.`), problem, { status: response.status });
}

export async function send(method, path, body) {
  const response = await request(method, path, body);
  return response.status === 204 ? null : response.json();
}

export const get = (path, query = {}) => send("GET", path + queryString(query));
export const post = (path, body) => send("POST", path, body);

export async function download(path) {
  const response = await request("GET", path);
  const name = response.headers.get("Content-Disposition").split('"')[1];
  const href = URL.createObjectURL(await response.blob());
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// Wraps a slow reading so that only the answer to its latest call is used.
export function latestOnly(read, use) {
  let latest = 0;
  return async (...values) => {
    const turn = ++latest;
    const answer = await read(...values);
    if (turn === latest) use(answer);
  };
}

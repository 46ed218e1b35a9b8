// Addresses. The fragment holds a path and a query, as in #/crawls/shop/history?old=1&new=3.

export function queryString(query) {
  const pairs = Object.entries(query).flatMap(([name, value]) => [value].flat().map((each) => [name, each]));
  const text = String(new URLSearchParams(pairs.filter(([, value]) => value)));
  return text && `?${text}`;
}

export function currentRoute() {
  // The first release named a crawl as #ID.
  if (/^#[^/]/.test(location.hash)) history.replaceState(null, "", `#/crawls/${location.hash.slice(1)}`);
  const [, path, query] = /^#?\/?([^?]*)(.*)$/s.exec(location.hash);
  return { path: path.split("/"), query: Object.fromEntries(new URLSearchParams(query)) };
}

export const crawlAddress = (id, tab = "", query = {}) => `#/crawls/${id}${tab && "/"}${tab}${queryString(query)}`;

// Puts a view's filters in its address, without opening it anew.
export function remember(changes) {
  const { path, query } = currentRoute();
  history.replaceState(null, "", `#/${path.join("/")}${queryString({ ...query, ...changes })}`);
}

export const refreshView = () => dispatchEvent(new Event("stale"));

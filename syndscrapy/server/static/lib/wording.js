// What the dashboard calls each option, and the server's sentences in those words.

export const LABELS = {
  url: "Page address",
  urls: "Start URLs",
  crawl_id: "Name",
  title: "Title",
  tags: "Tags",
  every: "Interval",
  schedule: "Cron expression",
  timezone: "Time zone",
  when: "Conditions",
  notify: "Receivers",
  webhook: "Webhook URL",
  digest: "Daily digest at",
  alert_after: "Failed checks before an alert",
  watch_selector: "Watch only",
  ignore_selector: "Ignore elements",
  ignore_text: "Ignore text",
  ignore_order: "Ignore the order of items",
  fields: "Fields",
  each: "Each item",
  keep_versions: "Earlier versions to keep",
  offers: "Read price and stock",
  scope: "Links to follow",
  max_pages: "Most pages",
  max_depth: "Most depth",
  include: "Follow only URLs that match",
  exclude: "Leave out URLs that match",
  content_types: "Media types",
  follow_traps: "Follow endless URL families",
  follow_actions: "Follow links that act",
  render: "Use a browser",
  browser: "Use a browser",
  browser_enabled: "Use a browser",
  wait_for: "Wait for element",
  wait_ms: "Extra wait, in milliseconds",
  expand: "Press “load more”",
  expand_limit: "Most presses",
  steps: "Steps",
  login_url: "Sign-in page",
  login: "Sign-in fields",
  header: "Request headers",
  locale: "Language",
  delay: "Gap between requests, in seconds",
  timeout: "Timeout, in seconds",
  retry_failed: "Retry failed pages",
};

const REASONS = {
  robots_denied: "Forbidden by robots.txt",
  egress_denied: "Refused address",
  out_of_scope: "Out of scope",
  action: "Link that acts",
  max_depth: "Too deep",
  trap: "Endless family",
  url_too_long: "Too long",
};

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const spaced = (name) => capital(name.replaceAll("_", " "));
export const reasonName = (reason) => REASONS[reason] ?? spaced(reason);

function flagInWords(_, flag) {
  const name = flag.replaceAll("-", "_");
  return Object.hasOwn(LABELS, name) ? `“${LABELS[name]}”` : `the server’s “${flag.replaceAll("-", " ")}” setting`;
}

// Flags and options get their labels, advice for a shell goes, and times become local.
export function plain(sentence) {
  const text = sentence
    .replace(/(?:[;,] (?:or [^;,']*)?)'syndscrapy [^']*'[^;]*/g, "")
    .replace(/(?<!\S)http_(\d{3})\b/g, "HTTP $1")
    .replace(/^([a-z_]+): /, (whole, name) => (Object.hasOwn(LABELS, name) ? `${LABELS[name]}: ` : whole))
    .replace(/(?<=operator's )--([a-z-]+)/g, (_, flag) => `“${flag.replaceAll("-", " ")}” setting`)
    .replace(/(?<![^\s(])--([a-z]+(?:-[a-z]+)*)/g, flagInWords)
    .replace(/(?<![^\s(])[a-z]+(?:_[a-z]+)+(?![^\s),;.])/g, (name) => (LABELS[name] ? `“${LABELS[name]}”` : name))
    .replace(/(?<!\S)(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d)?)(?:Z| UTC)/g, (_, day, time) =>
      new Date(`${day}T${time}Z`).toLocaleString(),
    );
  return /^\S*[:/.]\S/.test(text) ? text : capital(text);
}

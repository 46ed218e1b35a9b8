// Reading a list of URLs as people type or paste it.

const BEFORE_SCHEME = /[,;]+(?=https?:\/\/|www\.)/i;
const BEFORE_HOST = /[,;]+(?=(?:[\w-]+\.)+(?:[a-z]{2,}|\d+)(?::\d+)?(?:[/,;]|$))/i;
const HAS_SCHEME_AND_PATH = /^https?:\/\/[^/,;]+\//i;

// A comma inside a URL, as in /map/51.5,-0.1, stays.
export function splitUrls(text) {
  const urls = text
    .split(/\s+/)
    .flatMap((part) => part.split(BEFORE_SCHEME))
    .flatMap((part) => (HAS_SCHEME_AND_PATH.test(part) ? part : part.split(BEFORE_HOST)))
    .map((part) => part.replace(/^[,;]+|[,;]+$/g, ""));
  return [...new Set(urls.filter(Boolean))];
}

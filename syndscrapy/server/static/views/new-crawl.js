// Starting a crawl of a whole site.

import { crawlPath, get, post } from "../lib/api.js";
import { box, make } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { crawlAddress, remember } from "../lib/routes.js";
import { addresses } from "../forms/addresses.js";
import { text, withoutNulls } from "../forms/controls.js";
import { editor } from "../forms/editor.js";

// To the server a known name means "resume", which would leave its pages as they were read before.
async function checkIsFree(name) {
  const known = await get(crawlPath(name)).catch((error) => (error.code === "unknown_crawl" ? null : Promise.reject(error)));
  if (!known) return;
  const message = `crawl_id: a crawl named “${name}” exists. Choose another name, or change that crawl under its Settings.`;
  throw Object.assign(new Error(message), { field: "crawl_id" });
}

export default async function newCrawl({ query }) {
  const urls = addresses("urls", query.url ?? "", (number) => `${count(number)} start URLs. The preview shows the first.`, (url) => {
    remember({ url });
    form.loadPreview();
  });
  const name = text("crawl_id", {}, { placeholder: "Optional: letters, digits, dots and hyphens" });

  async function submit(options) {
    const request = withoutNulls({ urls: urls.read(), ...name.read(), ...options });
    if (request.crawl_id) await checkIsFree(request.crawl_id);
    location.hash = crawlAddress((await post("v1/crawls", request)).crawl_id, "pages");
  }

  const form = await editor({ stored: {}, isSite: true, url: () => urls.read()[0], submitText: "Start the crawl", submit });
  form.element.querySelector("form .card .stack").prepend(name.element);
  return { title: "New crawl", element: box("stack", make("h1", {}, "Crawl a whole site"), urls.element, form.element) };
}

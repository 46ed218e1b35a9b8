// Adding a watch: a URL, its preview, and then what to watch and whom to tell.

import { post } from "../lib/api.js";
import { box, make } from "../lib/dom.js";
import { count, counted } from "../lib/format.js";
import { toast } from "../lib/messages.js";
import { crawlAddress, remember } from "../lib/routes.js";
import { addresses } from "../forms/addresses.js";
import { withoutNulls } from "../forms/controls.js";
import { editor } from "../forms/editor.js";

export default async function addWatch({ query }) {
  const several = (number) => `${count(number)} addresses: each becomes a watch with these settings. The preview shows the first.`;
  const urls = addresses("url", query.url ?? "", several, (url) => {
    remember({ url });
    form.loadPreview();
  });

  async function submit(options) {
    const [wanted, added] = [urls.read(), []];
    try {
      for (const url of wanted) added.push(await post("v1/watches", { url, ...withoutNulls(options) }));
    } catch (error) {
      urls.set(wanted.slice(added.length));
      if (added.length) toast(`Added ${counted(added.length, "watch", "watches")}. The addresses that are left were not added.`);
      throw error;
    }
    location.hash = added.length === 1 ? crawlAddress(added[0].crawl_id) : "#/";
    toast(`Added ${counted(added.length, "watch", "watches")}.`);
  }

  const stored = { offers: true, every: 3600 };
  const form = await editor({ stored, url: () => urls.read()[0], submitText: "Start watching", submit });
  if (query.url) form.loadPreview();
  return { title: "Add a watch", element: box("stack", make("h1", {}, "Add a watch"), urls.element, form.element) };
}

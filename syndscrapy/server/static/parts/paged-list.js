// A tab's list that is read a page at a time, with its filters and its place kept in the address.

import { latestOnly } from "../lib/api.js";
import { box, fill } from "../lib/dom.js";
import { toast } from "../lib/messages.js";
import { remember } from "../lib/routes.js";
import { plain } from "../lib/wording.js";
import { offsetPager } from "./table.js";

export const PAGE_SIZE = 50;

// `read(state)` gives `{items, total, hasMore}` from `state.from` on, and `draw(answer, state)` shows them.
export function pagedList(query, read, draw) {
  const state = { ...query, from: Math.max(0, Number(query.from) || 0) };
  const element = box("");
  const refresh = latestOnly(
    () => read(state),
    (answer) => {
      const place = { offset: state.from, size: PAGE_SIZE, shown: answer.items.length, total: answer.total, hasMore: answer.hasMore };
      fill(element, [answer, state], () => [draw(answer, state), offsetPager(place, (from) => change({ from }))]);
    },
  );

  function change(changes) {
    remember(Object.assign(state, { from: 0 }, changes));
    return refresh().catch((error) => toast(plain(error.message), { isError: true }));
  }

  return { element, refresh, change };
}

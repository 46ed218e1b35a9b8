// Times in the reader's own zone, and the filter on problems and changes.
const localTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "long" });
for (const time of document.querySelectorAll("time")) {
  time.dateTime = time.title = time.textContent;
  time.textContent = localTime.format(new Date(time.dateTime));
}

function narrow() {
  const words = byId("narrow").value.toLowerCase().split(/\s+/).filter(Boolean);
  const kind = byId("kind").value;
  const fits = (element) => {
    const text = [element.textContent, ...[...element.querySelectorAll("a")].map((link) => link.href)].join(" ");
    return words.every((word) => text.toLowerCase().includes(word));
  };
  let [shown, all] = [0, 0];
  for (const group of document.querySelectorAll(".group")) {
    const rows = group.dataset.change ? [group] : [...group.querySelectorAll("tbody tr")];
    for (const row of rows) row.hidden = !fits(row) || (kind !== "" && kind !== (group.dataset.change ?? "problem"));
    const left = rows.filter((row) => !row.hidden).length;
    group.hidden = !left;
    if (left && words.length) group.open = true;
    [shown, all] = [shown + left, all + rows.length];
  }
  byId("narrowed").textContent = `${shown.toLocaleString("en")} of ${all.toLocaleString("en")}`;
}

byId("narrow").oninput = byId("kind").onchange = narrow;
narrow();

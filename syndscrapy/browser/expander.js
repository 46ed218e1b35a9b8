// Finds and works what makes a list grow. Runs beside reader.js, in the world that the page cannot see.
globalThis.expander ||= (() => {
  const CONTROLS = "a, button, input[type=button], input[type=submit], [role=button]";
  const LIKE_CONTROLS = `${CONTROLS}, [onclick], [class*=more i], [id*=more i]`;
  const MOST_LINKS = 100000, MOST_CONTROLS = 200, LONGEST_LABEL = 80, SCREENS_A_ROUND = 100;
  const links = new Set();
  let offered = [];
  // How many nodes each element has gained since the last scroll. The one with the most is the list.
  const gains = new Map();
  new MutationObserver(records => {
    for (const { target, addedNodes } of records) {
      const added = [...addedNodes].filter(node => node.nodeType === Node.ELEMENT_NODE).length;
      if (added) gains.set(target, (gains.get(target) ?? 0) + added);
    }
  }).observe(document, { subtree: true, childList: true });

  function everywhere(selector, root = document) {
    const hosts = [...root.querySelectorAll("*")].filter(each => each.shadowRoot);
    return [...root.querySelectorAll(selector), ...hosts.flatMap(host => everywhere(selector, host.shadowRoot))];
  }

  const linksNow = () => everywhere("a[href]").map(link => link.href).filter(href => typeof href === "string");
  const collect = () => { for (const href of linksNow()) if (links.size < MOST_LINKS) links.add(href); };
  const labelOf = each => (each.textContent.trim() || each.value || each.ariaLabel || "").toString().trim();
  const isUsable = each =>
    each.checkVisibility({ visibilityProperty: true }) && !each.matches(":disabled, [aria-disabled=true]");

  function describe(control) {
    const form = control.type === "submit" && control.form;
    const ofForm = name => control.getAttribute("form" + name) ?? form.getAttribute(name) ?? "";
    const target = form ? ofForm("action") : control.getAttribute("href");
    return {
      label: labelOf(control).replace(/\s+/g, " ").toWellFormed(),
      url: target && !/^\s*(#|javascript:)/i.test(target) ? URL.parse(target, document.baseURI)?.href ?? "" : "",
      attributes: Object.fromEntries([...control.attributes].map(each => [each.name, each.value.slice(0, 500)])),
      posts: !!form && ofForm("method").toLowerCase() === "post",
    };
  }

  const frame = () => new Promise(done => {
    requestAnimationFrame(() => requestAnimationFrame(done));
    setTimeout(done, 200);
  });

  function panes() {
    const scrolls = each => each.clientHeight > 150 && each.scrollHeight > each.clientHeight + 10 &&
      /auto|scroll/.test(getComputedStyle(each).overflowY);
    const area = each => each.clientHeight * each.clientWidth;
    const inner = everywhere("*").filter(scrolls).sort((a, b) => area(b) - area(a)).slice(0, 2);
    return [...new Set([document.scrollingElement, ...inner])].filter(Boolean);
  }

  return {
    // The controls whose label has one of the words of `hint`. A click on a part of a control is a click on it.
    controls(hint) {
      const pattern = new RegExp(hint, "i");
      const fits = each => each.textContent.length < 500 && pattern.test(labelOf(each));
      const isInnermost = each => each.matches(CONTROLS) || !each.querySelector(CONTROLS);
      const found = everywhere(LIKE_CONTROLS).filter(each => fits(each) && isInnermost(each));
      offered = [...new Set(found.map(each => each.closest(CONTROLS) ?? each))]
        .filter(each => labelOf(each).length <= LONGEST_LABEL && isUsable(each) && !each.closest("[role=menu], label"))
        .filter((each, _, all) => each.matches(CONTROLS) || !all.some(other => other !== each && each.contains(other)))
        .slice(0, MOST_CONTROLS);
      return offered.map(describe);
    },

    // A real click lands on whatever covers the control, which might be anything.
    press(index) {
      offered[index].scrollIntoView({ block: "center", behavior: "instant" });
      offered[index].click();
    },

    // A screen at a time, as a trigger may lie above a tall footer. True if every pane has reached its end.
    async scroll() {
      let atEnd = true;
      const [list] = [...gains].sort((a, b) => b[1] - a[1])[0] ?? [];
      gains.clear();
      for (const pane of panes()) {
        const end = pane.scrollHeight - pane.clientHeight, stride = Math.min(pane.clientHeight, innerHeight) * 0.9;
        const listEnd = list?.isConnected && pane.contains(list) ? list.getBoundingClientRect().bottom - innerHeight : 0;
        let top = Math.max(pane.scrollTop + Math.min(listEnd, 0) - stride, 0);
        for (let screens = 0; screens < SCREENS_A_ROUND && top < end + stride; screens++, top += stride) {
          pane.scrollTo({ top, behavior: "instant" });
          await frame();
          collect();
        }
        atEnd &&= top >= end + stride;
      }
      return atEnd;
    },

    linkCount() {
      collect();
      return links.size;
    },

    // The links that the page has shown, and no longer does.
    finish() {
      scrollTo({ top: 0, behavior: "instant" });
      const present = new Set(linksNow());
      return [...links].filter(href => !present.has(href));
    },
  };
})();

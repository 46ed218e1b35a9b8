// Runs in a world of its own, where the page's scripts can neither see it nor change what it calls.
globalThis.look || (() => {
  const UNSEEN = new Set(["script", "style", "noscript", "template"]);
  const WATCHED = { subtree: true, childList: true, characterData: true, attributes: true };
  let dirty = true, hasShadows = false, state;
  const observer = new MutationObserver(() => { dirty = true; });
  observer.observe(document, WATCHED);

  // The children as they are shown: those of an open shadow root, with its slots filled.
  function shown(node) {
    if (node.shadowRoot) {
      hasShadows = true;
      observer.observe(node.shadowRoot, WATCHED);
      return node.shadowRoot.childNodes;
    }
    const assigned = node.localName === "slot" ? node.assignedNodes() : [];
    return assigned.length ? assigned : node.childNodes;
  }

  function measure() {
    let digest = 0, texts = 0, start = "";
    const add = text => { for (let i = 0; i < text.length; i++) digest = (digest * 31 + text.charCodeAt(i)) | 0; };
    add(document.title);
    for (const left = document.body ? [document.body] : []; left.length;) {
      const node = left.pop();
      if (node.nodeType === Node.TEXT_NODE) {
        add(node.data);
        if (/\S/.test(node.data)) texts++;
        if (start.length < 2000 && node.data.trim()) start += node.data.trim().slice(0, 2000) + " ";
      } else if (node.nodeType === Node.ELEMENT_NODE && !UNSEEN.has(node.localName)) {
        add(node.getAttribute("href") ?? "");
        const children = shown(node);
        for (let i = children.length; i--;) left.push(children[i]);
      }
    }
    return { digest, texts, start: start.toWellFormed() };
  }

  function flattened(node, inert) {
    if (node.localName === "noscript" || node.localName === "template") return inert.importNode(node, true);
    const copy = inert.importNode(node, false);
    for (const child of shown(node)) copy.append(flattened(child, inert));
    return copy;
  }

  globalThis.look = roots => {
    const mutated = dirty;
    if (dirty) state = measure();
    dirty = false;
    const isEmpty = node => !node.textContent.trim() && !node.querySelector("img, video, canvas");
    return {
      ...state,
      mutated,
      parsed: document.readyState !== "loading",
      scripted: document.scripts.length > 0 || !!document.querySelector("[onload]"),
      hollow: !hasShadows && [...document.querySelectorAll(roots)].some(isEmpty),
    };
  };

  // Null if it is longer than `limit`.
  globalThis.source = (url, limit) => {
    measure();
    let root = document.documentElement;
    // A router may have changed the address that relative links start from.
    const first = new URL(url), isElsewhere = first.origin !== location.origin || first.pathname !== location.pathname;
    const moved = isElsewhere && !document.querySelector("base[href]");
    if (root && (hasShadows || moved)) {
      const inert = document.implementation.createHTMLDocument();
      root = flattened(root, inert);
      if (moved) root.querySelector("head")?.prepend(Object.assign(inert.createElement("base"), { href: location.href }));
    }
    const html = (document.doctype ? "<!DOCTYPE html>" : "") + (root?.outerHTML ?? "");
    return html.length > limit ? null : html.toWellFormed();
  };
})();

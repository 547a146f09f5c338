// Forms that post without leaving the page, and pages that redraw in place when their data changes.
"use strict";

const app = (() => {
  const csrf = document.querySelector('meta[name="csrf-token"]').content;
  const headers = { "X-Requested-With": "fetch", "X-CSRF-Token": csrf };
  const main = document.getElementById("main");
  const here = () => location.pathname + location.search;
  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const parse = (html) => new DOMParser().parseFromString(html, "text/html");
  const on = (type, selector, listener) =>
    document.addEventListener(type, (event) => {
      const target = event.target.closest?.(selector);
      if (target) listener(target, event);
    });

  // Forms with text that is not saved yet. A redraw leaves them alone.
  const unsaved = new WeakSet();
  on("input", "form", (form) => unsaved.add(form));
  on("reset", "form", (form) => unsaved.delete(form));

  // Changes `old` to match `fresh`, keeping the nodes that stay, and with them focus and scrolling.
  function morph(old, fresh) {
    if (old.nodeType !== Node.ELEMENT_NODE) return void (old.nodeValue = fresh.nodeValue);
    if (unsaved.has(old) || old.matches("dialog[open], [data-kept]")) return;
    for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
      const value = fresh.getAttribute(name);
      if (name === "open" || value === old.getAttribute(name)) continue;
      if (value === null) old.removeAttribute(name);
      else old.setAttribute(name, value);
    }
    const key = (node) => node.nodeName + (node.getAttribute?.("id") ?? "");
    const spare = Map.groupBy(old.childNodes, key);
    const pairs = [...fresh.childNodes].map((node) => [spare.get(key(node))?.shift(), node]);
    // Not node.remove(), which a form's field of that name hides.
    for (const nodes of spare.values()) nodes.forEach((node) => old.removeChild(node));
    pairs.forEach(([kept, node], place) => {
      if (old.childNodes[place] !== (kept ?? node)) old.insertBefore(kept ?? node, old.childNodes[place] ?? null);
      if (kept) morph(kept, node);
    });
  }

  function draw(html) {
    const page = parse(html);
    const focused = document.activeElement.id;
    morph(main, page.getElementById("main"));
    document.title = page.title;
    if (focused && document.activeElement === document.body) document.getElementById(focused)?.focus();
    document.dispatchEvent(new Event("drawn"));
  }

  let asked = 0;
  async function refresh() {
    const turn = ++asked;
    const response = await fetch(here(), { headers }).catch(() => null);
    if (!response) return;
    const text = await response.text();
    if (turn !== asked) return;
    if (response.ok) draw(text);
    else if (response.status < 500) refused(problemIn(text));
  }

  function toast(text, { danger = false, offer, accept } = {}) {
    const box = element("div", { className: danger ? "toast danger" : "toast", textContent: text });
    if (offer) box.append(element("button", { textContent: offer, onclick: () => (box.remove(), accept()) }));
    document.getElementById("toasts").replaceChildren(box);
    setTimeout(() => box.remove(), danger || offer ? 12000 : 4000);
  }

  function announce({ notice, undo }) {
    const accept = () => post("/undo", { of_correlation: undo });
    if (notice) toast(notice, undo ? { offer: "Undo", accept } : {});
  }

  function problemIn(text) {
    try {
      return JSON.parse(text);
    } catch {
      return { message: "The server cannot be reached.", hint: "What you typed is still here. Try again." };
    }
  }

  function refused({ message, hint = "", override }, form, retry) {
    const text = `${message} ${hint}`;
    // A toast would be behind an open dialog.
    if (form?.closest("dialog[open]")) {
      form.append(element("p", { className: "notice danger refusal", role: "alert", textContent: text }));
    } else if (override) {
      toast(message, { danger: true, offer: override.offer, accept: () => retry(override.field) });
    } else toast(text, { danger: true });
  }

  // Resolves to whether the server took it.
  async function post(url, fields, form) {
    const body = fields instanceof FormData ? fields : new URLSearchParams({ back: here(), ...fields });
    const response = await fetch(url, { method: "POST", headers, body }).catch(() => null);
    const text = (await response?.text()) ?? "";
    const isPage = response?.headers.get("content-type")?.startsWith("text/html") && text.includes('id="main"');
    if (!response?.ok && !isPage) {
      refused(problemIn(text), form, (field) => {
        // The text may have been changed since it was refused.
        if (field === "overwrite") new FormData(form).forEach((value, name) => body.set(name, value));
        body.set(field, "true");
        post(url, fields instanceof FormData ? body : Object.fromEntries(body), form);
      });
      return false;
    }
    form?.closest("dialog")?.close();
    if (isPage) {
      form?.reset();
      asked++;
      draw(text);
      return response.ok;
    }
    const answer = JSON.parse(text);
    if (new URL(answer.location, location).pathname !== location.pathname || !sameQuery(answer.location)) {
      sessionStorage.setItem("notice", text);
      form?.reset();
      location.assign(answer.location);
      return true;
    }
    form?.closest("details[data-folds]")?.removeAttribute("open");
    if (form?.matches("[data-instant]")) unsaved.delete(form);
    else form?.reset();
    await refresh();
    if (form?.matches("[data-instant]")) form.reset();
    announce(answer);
    return true;
  }

  function sameQuery(url) {
    const filled = (search) => String([...new URLSearchParams(search)].filter(([, value]) => value));
    return filled(new URL(url, location).search) === filled(location.search);
  }

  on("submit", 'form[method="post"]:not([data-plain])', async (form, event) => {
    event.preventDefault();
    const question = event.submitter?.dataset.confirm ?? form.dataset.confirm;
    if (form.ariaBusy || (question && !confirm(question))) return;
    const url = event.submitter?.getAttribute("formaction") ?? form.getAttribute("action") ?? here();
    form.querySelector(".refusal")?.remove();
    form.ariaBusy = "true";
    const taken = await post(url, new FormData(form, event.submitter), form).finally(() => (form.ariaBusy = null));
    // A control that saves by itself must not go on showing what was refused.
    if (!taken && form.matches("[data-instant]")) form.reset();
  });
  on("change", "form[data-instant]", (form) => form.requestSubmit());
  on("click", "[data-opens]", (opener, event) => {
    event.preventDefault();
    document.getElementById(opener.dataset.opens).showModal();
  });
  on("click", "[data-folds]:not([open]) > summary", (summary, event) => {
    event.preventDefault();
    summary.parentElement.open = true;
    summary.parentElement.querySelector("textarea").focus();
  });
  // The form was left alone while it was typed in, so it may be behind.
  on("click", '[data-folds] [type="reset"]', (button) => ((button.closest("details").open = false), refresh()));
  on("click", "[data-closes]", (button) => button.closest("dialog").close());

  // A browser has six connections to a server, so only a tab in view holds a stream.
  let stream, busy, stale;
  async function catchUp() {
    stale = true;
    if (busy) return;
    busy = true;
    while (stale) {
      stale = false;
      await refresh();
      await new Promise((resolve) => setTimeout(resolve, 250));
    }
    busy = false;
  }
  function listen() {
    stream?.close();
    if (!main.dataset.live || document.hidden) return;
    const own = (stream = new EventSource(main.dataset.live));
    own.onmessage = catchUp;
    // It reconnects by itself, except after an answer that is not a stream.
    own.onerror = () => own.readyState === EventSource.CLOSED && setTimeout(listen, 10000);
    own.addEventListener("problem", catchUp);
  }
  document.addEventListener("visibilitychange", listen);
  listen();

  announce(JSON.parse(sessionStorage.getItem("notice") ?? "{}"));
  sessionStorage.removeItem("notice");
  return { headers, on, post, refresh, toast };
})();

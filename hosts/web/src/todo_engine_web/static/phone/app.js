// The phone app: #WEB-42 is an item, and no hash is the queue.
import { call, Offline, session, signOut } from "./api.js";
import { h } from "./dom.js";
import { forget, keep, recall } from "./store.js";
import { detail, message, queue } from "./views.js";

const REFRESH_MS = 30_000;
const [view, back, offline, problem, composer] = ["view", "back", "offline", "problem", "composer"].map((id) =>
  document.getElementById(id),
);
const [text, send] = [composer.elements.body, composer.querySelector("button")];
// Counts reads and writes, so that an answer which something newer has overtaken is dropped.
let turn = 0;
let drawn = null;

const openId = () => /^#(\w+-\d+)$/.exec(location.hash)?.[1];
const saved = (id) => (id ? `saved.item.${id}` : "saved.queue");

function tell(words, hint = "") {
  problem.replaceChildren(...(words ? [h("strong", {}, words), ` ${hint}`] : []));
  problem.hidden = !words;
}

function show(nodes) {
  const focused = document.activeElement?.id;
  view.replaceChildren(h("div", {}, nodes));
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

function draw(id, data) {
  const state = JSON.stringify([id, data]);
  if (state === drawn) return;
  drawn = state;
  const me = recall("me");
  composer.hidden = !id || me?.role === "viewer";
  if (!data) show([]);
  else show(id ? detail(data, me, (status) => move(id, data, status)) : queue(data, me?.name));
}

function failed(error, unsent) {
  offline.hidden = !(error instanceof Offline);
  if (error.status === 401) {
    // Drafts wait for the same person to come back, and `identify` drops them for anyone else.
    forget("saved.");
    location.assign("/sign-in?next=/m");
  } else if (offline.hidden) tell(error.message, unsent);
  else if (unsent) tell(unsent);
}

async function identify() {
  await session();
  const { id, name, role } = await call("GET", "/members/me");
  if (recall("me")?.id !== id) {
    forget();
    text.value = "";
    draw(openId(), null);
  }
  keep("me", { id, name, role });
}

async function refresh({ withIdentity = false } = {}) {
  const [id, mine] = [openId(), ++turn];
  try {
    if (withIdentity || !recall("me")) await identify();
    const data = await call("GET", id ? `/work-items/${id}` : "/members/inbox?limit=100");
    if (mine !== turn) return;
    offline.hidden = true;
    if (!id) forget("saved.item.", data.assigned.map((item) => saved(item.id)));
    keep(saved(id), data);
    draw(id, data);
  } catch (error) {
    if (mine !== turn) return;
    if (error.status === 404) {
      keep(saved(id), null);
      drawn = null;
      return show(message("Not found", error.message));
    }
    failed(error);
    if (!offline.hidden) draw(id, recall(saved(id)) ?? fromQueue(id));
    if (!view.textContent) show(message("Nothing saved", "This loads once the server answers."));
  }
}

// An item that was never opened can still be read offline, without its comments and parts.
function fromQueue(id) {
  const item = recall(saved())?.assigned.find((each) => each.id === id);
  return item && { ...item, blocked_by: [], children: [], comments: [] };
}

async function move(id, item, status) {
  if (status === item.status) return;
  tell("");
  let isRefused = false;
  try {
    await call("PATCH", `/work-items/${id}`, { status, expected_version: item.version });
  } catch (error) {
    failed(error, "The status was not changed.");
    isRefused = error.status === 409;
  }
  await refresh();
  if (isRefused && openId() === id && recall(saved(id))?.version !== item.version) {
    tell(`${id} has changed since it was loaded.`, "This is how it stands now. Choose the status again.");
  }
}

function open() {
  const id = openId();
  back.hidden = !id;
  text.value = recall(`draft.${id}`)?.body ?? "";
  tell("");
  draw(id, recall(saved(id)) ?? fromQueue(id));
}

// The key goes with the text, so sending it again after a lost answer makes no second comment.
text.addEventListener("input", () => {
  const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
  keep(`draft.${openId()}`, text.value ? { body: text.value, key } : null);
});

composer.addEventListener("submit", async (event) => {
  event.preventDefault();
  const id = openId();
  const draft = recall(`draft.${id}`);
  if (!draft) return;
  tell("");
  send.disabled = true;
  try {
    await call("POST", `/work-items/${id}/comments`, { body: draft.body, idempotency_key: draft.key });
    // What was typed while it was on its way stays.
    if (recall(`draft.${id}`)?.key === draft.key) {
      keep(`draft.${id}`, null);
      if (openId() === id) text.value = "";
    }
    await refresh();
    [...view.querySelectorAll(".m-comment")].at(-1)?.scrollIntoView({ block: "center" });
  } catch (error) {
    failed(error, "Your comment was not sent. It is kept here.");
  } finally {
    send.disabled = false;
  }
});

document.getElementById("sign-out").addEventListener("click", async () => {
  turn++;
  try {
    await signOut();
  } catch (error) {
    return failed(error, "Signing out needs a connection.");
  }
  forget();
  for (const name of (await window.caches?.keys()) ?? []) if (name.startsWith("todo-engine")) await caches.delete(name);
  await (await navigator.serviceWorker?.getRegistration())?.unregister();
  location.replace("/sign-in?next=/m");
});

addEventListener("hashchange", async () => {
  open();
  scrollTo(0, 0);
  await refresh();
  if (document.activeElement !== text) view.querySelector("h1")?.focus({ preventScroll: true });
});
addEventListener("offline", () => (offline.hidden = false));
addEventListener("online", () => refresh({ withIdentity: true }));
document.addEventListener("visibilitychange", () => document.hidden || refresh({ withIdentity: true }));
setInterval(() => document.hidden || refresh(), REFRESH_MS);

navigator.serviceWorker?.register("/m/worker.js", { scope: "/m" });
// Nothing saved is shown before the server has said whose phone this is, or has failed to answer.
await identify().catch(failed);
open();
await refresh();

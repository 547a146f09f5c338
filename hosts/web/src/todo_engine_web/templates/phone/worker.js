// Keeps the app's own files, so that it opens offline. It never keeps an answer of the API.
// {{ versions|join(" ") }}
const CACHE = "todo-engine-shell";
const FILES = {{ files|tojson }};
const PATIENCE_MS = 3000;

async function renew() {
  const cache = await caches.open(CACHE);
  await cache.addAll(FILES);
  for (const request of await cache.keys()) if (!isOwn(request)) await cache.delete(request);
}

function isOwn(request) {
  const url = new URL(request.url);
  return request.method === "GET" && url.origin === location.origin && FILES.includes(url.pathname + url.search);
}

async function answer(request) {
  const kept = await caches.match(request, { cacheName: CACHE, ignoreVary: true });
  if (!kept) return fetch(request);
  const fresh = await fetch(request.url, { signal: AbortSignal.timeout(PATIENCE_MS) }).catch(() => null);
  return fresh?.ok ? fresh : kept;
}

addEventListener("install", (event) => event.waitUntil(renew().then(() => skipWaiting())));
addEventListener("activate", (event) => event.waitUntil(clients.claim()));
addEventListener("fetch", (event) => isOwn(event.request) && event.respondWith(answer(event.request)));

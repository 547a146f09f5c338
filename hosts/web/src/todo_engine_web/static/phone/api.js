// The REST API, with the cookie of the web app's sign-in.
const PATIENCE_MS = 15_000;

export class Offline extends Error {}

async function send(url, options) {
  let response, answer;
  try {
    response = await fetch(url, { ...options, signal: AbortSignal.timeout(PATIENCE_MS) });
    answer = await response.json();
  } catch {
    // An answer that is not JSON is a proxy's or a hotspot's, and not the server's.
    throw new Offline();
  }
  // The hint is left out, as it tells a program what to call next.
  if (!response.ok) throw Object.assign(new Error(answer.message), { status: response.status });
  return answer;
}

// It is asked for each time, as another tab may have signed in anew. That also renews the sign-in.
export async function session() {
  const { csrf } = await send("/m/session", { headers: { "X-Requested-With": "fetch" } });
  return { "X-CSRF-Token": csrf, "X-Requested-With": "fetch" };
}

export async function call(method, path, body) {
  const headers = body && { ...(await session()), "Content-Type": "application/json" };
  return send(`/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
}

export async function signOut() {
  try {
    await send("/sign-out", { method: "POST", headers: await session(), body: new URLSearchParams({ back: "/m" }) });
  } catch (error) {
    if (error.status !== 401) throw error;
  }
}

// What the phone keeps: the last answers, to read offline, and text that is not yet sent.
const PREFIX = "todo-engine.m.";
// Where the browser refuses storage, things last as long as the page.
const memory = new Map();

export function recall(name) {
  try {
    return memory.get(name) ?? JSON.parse(localStorage.getItem(PREFIX + name));
  } catch {
    return null;
  }
}

export function keep(name, value) {
  try {
    if (value === null) localStorage.removeItem(PREFIX + name);
    else localStorage.setItem(PREFIX + name, JSON.stringify(value));
    memory.delete(name);
  } catch {
    memory.set(name, value);
  }
}

export function forget(start = "", spared = []) {
  let names = [...memory.keys()];
  try {
    const own = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
    names = names.concat(own.map((key) => key.slice(PREFIX.length)));
  } catch {
    // Nothing was stored.
  }
  for (const name of names) if (name.startsWith(start) && !spared.includes(name)) keep(name, null);
}

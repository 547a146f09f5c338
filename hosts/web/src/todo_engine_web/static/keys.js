// The keyboard, and search from anywhere.
"use strict";

(() => {
  const palette = document.getElementById("palette");
  const hits = document.getElementById("hits");
  const box = palette.querySelector("input");

  function step(within, by, first) {
    const stops = [first, ...within.querySelectorAll("[data-stop]")].filter((each) => each?.checkVisibility());
    stops[Math.max(0, stops.indexOf(document.activeElement) + by)]?.focus();
  }

  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    const command = event.metaKey || event.ctrlKey;
    const isTyping = target.matches('input:not([type="checkbox"]), textarea, select');
    const shortcut = [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key === key);
    if (command && key === "k") palette.showModal();
    else if (command && key === "Enter" && target.form) target.form.requestSubmit();
    else if (palette.open && (key === "ArrowDown" || key === "ArrowUp")) step(hits, key === "ArrowUp" ? -1 : 1, box);
    else if (command || event.altKey || isTyping || document.querySelector("dialog[open]")) return;
    else if (key === "j" || key === "k") step(document.getElementById("main"), key === "j" ? 1 : -1);
    else if (key === "x") target.closest(".row")?.querySelector('[type="checkbox"]')?.click();
    else if (shortcut) shortcut.click();
    else return;
    event.preventDefault();
  });

  let timer;
  box.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(async () => {
      const q = box.value;
      const response = await fetch(`/search/hits?${new URLSearchParams({ q })}`, { headers: app.headers });
      const html = response.ok ? await response.text() : "";
      if (q === box.value) hits.innerHTML = html;
    }, 80);
  });
  palette.addEventListener("click", (event) => event.target === palette && palette.close());
})();

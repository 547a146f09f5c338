// Moving cards on the board, and opening the tree.
"use strict";

(() => {
  const move = (card, column) =>
    column && !column.contains(card) && app.post(`/items/${card.dataset.item}`, { status: column.dataset.status });
  let dragged;
  app.on("dragstart", "[data-item]", (card) => (dragged = card));
  app.on("dragend", "[data-item]", () => (dragged = null));
  app.on("dragover", "[data-status]", (column, event) => {
    if (!dragged) return;
    event.preventDefault();
    column.classList.add("target");
  });
  app.on("dragleave", "[data-status]", (column) => column.classList.remove("target"));
  app.on("drop", "[data-status]", (column, event) => {
    event.preventDefault();
    column.classList.remove("target");
    move(dragged, column);
  });
  app.on("keydown", '[data-item][draggable="true"]', (card, event) => {
    const side = { ArrowLeft: "previousElementSibling", ArrowRight: "nextElementSibling" }[event.key];
    if (!event.shiftKey || !side) return;
    event.preventDefault();
    move(card, card.closest("[data-status]")[side]);
  });

  async function rows(url) {
    const response = await fetch(url, { headers: app.headers }).catch(() => null);
    if (response?.ok) return response.text();
    app.toast("These items could not be loaded.", { danger: true });
  }
  app.on("click", "[data-branch]", async (button) => {
    const isOpen = button.ariaExpanded === "true";
    const html = !isOpen && (await rows(button.dataset.branch));
    const branch = button.closest("li");
    branch.querySelector(":scope > ul")?.remove();
    if (html) branch.insertAdjacentHTML("beforeend", `<ul class="rows">${html}</ul>`);
    button.ariaExpanded = String(Boolean(html));
  });
  app.on("click", "[data-more]", async (button) => {
    const html = await rows(button.dataset.more);
    if (html) button.closest("li").outerHTML = html;
  });
})();

import { h, icon, prose } from "./dom.js";

const STATUSES = {
  backlog: "Backlog",
  todo: "Todo",
  in_progress: "In progress",
  in_review: "In review",
  done: "Done",
  cancelled: "Cancelled",
};

const day = (text) =>
  new Date(`${text}T00:00`).toLocaleDateString(undefined, { month: "short", day: "numeric" });
const moment = (text) =>
  new Date(text).toLocaleString(undefined, { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });
const who = (name, person) => (person ? `${name} for ${person}` : name);
const mark = (status) => icon(status);
const section = (title, count, ...content) =>
  h("section", {}, h("h2", {}, title, count > 0 && h("span", { class: "m-count" }, `${count}`)), content);

function facts(item, me) {
  return [
    item.priority && item.priority !== "medium" && h("span", { class: `m-priority ${item.priority}` }, item.priority),
    item.blocked && h("span", { class: "m-blocked" }, "Blocked"),
    item.due_date && h("span", {}, `Due ${day(item.due_date)}`),
    item.assignee && item.assignee !== me && h("span", {}, item.assignee),
  ];
}

function row(item, me) {
  const text = h("span", {}, h("span", { class: "m-title" }, item.title));
  if (!item.id) return h("li", {}, h("span", { class: "m-row" }, mark("todo"), text));
  text.append(h("span", { class: "m-facts" }, h("span", {}, item.id), facts(item, me)));
  return h("li", {}, h("a", { class: "m-row", href: `#${item.id}` }, mark(item.status), text));
}

const rows = (items, me) => h("ul", { class: "m-rows" }, items.map((item) => row(item, me)));

export function message(title, text) {
  return h("div", { class: "m-empty" }, h("h1", { tabindex: -1 }, title), h("p", {}, text));
}

// The server's order is kept: a heading only marks where the status changes.
export function queue(inbox, me) {
  if (!inbox.assigned.length) return message("All clear", "Nothing is assigned to you or your teams.");
  const groups = [];
  for (const item of inbox.assigned) {
    if (groups.at(-1)?.[0].status === item.status) groups.at(-1).push(item);
    else groups.push([item]);
  }
  return [
    h("h1", { tabindex: -1 }, "My work"),
    groups.map((items) => section(STATUSES[items[0].status], items.length, rows(items, me))),
    inbox.assigned_count > inbox.assigned.length &&
      h("p", { class: "m-note" }, `These are the first ${inbox.assigned.length}. More appear as you finish them.`),
  ];
}

function statusPicker(item, disabled, onStatus) {
  const choice = ([status, label]) =>
    h(
      "button",
      { id: `to-${status}`, disabled, "aria-pressed": `${status === item.status}`, onclick: () => onStatus(status) },
      mark(status),
      label,
    );
  return h("div", { class: "m-statuses", role: "group", "aria-label": "Status" }, Object.entries(STATUSES).map(choice));
}

const criterion = ({ text, checked }) =>
  h("li", {}, h("label", {}, h("input", { type: "checkbox", disabled: true, checked }), text));

const comment = (each) =>
  h(
    "article",
    { class: "m-comment" },
    h("p", { class: "m-facts" }, h("strong", {}, who(each.author, each.acting_for)), h("span", {}, moment(each.created_at))),
    prose(each.body),
  );

export function detail(item, member, onStatus) {
  const [me, criteria] = [member?.name, item.acceptance_criteria];
  return [
    h("p", { class: "m-facts" }, h("span", {}, item.id), facts(item, me)),
    h("h1", { tabindex: -1 }, item.title),
    item.claim && h("p", { class: "m-note" }, `Held by ${who(item.claim.holder, item.claim.acting_for)}`),
    statusPicker(item, member?.role === "viewer", onStatus),
    item.description && prose(item.description),
    criteria.length > 0 && section("Acceptance criteria", 0, h("ul", { class: "m-criteria" }, criteria.map(criterion))),
    item.blocked_by.length > 0 && section("Blocked by", item.blocked_by_count, rows(item.blocked_by, me)),
    item.children.length > 0 && section("Parts", item.child_count, rows(item.children, me)),
    item.comments.length > 0 && section("Comments", item.comment_count, item.comments.map(comment)),
    h("p", { class: "m-note" }, h("a", { href: `/items/${item.id}` }, "Open the full page")),
  ];
}

// Strings always become text nodes, so nothing from the server is ever read as HTML.
export function h(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

export function icon(name) {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("class", `icon is-${name}`);
  svg.setAttribute("aria-hidden", "true");
  use.setAttribute("href", `${document.getElementById("view").dataset.icons}#${name}`);
  svg.append(use);
  return svg;
}

const INLINE = /`([^`\n]+)`|\*\*([^*\n]+)\*\*|\[([^[\]\n]+)\]\((https?:\/\/[^\s()]+)\)/g;
const BULLET = /^\s*(?:[-*+]|(\d+)[.)])\s+(.*)/;

function inline(text) {
  const parts = [];
  let from = 0;
  for (const match of text.matchAll(INLINE)) {
    const [whole, code, strong, label, href] = match;
    parts.push(text.slice(from, match.index));
    if (href) parts.push(h("a", { href, rel: "noopener noreferrer", target: "_blank" }, label));
    else parts.push(h(code ? "code" : "strong", {}, code ?? strong));
    from = match.index + whole.length;
  }
  return [...parts, text.slice(from)];
}

// The API gives Markdown as it was written. Its common parts are laid out, and the rest reads as text.
export function prose(text) {
  const root = h("div", { class: "prose" });
  let open = null;
  for (const line of text.split(/\r?\n/)) {
    const [bullet, heading] = [BULLET.exec(line), /^#{1,6}\s+(.*)/.exec(line)];
    if (line.startsWith("```")) open = open?.localName === "pre" ? null : root.appendChild(h("pre"));
    else if (open?.localName === "pre") open.append(`${line}\n`);
    else if (!line.trim() || heading) {
      if (heading) root.append(h("p", {}, h("strong", {}, inline(heading[1]))));
      open = null;
    } else if (bullet) {
      const tag = bullet[1] ? "ol" : "ul";
      if (open?.localName !== tag) open = root.appendChild(h(tag, { start: bullet[1] }));
      open.append(h("li", {}, inline(bullet[2])));
    } else if (open?.localName === "p") open.append(h("br"), ...inline(line));
    else open = root.appendChild(h("p", {}, inline(line)));
  }
  return root;
}

// Everything on a page is built here, so other people's text only ever becomes text nodes.

/** Makes an element from "tag.class.class", optional attributes and `on...` listeners, and children. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (name.startsWith("aria-") ? value != null : value != null && value !== false) {
      element.setAttribute(name, value);
    }
  }
  return fill(element, rest);
}

/** Replaces the element's children. Lists are flattened, and what is empty, false or 0 is left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

export function button(selector, label, onclick, attributes = {}) {
  return h(`button${selector}`, { type: "button", onclick, ...attributes }, label);
}

/** Text in which `backticks` mark code and **two stars** mark strong words. */
export function prose(text) {
  return text.split(/(`[^`\n]+`|\*\*[^*\n]+\*\*)/).map((piece, index) => {
    if (index % 2 === 0) return piece;
    return piece.startsWith("`") ? h("code", piece.slice(1, -1)) : h("strong", piece.slice(2, -2));
  });
}

export const number = (value) => value.toLocaleString("en-US");

export const counted = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;

export const pageData = () => JSON.parse(document.getElementById("data").textContent);

/** Runs `actions[key]` for a key that is pressed outside any field. */
export function onKeys(actions) {
  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select, textarea")) return;
    if (!Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key](event);
  });
}

import { button, h } from "./dom.js";

function switchTheme() {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
}

export function masthead(behavior, ...controls) {
  const theme = button(".quiet.theme", "◐", switchTheme, { "aria-label": "Switch between light and dark" });
  return h("header.masthead", h("div.page", h("span.brand", "bjc"), h("span.behavior", behavior), controls, theme));
}

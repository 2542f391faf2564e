import { h } from "shared/dom.js";

export function diagramOf(boxes) {
  const drawn = ({ caption, label, tone, link }, index) => [
    index > 0 && h("div.arrow", link),
    h(
      `div.box.${tone}`,
      caption && h("span.eyebrow", tone === "forbidden" && "✕ ", caption),
      h("span", label.replaceAll('\\"', '"')),
    ),
  ];
  return h("figure.diagram", { "aria-label": "The order of events" }, boxes.map(drawn));
}

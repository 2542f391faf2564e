// How the judge's verdicts compare with known ones.
import { counted, h, number } from "shared/dom.js";
import { PLAIN_VERDICTS, VERDICTS, totalOf, verdictBadge } from "shared/verdict.js";
import { disagreementsOf, labelOf, outcomeOf, reasonOf, rows, run } from "./data.js";
import { labelControls } from "./labels.js";
import { overviewLink, trajectoryLink } from "./route.js";

const MOST_DISAGREEMENTS = 100;
const WHOLE_NAME = "Whole trajectories";

function matrixOf(matrix) {
  const cell = (label, verdict) => {
    const count = matrix[label]?.[verdict] ?? 0;
    const tone = label === verdict ? "is-true" : verdict === "error" ? "is-error" : "is-false";
    return h(count ? `td.${tone}` : "td.zero", number(count));
  };
  const verdicts = PLAIN_VERDICTS;
  const line = (label) =>
    h(
      "tr",
      h("th", { scope: "row" }, `labelled ${VERDICTS[label].word}`),
      verdicts.map((verdict) => cell(label, verdict)),
    );
  const headings = verdicts.map((verdict) => h("th", { scope: "col" }, VERDICTS[verdict].word));
  return h(
    "table.matrix",
    h("thead", h("tr", h("th", "judged"), headings)),
    h("tbody", ["true", "false", "na"].map(line)),
  );
}

function agreementCard({ rule, matrix, figures }) {
  return h(
    "section.card.padded.stack.tight",
    h("h3", rule ?? WHOLE_NAME),
    matrixOf(matrix),
    h(
      "dl.figures",
      Object.entries(figures).map(([name, text]) => [h("dt", name), h("dd", text)]),
    ),
  );
}

function disagreementItem([row, rule]) {
  return h(
    "li.stack.tight",
    h(
      "div.cluster",
      h("a", { href: trajectoryLink(row, { verdict: "disagrees" }, rule) }, row.id),
      h("strong", run.rules[rule]?.name ?? "The whole trajectory"),
      h("span.muted", "labelled"),
      verdictBadge(labelOf(row, rule)),
      h("span.muted", "judged"),
      verdictBadge(outcomeOf(row, rule)),
      labelControls(row, rule),
    ),
    reasonOf(row, rule) && h("p.muted", reasonOf(row, rule)),
  );
}

export function calibrationView() {
  const lines = run.calibration.flatMap(({ matrix }) => Object.entries(matrix));
  const labelled = totalOf(lines.map(([, counts]) => totalOf(counts)));
  const agreed = totalOf(lines.map(([label, counts]) => counts[label] ?? 0));
  const errors = totalOf(lines.map(([, counts]) => counts.error));
  const disagreements = rows.flatMap((row) => disagreementsOf(row).map((rule) => [row, rule]));
  return [
    h(
      "div",
      h("h1", `The judge agrees with ${number(agreed)} of ${counted(labelled - errors, "label")}`),
      errors && h("p.muted", `${number(errors)} more could not be judged. No rate counts them.`),
    ),
    h("div.agreements", run.calibration.map(agreementCard)),
    disagreements.length &&
      h(
        "section.card",
        h(
          "div.cluster.spread.padded",
          h("h2", "Disagreements"),
          h("a", { href: overviewLink({ verdict: "disagrees" }) }, "See them all on the map"),
        ),
        h("ul.disagreements", disagreements.slice(0, MOST_DISAGREEMENTS).map(disagreementItem)),
        disagreements.length > MOST_DISAGREEMENTS &&
          h("p.empty", `and ${number(disagreements.length - MOST_DISAGREEMENTS)} more`),
      ),
  ];
}

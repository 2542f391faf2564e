// A reader's marks on verdicts: kept in the browser, and downloaded as a labels file for `bjc calibrate`.
import { button, counted, fill, h } from "shared/dom.js";
import { VERDICTS } from "shared/verdict.js";
import { WHOLE, labelOf, rows, run, verdictOf } from "./data.js";

const STORAGE_KEY = `bjc-labels-${run.digest}`;

function storedLabels() {
  try {
    return JSON.parse(localStorage.getItem(STORAGE_KEY)) ?? {};
  } catch {
    return {}; // A sandboxed page, such as a CI artifact's preview, has no storage.
  }
}

const readerLabels = storedLabels();

const labelKey = (row, rule) => `${rule} ${row.copy} ${row.id}`;

function download() {
  const lines = rows.flatMap((row) =>
    [...run.rules.keys(), WHOLE].flatMap((rule) => {
      const verdict = readerLabels[labelKey(row, rule)] ?? labelOf(row, rule);
      return verdict ? `${JSON.stringify({ trajectory: row.id, rule: run.rules[rule]?.name ?? "", verdict })}\n` : [];
    }),
  );
  const href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
  h("a", { href, download: "labels.jsonl" }).click();
}

export const downloadButton = button(".small", "", download, { title: "For bjc calibrate --labels" });

function showLabelCount() {
  const count = Object.keys(readerLabels).length;
  downloadButton.hidden = !count;
  downloadButton.textContent = `Download labels (${counted(count, "mark")})`;
}
showLabelCount();

function storeLabel(key, verdict) {
  Object.assign(readerLabels, storedLabels(), { [key]: verdict }); // Another tab may have added some.
  if (!verdict) delete readerLabels[key];
  showLabelCount();
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify(readerLabels));
  } catch {
    addEventListener("beforeunload", (event) => event.preventDefault());
  }
}

/** Right and Wrong for one verdict and, when it is wrong, what it should have been. */
export function labelControls(row, rule) {
  const [key, verdict] = [labelKey(row, rule), verdictOf(row, rule)];
  const controls = h("div.cluster.labelling", { role: "group", "aria-label": "Is this verdict right?" });

  function choice(text, pressed, label) {
    const choose = () => {
      storeLabel(key, label);
      draw();
      [...controls.children].find((control) => control.textContent === text).focus();
    };
    return button(".small", text, choose, { "aria-pressed": pressed });
  }

  function draw() {
    const label = readerLabels[key];
    const wrong = Boolean(label) && label !== verdict;
    const others = ["true", "false", "na"].filter((other) => other !== verdict);
    fill(
      controls,
      h("span.muted", "This verdict is"),
      verdict !== "error" && choice("Right", label === verdict, label === verdict ? null : verdict),
      choice("Wrong", wrong, wrong ? null : (others.find((other) => other === labelOf(row, rule)) ?? others[0])),
      wrong && h("span.muted", "and should be"),
      wrong && others.map((other) => choice(VERDICTS[other].word, label === other, other)),
    );
  }

  draw();
  return controls;
}

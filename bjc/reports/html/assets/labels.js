// A reader's marks on verdicts: kept in the browser, and downloaded as a labels file for `bjc calibrate`.
//
// A mark is a fact about a run and a rule, so it is stored under those two alone. It outlives edits of the judge, shows
// in every report that has the run, and no tab can write over another's.
import { button, counted, fill, h } from "shared/dom.js";
import { VERDICTS } from "shared/verdict.js";
import { WHOLE, labelOf, rows, rowsById, ruleIndex, run, verdictOf } from "./data.js";

const PREFIX = "bjc-mark-2 ";

const markKey = (row, rule) => PREFIX + JSON.stringify([row.id, row.digest ?? row.copy, run.rules[rule]?.name ?? ""]);

const readerMarks = new Map();
const markOf = (row, rule) => readerMarks.get(markKey(row, rule));

function loadMarks() {
  try {
    for (const [key, label] of Object.entries(localStorage)) if (key.startsWith(PREFIX)) readerMarks.set(key, label);
  } catch {
    // A sandboxed page, such as a CI artifact's preview, has no storage.
  }
}

function storeMark(key, label) {
  noteMark(key, label);
  try {
    if (label) localStorage.setItem(key, label);
    else localStorage.removeItem(key);
  } catch {
    addEventListener("beforeunload", (event) => event.preventDefault());
  }
}

function noteMark(key, label) {
  if (label) readerMarks.set(key, label);
  else readerMarks.delete(key);
  showMarkCount();
  for (const controls of document.querySelectorAll(".labelling")) controls.dispatchEvent(new Event("marked"));
}

/** The label of the whole run, if it has one, changed where the marks on its rules contradict it. */
function wholeLabelOf(row) {
  const given = markOf(row, WHOLE) ?? labelOf(row, WHOLE);
  const rules = [...run.rules.keys()];
  if (!given || !rules.some((rule) => markOf(row, rule))) return given;
  const known = rules.map((rule) => markOf(row, rule) ?? labelOf(row, rule));
  const implied = ["false", "true"].find((label) => known.includes(label)) ?? "na";
  const wasBroken = rules.filter((rule) => (labelOf(row, rule) ?? verdictOf(row, rule)) === "false");
  const isCleared = given === "false" && wasBroken.length > 0 && wasBroken.every((rule) => markOf(row, rule));
  if (implied === "false" || known.every(Boolean) || (given === "na" && implied === "true")) return implied;
  if (!isCleared) return given;
  return rules.some((rule) => (known[rule] ?? verdictOf(row, rule)) === "true") ? "true" : "na";
}

function download() {
  const lines = new Set(); // A run that is in the logs twice has the same labels twice.
  for (const row of rows) {
    for (const rule of [...run.rules.keys(), WHOLE]) {
      const verdict = rule === WHOLE ? wholeLabelOf(row) : (markOf(row, rule) ?? labelOf(row, rule));
      const label = { trajectory: row.id, rule: run.rules[rule]?.name ?? "", verdict, digest: row.digest ?? undefined };
      if (verdict) lines.add(`${JSON.stringify(label)}\n`);
    }
  }
  const href = URL.createObjectURL(new Blob([...lines], { type: "application/jsonl" }));
  h("a", { href, download: "labels.jsonl" }).click();
}

export const downloadButton = button(".small", "", download, { title: "For bjc calibrate --labels" });

function showMarkCount() {
  const isHere = (key) => {
    const [id, , name] = JSON.parse(key.slice(PREFIX.length));
    const rule = ruleIndex(name);
    return rowsById.get(id)?.some((row) => markKey(row, rule) === key);
  };
  const count = [...readerMarks.keys()].filter(isHere).length;
  downloadButton.hidden = !count;
  downloadButton.textContent = `Download labels (${counted(count, "mark")})`;
}

loadMarks();
showMarkCount();
addEventListener("storage", ({ key, newValue }) => key?.startsWith(PREFIX) && noteMark(key, newValue));

/** Right and Wrong for one verdict and, when it is wrong, what it should have been. */
export function labelControls(row, rule) {
  const verdict = verdictOf(row, rule);
  const controls = h("div.cluster.labelling", {
    role: "group",
    "aria-label": "Is this verdict right?",
    onmarked: draw,
  });

  function choice(text, pressed, label) {
    const choose = () => {
      storeMark(markKey(row, rule), label);
      [...controls.children].find((control) => control.textContent === text)?.focus();
    };
    return button(".small", text, choose, { "aria-pressed": pressed });
  }

  function draw() {
    const label = markOf(row, rule);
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

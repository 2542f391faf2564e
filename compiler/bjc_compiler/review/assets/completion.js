// Completes the names of tools, fields, memories and functions in the editor.
import { button, fill, h } from "shared/dom.js";
import { reference } from "./session.js";

const MOST_OFFERS = 12;

const tools = Object.keys(reference.fields);

/** The fields of the tools that the text names, those of the last one first. */
function fieldsIn(text) {
  const names = (text.match(/`[^`]+`|@?[\w*-]+/g) ?? []).toReversed();
  const fits = (name, tool) => name === tool || (name.endsWith("*") && tool.startsWith(name.slice(0, -1)));
  return names.flatMap((name) => tools.filter((tool) => fits(name, tool)).flatMap((tool) => reference.fields[tool]));
}

/** What could stand at the end of `before`, and how much of it is typed already. */
function offersAfter(before) {
  const code = before.replace(/"(?:[^"\\]|\\.)*"|matches\s+\/(?:[^/\\]|\\.)*\//g, " 0 ");
  if (/"|matches\s+\//.test(code)) return { typed: "", names: [] }; // Inside a string or a regular expression.
  const word = code.match(/[$@]?[\w.*-]*$/)[0];
  const isInConditions = code.split("(").length > code.split(")").length;
  const wantsField = isInConditions || /\b(?:sum|distinct|with\s.*)\s+\S*$/s.test(code);
  const starting = (names, typed) => {
    const has = (name, test) => name !== typed && name.toLowerCase()[test](typed.toLowerCase());
    const found = ["startsWith", "includes"].flatMap((test) => names.filter((name) => has(name, test)));
    return {
      typed,
      names: names.includes(typed) && !found.some((name) => name.startsWith(typed)) ? [] : [...new Set(found)],
    };
  };
  if (word.startsWith("$") && !word.includes(".")) return starting(Object.keys(reference.values), word);
  if (!wantsField)
    return word
      ? starting(
          tools.filter((tool) => word.length > 2 || tool.startsWith(word)),
          word,
        )
      : starting([], "");
  const fields = fieldsIn(code);
  const everyField = Object.values(reference.fields).flat();
  const own = starting(
    [...(fields.length ? fields : everyField), ...reference.ownFields, ...Object.keys(reference.functions)],
    word,
  );
  if (!word.includes(".") || own.names.length) return word || /[(,]\s*$/.test(code) ? own : starting([], "");
  // A path into a remembered or a named value: any tool's result may have given it.
  const keys = everyField.flatMap((path) => path.split(".")).filter((key) => key !== "*");
  return starting(keys, word.split(".").at(-1));
}

/** A row of offers for the field. `onkeydown` says whether it used the key. */
export function completionFor(field) {
  const element = h("div.offers", { role: "listbox", "aria-label": "Completions" });
  let [typed, names, chosen] = ["", [], 0];

  function accept(name) {
    field.focus();
    field.setSelectionRange(field.selectionStart - typed.length, field.selectionStart);
    document.execCommand("insertText", false, name); // Unlike setting the value, this can be undone.
    close();
  }

  function draw() {
    const offer = (name, index) =>
      button(".small", name, () => accept(name), {
        role: "option",
        tabindex: -1,
        "aria-selected": index === chosen,
        title: reference.values[name] ?? reference.functions[name],
      });
    fill(element, names.length && [h("kbd", "Tab"), names.map(offer)]);
    element.querySelector("[aria-selected=true]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  function close() {
    names = [];
    draw();
  }

  function update() {
    ({ typed, names } = offersAfter(field.value.slice(0, field.selectionStart)));
    [names, chosen] = [names.slice(0, MOST_OFFERS), 0];
    draw();
  }

  function onkeydown({ key, shiftKey }) {
    if (!names.length || shiftKey) return false;
    const step = { ArrowDown: 1, ArrowUp: names.length - 1 }[key];
    if (key === "Tab") accept(names[chosen]);
    else if (step == null)
      close(); // The caret may move. If the key types something, `update` follows.
    else {
      chosen = (chosen + step) % names.length;
      draw();
    }
    return key === "Tab" || key === "Escape" || step != null;
  }

  field.addEventListener("input", update);
  field.addEventListener("mousedown", close);
  return { element, onkeydown };
}

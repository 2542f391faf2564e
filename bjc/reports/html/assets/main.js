import { fill, h, onKeys } from "shared/dom.js";
import { masthead } from "shared/masthead.js";
import { calibrationView } from "./calibration.js";
import { run } from "./data.js";
import { downloadButton } from "./labels.js";
import { overviewView } from "./overview.js";
import { currentRoute, linkTo } from "./route.js";
import { specView } from "./spec.js";
import { trajectoryView } from "./trajectory.js";

const VIEWS = { calibration: calibrationView, overview: overviewView, spec: specView, trajectory: trajectoryView };
const TABS = ["overview", run.calibration.length && "calibration", run.spec.length && "spec"].filter(Boolean);
const HOME = run.calibration.length && !run.evidenceOnly ? "calibration" : "overview";

const tabs = h("nav.tabs", { "aria-label": "Views" });
const main = h("main.page.stack");

function drawPage() {
  const route = currentRoute();
  const view = [...TABS, "trajectory"].includes(route.view) ? route.view : HOME;
  const tab = (name) => h("a", { href: linkTo({ view: name }), "aria-current": name === view ? "page" : null }, name);
  const notes = [HOME, "overview"].includes(view) && run.notes.map((note) => h("p.notice.is-error", note));
  const [heading, ...content] = VIEWS[view](route);
  fill(tabs, TABS.map(tab));
  fill(main, heading, notes.length && h("div.stack.tight.notes", notes), content);
  main.dataset.view = view;
  arrive(route);
}

/** Coming back from a trajectory leads to its row, and a filter to its results. Anything else starts at the top. */
function arrive(route) {
  const lastSeen = main.querySelector(".last-seen a");
  const results = (route.rule || route.verdict || route.group || route.page) && document.getElementById("trajectories");
  const start = lastSeen ?? (results || main).querySelector("h1, h2");
  if (!lastSeen) start.tabIndex = -1;
  start.focus({ preventScroll: true });
  if (lastSeen) lastSeen.scrollIntoView({ block: "center" });
  else if (results) results.scrollIntoView();
  else scrollTo(0, 0);
}

document.body.append(masthead(run.behavior, downloadButton, tabs), main);
addEventListener("hashchange", drawPage);
onKeys({
  "/": () => document.getElementById("filter-search")?.focus(),
  j: () => document.getElementById("next")?.click(),
  k: () => document.getElementById("previous")?.click(),
  Escape: () => (document.getElementById("way-back") ?? document.getElementById("back"))?.click(),
});
drawPage();

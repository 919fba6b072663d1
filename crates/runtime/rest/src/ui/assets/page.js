// Keeps the page up to date, and carries out what its buttons ask for.

import { NoAnswer, call, repeat } from "./api.js";
import { isHeld, keepingPlace, release } from "./hold.js";
import { drawSection, newSection } from "./lines.js";
import { TONES, byTone, deleted, describe, matches, sum } from "./model.js";
import { clock, count, duration, figure, find, write, writeOrHide } from "./text.js";

const REFRESH_MILLIS = 2000;
const OUTCOME_MILLIS = 15000;
// A second click within this time is part of the first.
const DOUBLE_CLICK_MILLIS = 1000;

const filter = find("#filter");
const sections = new Map();
const busyButtons = new Set();
let overview = null;
let answeredAt = null;
// Why the last refresh has failed, if it has.
let failure = null;
let shown = [];
let latestRefresh = 0;
let outcomeTimer;

function drawSummary(connectors) {
  const tile = (name, text) => {
    write(find(`#summary .${name} dd`), text);
    find(`#summary .${name}`).classList.toggle("none", text === "0");
  };
  for (const tone of TONES) tile(tone, figure(connectors.filter((connector) => connector.tone === tone).length));
  tile("rate", figure(sum(connectors.map(({ rates }) => rates.at(-1)))));
  const lags = connectors.filter(({ type }) => type !== "source").map((sink) => sink.lags.at(-1));
  const unknown = lags.filter((lag) => lag === null).length;
  const known = sum(lags);
  tile("lag", unknown ? (known ? `≥ ${figure(known)}` : "unknown") : figure(known));
  find("#summary .lag").title = unknown ? `The lag of ${count(unknown, "sink")} is unknown` : "";
  const { cluster, worker, workers } = overview;
  write(find("#where"), cluster ? `${cluster} · ${count(workers, "worker")} · seen from ${worker}` : worker);
}

// While the rows are held, none moves or goes, and new ones come last.
function arrange(connectors) {
  const wanted = connectors.filter((connector) => matches(connector, filter.value)).sort(byTone);
  if (!isHeld()) return wanted;
  const kept = shown.map((old) => connectors.find(({ name }) => name === old.name) ?? deleted(old));
  return [...kept, ...wanted.filter((connector) => !kept.includes(connector))];
}

function drawConnectors(connectors) {
  const list = find("#connectors");
  const focused = document.activeElement;
  shown = arrange(connectors);
  shown.forEach((connector, index) => {
    if (!sections.has(connector.name)) sections.set(connector.name, newSection(connector.name));
    const section = sections.get(connector.name);
    drawSection(section, connector, overview.now, act);
    if (list.children[index] !== section) list.insertBefore(section, list.children[index] ?? null);
  });
  while (list.children.length > shown.length) list.lastChild.remove();
  const names = new Set([...connectors, ...shown].map(({ name }) => name));
  for (const name of sections.keys()) if (!names.has(name)) sections.delete(name);
  // An element that is moved loses the focus.
  if (focused !== document.activeElement) focused?.focus({ preventScroll: true });
  find(".heading").hidden = shown.length === 0;
  find("#no-match").hidden = shown.length > 0 || connectors.length === 0;
  find("#empty").hidden = shown.length > 0 || connectors.length > 0;
}

function notice() {
  if (failure) {
    const stood = overview ? ` This is how things stood at ${clock(answeredAt)}.` : "";
    if (!(failure instanceof NoAnswer)) return `There is no status: ${failure.message}.${stood}`;
    return `${overview?.isStopping ? "The worker was stopping, and no longer answers" : "The worker does not answer"}.${stood}`;
  }
  if (overview.isStopping) return "The worker is stopping, once its tasks have stored what they have read.";
  if (overview.outageSeconds === null) return null;
  return `This worker has not heard from the brokers for ${duration(overview.outageSeconds)}, so it knows nothing of the other workers.`;
}

function draw() {
  keepingPlace(() => {
    const connectors = overview?.connectors.map((connector) => describe(connector, overview)) ?? [];
    if (overview) {
      drawSummary(connectors);
      drawConnectors(connectors);
    }
    writeOrHide(find("#notice"), notice());
    document.body.classList.toggle("stale", failure !== null);
    const failed = connectors.filter(({ tone }) => tone === "failed").length;
    const headline = failure ? "No status" : overview.isStopping ? "Stopping" : failed && `${failed} failed`;
    document.title = headline ? `${headline} · Culvert` : "Culvert";
  });
}

async function refresh() {
  const turn = ++latestRefresh;
  const answer = await call("GET", "/ui/overview").catch((error) => error);
  if (turn !== latestRefresh) return;
  if (answer instanceof Error) {
    failure = answer;
  } else {
    // A button's failure that came of the worker's absence goes with it.
    if (failure && find("#outcome").matches(".failed")) tell("");
    failure = null;
    overview = answer;
    answeredAt = Date.now();
  }
  draw();
}

function tell(text, tone = "resting") {
  const outcome = find("#outcome");
  write(outcome, text);
  outcome.className = tone;
  clearTimeout(outcomeTimer);
  outcomeTimer = setTimeout(() => write(outcome, ""), OUTCOME_MILLIS);
}

async function act(button, { method, path, needless }, subject) {
  if (busyButtons.has(button)) return;
  if (needless) return tell(`Nothing to do: ${subject} ${needless}.`);
  const verb = button.name;
  const clickedAt = performance.now();
  busyButtons.add(button);
  tell(`Asking the worker to ${verb} ${subject}…`);
  try {
    await call(method, path);
    tell(`Told ${subject} to ${verb} at ${clock(Date.now())}.`, "running");
  } catch (error) {
    const isOpen = error instanceof NoAnswer && error.isTimeout;
    tell(isOpen ? `The worker has not answered yet. It may still ${verb} ${subject}.` : `Could not ${verb} ${subject}: ${error.message}.`, "failed");
  }
  setTimeout(() => busyButtons.delete(button), clickedAt + DOUBLE_CLICK_MILLIS - performance.now());
  await refresh();
}

function offerFirstConnector() {
  const command = `curl ${location.origin}/connectors -H 'Content-Type: application/json' -d '{
  "name": "first",
  "config": {
    "connector.class": "FileStreamSink",
    "topics": "my-topic",
    "key.converter": "StringConverter",
    "value.converter": "StringConverter"
  }
}'`;
  write(find("#empty pre"), command);
  // Browsers offer the clipboard only over HTTPS and on localhost. Elsewhere, a click selects the whole command.
  find("#empty button").hidden = !navigator.clipboard;
  find("#empty button").onclick = () => navigator.clipboard.writeText(command).then(() => tell("Copied the command.", "running"));
}

filter.value = new URLSearchParams(location.search).get("filter") ?? "";
filter.oninput = () => {
  const url = new URL(document.URL);
  url.search = filter.value ? new URLSearchParams({ filter: filter.value }) : "";
  history.replaceState(null, "", url);
  release();
  if (overview) draw();
};
offerFirstConnector();
repeat(refresh, REFRESH_MILLIS);

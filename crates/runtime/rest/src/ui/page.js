// Draws /ui/overview. Whatever comes from the worker goes in through textContent, so markup stays text.

const REFRESH_MILLIS = 2000;
const TIMEOUT_MILLIS = 10000;
// The worst first, which is also the order of the page.
const TONES = ["failed", "waiting", "running", "resting"];
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

const find = (selector, within = document) => within.querySelector(selector);
const copy = (template) => find(template).content.firstElementChild.cloneNode(true);
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

// Elements last from one drawing to the next, so that focus and selected text do too.
const sections = new Map();
let overview;

function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function notify(element, text) {
  write(element, text ?? "");
  element.hidden = !text;
}

function duration(seconds) {
  if (seconds < 120) return `${seconds} s`;
  return seconds < 7200 ? `${Math.floor(seconds / 60)} min` : `${Math.floor(seconds / 3600)} h`;
}

// A task that runs and has a trace is waiting for a service, or warns of a gap or of possible repeats.
function condition({ state, trace }) {
  if (state === "RUNNING" && trace) return { tone: "waiting", label: trace.startsWith("waiting") ? "Waiting" : "Warning" };
  const tone = { FAILED: "failed", RUNNING: "running", PAUSED: "resting", STOPPED: "resting" }[state] ?? "waiting";
  return { tone, label: state[0] + state.slice(1).toLowerCase() };
}

const byTone = (a, b) => TONES.indexOf(a.tone) - TONES.indexOf(b.tone);

// One value for each interval, the oldest first. A task sends no sample while it has nothing to do.
function series(task, member) {
  const { interval, history } = overview;
  const at = (age) => task.samples.findLast((sample) => sample.age >= age && sample.age < age + interval * 1.5)?.[member] ?? 0;
  return Array.from({ length: history / interval }, (_, index) => at(history - interval * (index + 1)));
}

function figures(tasks) {
  const total = (member) => {
    const all = tasks.map((task) => series(task, member));
    return Array.from({ length: overview.history / overview.interval }, (_, index) => sum(all.map((it) => it[index])));
  };
  const unwritten = Math.max(0, ...tasks.map((task) => series(task, "unwritten").at(-1)));
  const isMeasured = tasks.some(({ state, samples }) => state === "RUNNING" || (state === "PAUSED" && samples.length));
  return { rate: total("rate"), lag: total("lag"), unwritten, isMeasured };
}

function drawChart(chart, values, isKnown = true) {
  const most = Math.max(...values);
  const points = values.map((value, index) => `${index},${(20 - (20 * value) / (most || 1)).toFixed(1)}`).join(" ");
  find("polyline", chart).setAttribute("points", points);
  find("polygon", chart).setAttribute("points", `0,20 ${points} ${values.length - 1},20`);
  write(find("span", chart), isKnown ? compact.format(values.at(-1)) : "unknown");
  chart.title = `At most ${compact.format(most)}`;
  chart.classList.toggle("flat", most === 0);
}

function drawLine(line, { tone, label, name, detail, trace, type, rate, lag, isMeasured, unwritten, actions }) {
  line.className = `line ${tone}`;
  write(find(".state", line), label);
  write(find(".name", line), name);
  write(find(".detail", line), detail);
  drawChart(find(".rate", line), rate);
  drawChart(find(".lag", line), lag, isMeasured);
  find(".lag", line).classList.toggle("absent", type === "source");
  write(find(".unwritten", line), unwritten ? duration(unwritten) : "–");
  notify(find(".trace", line), trace);
  for (const button of line.querySelectorAll("button")) {
    const request = actions[button.className];
    button.hidden = !request;
    button.ariaLabel = `${button.textContent} ${name}`;
    button.onclick = () => act(button, ...request);
  }
}

// A connector is as well as its worst part. An only task shares its line.
function describe(connector) {
  const { name, type, state, tasks } = connector;
  const path = `/connectors/${encodeURIComponent(name)}`;
  const only = tasks.length === 1 ? tasks[0] : undefined;
  const toggle = ["PAUSED", "STOPPED"].includes(state) ? "resume" : "pause";
  const ailing = tasks.map(condition).filter(({ tone }) => tone !== "resting");
  const describeTask = (task) => ({
    ...condition(task),
    ...figures([task]),
    type,
    name: `Task ${task.id}`,
    detail: task.worker,
    trace: task.trace === connector.trace ? null : task.trace,
    actions: { restart: ["POST", `${path}/tasks/${task.id}/restart`] },
  });
  return {
    ...[condition(connector), ...ailing].sort(byTone)[0],
    ...figures(tasks),
    type,
    name,
    detail: [connector.class?.replace(/Connector$/, ""), only ? only.worker : count(tasks.length, "task")].filter(Boolean).join(" · "),
    trace: connector.trace ?? only?.trace,
    actions: {
      [toggle]: ["PUT", `${path}/${toggle}`],
      restart: state !== "STOPPED" && ["POST", `${path}/restart?includeTasks=true`],
    },
    tasks: only ? [] : tasks.map(describeTask),
  };
}

function drawConnector(connector) {
  if (!sections.has(connector.name)) {
    sections.set(connector.name, copy("#connector"));
    sections.get(connector.name).prepend(copy("#line"));
  }
  const section = sections.get(connector.name);
  const list = find(".tasks", section);
  drawLine(section.firstElementChild, connector);
  while (list.children.length > connector.tasks.length) list.lastChild.remove();
  connector.tasks.forEach((task, index) => drawLine(list.children[index] ?? list.appendChild(copy("#line")), task));
  return section;
}

function drawSummary(connectors) {
  const latest = (member) => sum(connectors.map((connector) => connector[member].at(-1)));
  const counts = TONES.map((tone) => [tone, connectors.filter((connector) => connector.tone === tone).length]);
  for (const [name, number] of [...counts, ["rate", latest("rate")], ["lag", latest("lag")]]) {
    write(find(`#summary .${name} dd`), compact.format(number));
    find(`#summary .${name}`).classList.toggle("none", number === 0);
  }
  const [[, failed]] = counts;
  const { cluster, worker, workers } = overview;
  document.title = failed ? `${failed} failed · Culvert` : "Culvert";
  write(find("#where"), cluster ? `${cluster} · ${count(workers, "worker")} · seen from ${worker}` : worker);
}

function draw() {
  const connectors = overview.connectors.map(describe).sort(byTone);
  const wanted = find("#filter").value.trim().toLowerCase();
  const matches = (line) => `${line.name} ${line.label} ${line.detail}`.toLowerCase().includes(wanted);
  const shown = connectors.filter((connector) => [connector, ...connector.tasks].some(matches));
  const list = find("#connectors");
  shown.map(drawConnector).forEach((section, index) => {
    if (list.children[index] !== section) list.insertBefore(section, list.children[index] ?? null);
  });
  while (list.children.length > shown.length) list.lastChild.remove();
  const reason = connectors.length ? "No connector matches." : "There are no connectors. POST /connectors creates one.";
  notify(find("#nothing"), shown.length ? null : reason);
  drawSummary(connectors);
}

async function call(path, options) {
  // A relative URL would take on a password in the page's own, which fetch refuses.
  const response = await fetch(location.origin + path, options);
  if (!response.ok) throw new Error((await response.json()).message);
  return response;
}

async function refresh() {
  try {
    overview = await (await call("/ui/overview", { signal: AbortSignal.timeout(TIMEOUT_MILLIS) })).json();
    overview.time = new Date();
    draw();
    notify(find("#silence"), null);
  } catch (error) {
    const since = overview ? ` This is how things stood at ${overview.time.toLocaleTimeString()}.` : "";
    notify(find("#silence"), `The worker does not answer: ${error.message}.${since}`);
  }
  document.body.classList.toggle("stale", !find("#silence").hidden);
}

async function act(button, method, path) {
  button.disabled = true;
  const refusal = await call(path, { method }).then(() => null, (error) => `${button.ariaLabel}: ${error.message}`);
  notify(find("#refusal"), refusal);
  await refresh();
  button.disabled = false;
}

find("#filter").oninput = () => overview && draw();
for (;;) {
  await refresh();
  await new Promise((resolve) => setTimeout(resolve, REFRESH_MILLIS));
}

// Draws the frames that the server streams. Every time and count is measured there; nothing is simulated here.
// Text reaches the page only through textContent.

const form = document.getElementById("settings");
const message = document.getElementById("message");
const NOTES = { REJECTED: "429", FAILED: "500" };
let current = new AbortController();

clearLanes("Press Run.");
form.addEventListener("submit", (event) => {
  event.preventDefault();
  run();
});
if (document.body.dataset.autorun === "true") {
  run();
}

/** Starts a run. Leaving the previous one makes the server interrupt it. */
async function run() {
  current.abort();
  const { signal } = (current = new AbortController());
  show("running");
  clearLanes("Starting…");
  try {
    const body = JSON.stringify(Object.fromEntries(new FormData(form)));
    const response = await fetch("run", { method: "POST", body, signal });
    if (!response.ok) {
      fail("refused", await response.text());
      return;
    }
    for await (const frame of frames(response)) {
      draw(frame);
      if (frame.finished) {
        show("finished");
        return;
      }
    }
    fail("lost", "The run broke off. Press Run to try again.");
  } catch (error) {
    if (!signal.aborted) {
      fail("lost", `The demo does not answer (${error.message}). Is it still running?`);
    }
  }
}

function show(state, text = "") {
  document.body.dataset.state = state;
  message.textContent = text;
}

function fail(state, text) {
  show(state, text);
  clearLanes("No result.");
  message.scrollIntoView({ block: "nearest" });
}

function clearLanes(text) {
  for (const lane of document.querySelectorAll(".lane")) {
    const [heading, gist] = lane.children;
    lane.replaceChildren(heading, gist, document.getElementById("lane").content.cloneNode(true));
    lane.querySelector(".ending").textContent = text;
  }
}

/** Yields the newest whole frame of each chunk: a frame replaces all before it. */
async function* frames(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    if (lines.length > 0) {
      yield JSON.parse(lines.at(-1));
    }
  }
}

function draw(frame) {
  for (const limit of document.querySelectorAll(".limit")) {
    limit.textContent = frame.limit;
  }
  document.getElementById("adaptive-limit").textContent = frame.adaptiveLimit;
  // The lanes of a group share a time scale, and are compared with the first of them.
  for (const group of document.querySelectorAll(".lanes")) {
    const lanes = frame.lanes.filter((lane) => group.querySelector(`#${lane.mode}`));
    const longest = Math.max(...lanes.flatMap((lane) => [lane.expectedMillis * 1.08, lane.timeline.wallMillis]));
    lanes.forEach((lane) => drawLane(lane, lanes[0], longest));
  }
}

function drawLane(lane, baseline, longest) {
  const { mode, items, timeline, ending } = lane;
  const part = (name) => document.querySelector(`#${mode} .${name}`);
  const lost = Boolean(ending) && !isComplete(lane);
  part("wall").textContent = `${(timeline.wallMillis / 1000).toFixed(2)} s`;
  part("peak").textContent = timeline.peak;
  part("rejections").textContent = timeline.rejections;
  part("rejections").classList.toggle("bad", timeline.rejections > 0);
  part("verdict").textContent = verdict(lane, baseline);
  part("verdict").classList.toggle("bad", lost);
  part("verdict").classList.toggle("good", isComplete(lane) && lane !== baseline);
  part("chart").replaceChildren(...Array.from({ length: items }, (_, i) => row(i + 1, timeline, longest)));
  part("axis").replaceChildren(...ticks(longest));
  part("ending").textContent = describe(lane);
  part("ending").classList.toggle("bad", lost);
  part("results").replaceChildren(...(ending?.results ?? []).map((result) => element("li", "", result)));
}

function row(item, timeline, longest) {
  const bars = timeline.bars.filter((bar) => bar.item === item).map(({ start, end, state }) => {
    const bar = element("div", `bar ${state}`);
    bar.title = `Item ${item}: ${state.toLowerCase()}, ${start} to ${end} ms`;
    bar.dataset.note = NOTES[state] ?? "";
    bar.style.left = percent(start, longest);
    bar.style.width = percent(end - start, longest);
    return bar;
  });
  const row = element("div", bars.length > 0 ? "row" : "row NOT_STARTED");
  row.append(element("span", "number", item), ...bars);
  return row;
}

function ticks(longest) {
  const step = [100, 250, 500, 1000, 2000, 5000].find((millis) => longest / millis <= 5) ?? 10000;
  return Array.from({ length: Math.ceil(longest / step) }, (_, i) => {
    const tick = element("span", "", `${(i * step) / 1000} s`);
    tick.style.left = percent(i * step, longest);
    return tick;
  });
}

function isComplete({ items, ending }) {
  return ending?.results.length === items;
}

/** Sums up a lane from its own figures. Speeds are compared only between calls that returned every result. */
function verdict(lane, baseline) {
  const { items, timeline, ending } = lane;
  if (!ending) {
    return "";
  }
  if (!isComplete(lane)) {
    const loss = ending.thrown ? "Threw" : `Lost ${items - ending.results.length} of ${items}`;
    return timeline.rejections > 0 ? `${loss}: overload` : loss;
  }
  const speedUp = isComplete(baseline) ? baseline.timeline.wallMillis / timeline.wallMillis : 1;
  return speedUp >= 1.2 ? `Complete, ${speedUp.toFixed(1)}× as fast` : "Complete";
}

function describe({ timeline, ending }) {
  if (!ending) {
    return timeline.bars.length > 0 ? "Running…" : "Warming up…";
  }
  if (ending.thrown) {
    return `Threw ${ending.thrown}`;
  }
  return `${count(ending.results.length, "result")} from ${count(timeline.bars.length, "request")}`;
}

function count(number, noun) {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

function percent(part, whole) {
  return `${(100 * part) / whole}%`;
}

function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

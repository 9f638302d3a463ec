// Draws the frames that the server streams. Every time and count is the listener's; nothing is simulated here.
// Text reaches the page only through textContent.

const form = document.getElementById("settings");
const message = document.getElementById("message");
const NOTES = { REJECTED: "429", FAILED: "500" };
let current = new AbortController();

for (const lane of document.querySelectorAll(".lane")) {
  lane.append(document.getElementById("lane").content.cloneNode(true));
}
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
  show("running", "");
  try {
    const body = JSON.stringify(Object.fromEntries(new FormData(form)));
    const response = await fetch("run", { method: "POST", body, signal });
    if (!response.ok) {
      show("refused", await response.text());
      return;
    }
    for await (const frame of frames(response)) {
      draw(frame);
      if (frame.finished) {
        show("finished", "");
        return;
      }
    }
    show("lost", "The run broke off. Press Run to try again.");
  } catch (error) {
    if (!signal.aborted) {
      show("lost", `The demo does not answer (${error.message}). Is it still running?`);
    }
  }
}

function show(state, text) {
  document.body.dataset.state = state;
  message.textContent = text;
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
  const longest = Math.max(frame.seriesMillis * 1.08, ...frame.lanes.map((lane) => lane.timeline.wallMillis));
  for (const limit of document.querySelectorAll(".limit")) {
    limit.textContent = frame.limit;
  }
  for (const lane of frame.lanes) {
    const { mode, timeline, ending } = lane;
    const part = (name) => document.querySelector(`#${mode} .${name}`);
    part("wall").textContent = `${(timeline.wallMillis / 1000).toFixed(2)} s`;
    part("peak").textContent = timeline.peak;
    part("rejections").textContent = timeline.rejections;
    part("rejections").classList.toggle("bad", timeline.rejections > 0);
    drawChart(part("chart"), timeline, frame.items, longest);
    part("verdict").textContent = verdict(lane, frame);
    part("verdict").classList.toggle("bad", timeline.rejections > 0);
    part("axis").replaceChildren(...ticks(longest));
    part("ending").textContent = describe(ending, frame.items);
    part("ending").dataset.outcome = !ending ? "" : ending.results.length === frame.items ? "good" : "bad";
    part("results").replaceChildren(...(ending?.results ?? []).map((result) => element("li", "", result)));
  }
}

function drawChart(chart, timeline, items, longest) {
  const bars = timeline.bars.map(({ index, start, end, state }) => {
    const bar = element("div", `bar ${state}`);
    bar.title = `Item ${index + 1}: ${state.toLowerCase()}, ${start} to ${end} ms`;
    bar.dataset.note = items <= 24 ? (NOTES[state] ?? "") : "";
    bar.style.top = percent(index, items);
    bar.style.height = percent(0.78, items);
    bar.style.left = percent(start, longest);
    bar.style.width = percent(end - start, longest);
    return bar;
  });
  const elapsed = element("div", "elapsed");
  elapsed.style.width = percent(timeline.wallMillis, longest);
  chart.replaceChildren(elapsed, ...bars);
}

function ticks(longest) {
  const step = [100, 250, 500, 1000, 2000, 5000].find((millis) => longest / millis <= 6) ?? 10000;
  return Array.from({ length: Math.ceil(longest / step) }, (_, i) => {
    const tick = element("span", "", `${(i * step) / 1000} s`);
    tick.style.left = percent(i * step, longest);
    return tick;
  });
}

/** Sums up a lane from its own figures. Speeds are compared only between calls that ran every item. */
function verdict({ mode, timeline, ending }, frame) {
  if (timeline.rejections > 0) {
    return "Overruns\nthe service";
  }
  if (!ending || timeline.bars.length < frame.items) {
    return "";
  }
  if (mode === "SERIES") {
    return "Safe,\nbut slow";
  }
  const series = frame.lanes.find((lane) => lane.mode === "SERIES");
  const comparable = series.ending && series.timeline.bars.length === frame.items;
  const speedUp = series.timeline.wallMillis / timeline.wallMillis;
  return comparable && speedUp >= 1.2 ? `Safe, and\n${speedUp.toFixed(1)}× as fast` : "Safe";
}

function describe(ending, items) {
  if (!ending) {
    return "Running…";
  }
  if (ending.thrown) {
    return `Threw ${ending.thrown}`;
  }
  const count = ending.results.length;
  return `${count === items ? "All" : "Only"} ${count} of ${items} results, in input order`;
}

function percent(part, whole) {
  return `${(100 * part) / whole}%`;
}

function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

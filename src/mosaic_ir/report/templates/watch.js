// The player, the time line, the events and the cards.
const data = JSON.parse(document.getElementById("watch-data").textContent);
const part = (name) => document.getElementById(`watch-${name}`);
const [player, still, line] = ["player", "still", "line"].map(part);
const starts = new Map(data.clips);
const clips = [...starts.keys()];
let playing;

function make(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

function load(clip, at) {
  if (clip !== playing) player.src = playing = clip;
  player.currentTime = at + 0.002; // or rounding could show the frame before
}

// Moves the player to a track or an event. Where its clip is gone, its picture stands in.
function show(item, scroll = true) {
  player.hidden = !item.clip;
  still.hidden = Boolean(item.clip) || !item.picture;
  if (item.clip) load(item.clip, item.at);
  else player.pause();
  if (!still.hidden) still.src = item.picture;
  part("showing").textContent = (item.title ?? item.text) + (item.clip ? "" : ": no clip of it is kept.");
  moveCursor(item.time);
  if (scroll) part("screen").scrollIntoView({ block: "nearest" });
}

const all = [...data.tracks, ...data.events];
const from = Math.min(data.span[0], ...all.map((item) => item.time));
const length = Math.max(data.span[1] - from, 0.1);
const percent = (seconds) => `${(100 * seconds) / length}%`;
const cursor = make("div", { id: "watch-now" });
const moveCursor = (time) => (cursor.style.left = percent(time - from));
let zoom = 1;

function tickLabel(seconds) {
  const two = (number) => String(Math.floor(number)).padStart(2, "0");
  if (data.clock !== null) seconds = Math.round(seconds + data.clock) % 86400;
  const minutes = Math.floor(seconds / 60);
  return `${minutes >= 60 || data.clock !== null ? `${Math.floor(minutes / 60)}:${two(minutes % 60)}` : minutes}:${two(seconds % 60)}`;
}

function drawLine() {
  const width = part("scroll").clientWidth * zoom;
  const steps = [1, 2, 5, 10, 30, 60, 300, 600, 1800, 3600, 21600, 86400];
  const step = steps.find((each) => (each / length) * width > 80) ?? 86400 * Math.ceil(length / width / 1000);
  const placed = (node, time) => ((node.style.left = percent(time - from)), node);
  const button = (item, className, label) => {
    const node = make("button", { className, title: item.title ?? item.text }, label);
    node.onclick = (click) => (click.stopPropagation(), show(item, false));
    return placed(node, item.time);
  };
  const nodes = [];
  const shift = data.clock ?? 0;
  for (let time = Math.ceil((from + shift) / step) * step - shift; time <= from + length; time += step) {
    nodes.push(placed(make("div", { className: "tick" }, tickLabel(time)), time));
  }
  for (const lost of data.events.filter((event) => event.kind === "lost")) {
    const back = data.events.find((event) => event.kind === "restored" && event.band === lost.band && event.time >= lost.time);
    const node = placed(make("div", { className: "outage", title: lost.text }), lost.time);
    node.style.width = percent((back?.time ?? from + length) - lost.time);
    nodes.push(node);
  }
  const ends = []; // of the last track in each lane
  for (const track of data.tracks) {
    const free = ends.findIndex((end) => end < track.time);
    const lane = free < 0 ? ends.length : free;
    ends[lane] = track.last;
    const node = button(track, "track", track.title.replace(/(.*) (#\d+)$/, "$2 $1"));
    node.style.cssText += `--lane: ${lane}; --colour: ${track.colour}; width: ${percent(track.last - track.time)}`;
    nodes.push(node);
  }
  line.style.cssText = `--zoom: ${zoom}; --lanes: ${ends.length}`;
  line.replaceChildren(...nodes, ...data.events.map((event) => button(event, `event ${event.kind}`)), cursor);
  part("out").disabled = zoom === 1;
  part("in").disabled = length / zoom < 10 || zoom >= 256;
}

function zoomBy(factor) {
  zoom *= factor;
  drawLine();
  part("scroll").scrollLeft = cursor.offsetLeft - part("scroll").clientWidth / 2;
}
part("in").onclick = () => zoomBy(4);
part("out").onclick = () => zoomBy(1 / 4);
addEventListener("resize", drawLine);

line.onclick = (click) => {
  const box = line.getBoundingClientRect();
  const time = from + ((click.clientX - box.left) / box.width) * length;
  const clip = clips.findLast((name) => starts.get(name) <= time) ?? clips[0];
  if (clip) show({ text: "", time, clip, at: Math.max(0, time - starts.get(clip)) }, false);
};
player.ontimeupdate = () => player.hidden || moveCursor(starts.get(playing) + player.currentTime);

// Playing runs on into the next clip, past what the two have in common. A mere jump to the end does not.
let running = false;
player.onplay = () => (running = true);
player.onpause = () => (running &&= player.ended);
player.onended = () => {
  const next = running && clips[clips.indexOf(playing) + 1];
  running = false;
  if (!next) return;
  load(next, Math.max(0, starts.get(playing) + player.currentTime - starts.get(next)));
  part("showing").textContent = "";
  player.play();
};

function eventRow(event) {
  const jump = make("button", { onclick: () => show(event) }, make("time", {}, event.when), event.text);
  const snapshot = event.picture && make("a", { href: event.picture, target: "_blank" }, "snapshot");
  return make("div", { className: event.kind }, jump, snapshot);
}

function card(track) {
  const picture = track.picture && make("img", { loading: "lazy", src: track.picture, alt: "" });
  const facts = track.facts.map((fact) => make("span", {}, fact));
  const node = make("button", { onclick: () => show(track) }, picture, make("b", {}, track.title), ...facts);
  node.style.setProperty("--colour", track.colour);
  return node;
}

function fill(name, nodes, none) {
  part(name).replaceChildren(...(nodes.length ? nodes : [make("p", { className: "watch-faint" }, none)]));
}

function drawCards() {
  const wanted = part("class").value;
  fill("cards", data.tracks.filter((track) => !wanted || track.class === wanted).map(card), "Nothing moved.");
}

const classes = [...new Set(data.tracks.map((track) => track.class))].sort();
part("class").append(...classes.map((name) => new Option(name)));
part("class").hidden = classes.length < 2;
part("class").onchange = drawCards;
fill("events", data.events.map(eventRow), "There were none.");
drawCards();
drawLine();
player.hidden = cursor.hidden = !clips.length;
const opening = [...data.events, ...data.tracks].find((item) => item.clip);
if (opening) show(opening, false);
else if (clips.length) load(clips[0], 0);

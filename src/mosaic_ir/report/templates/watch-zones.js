// The zone editor. It starts from the zones that the watch had, and saves a zones.yaml.
const canvas = part("canvas");
const [frameWidth, frameHeight] = data.size;
const unit = Math.max(frameWidth, frameHeight) / 100;
const TITLES = { zones: "zone", lines: "line", ignore: "ignored area" };
const places = data.places;
let draft; // the place that is being drawn
let dragged; // the point that is being moved

function shape(tag, attributes, ...children) {
  const node = document.createElementNS(canvas.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function pointAt(event) {
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(canvas.getScreenCTM().inverse());
  return [Math.min(Math.max(x, 0), frameWidth), Math.min(Math.max(y, 0), frameHeight)].map(Math.round);
}

// The two ways in which a line can be crossed, each with its unit vector.
function ways({ points: [[x0, y0], [x1, y1]], direction }) {
  const size = Math.hypot(x1 - x0, y1 - y0) || 1;
  const [x, y] = [(y0 - y1) / size, (x1 - x0) / size];
  const sideways = ["left", "right"].includes(direction);
  const keeps = direction !== "both" && Math.abs(sideways ? x : y) >= 0.25;
  const across = keeps ? sideways : Math.abs(x) >= Math.abs(y);
  const sign = Math.sign(across ? x : y);
  const [less, more] = across ? ["left", "right"] : ["up", "down"];
  return { [less]: [-sign * x, -sign * y], [more]: [sign * x, sign * y] };
}

function arrows(place) {
  const [x, y] = [0, 1].map((axis) => (place.points[0][axis] + place.points[1][axis]) / 2);
  return Object.entries(ways(place))
    .filter(([way]) => ["both", way].includes(place.direction))
    .map(([, [dx, dy]]) => {
      const at = (along, aside) => [x + unit * (along * dx - aside * dy), y + unit * (along * dy + aside * dx)];
      return shape("polyline", { points: [at(0, 0), at(4, 0), at(2.8, 1), at(4, 0), at(2.8, -1)].join(" ") });
    });
}

function drawn(place) {
  const handles = place.points.map((point) => {
    const handle = shape("circle", { cx: point[0], cy: point[1], r: 0.9 * unit });
    handle.onpointerdown = () => draft || (dragged = point);
    return handle;
  });
  const [x, y] = place.points.toSorted((a, b) => a[0] + a[1] - b[0] - b[1])[0] ?? [0, 0];
  const right = x > 0.8 * frameWidth;
  const label = { x: x + (right ? -1.5 : 1.5) * unit, y: Math.min(y + 3 * unit, frameHeight - unit), "font-size": 2.2 * unit };
  const outline = shape(place.kind === "lines" || place === draft ? "polyline" : "polygon", { points: place.points.join(" ") });
  const extras = place === draft ? [] : [shape("text", { ...label, "text-anchor": right ? "end" : "start" }, place.name)];
  if (place.kind === "lines" && place !== draft) extras.push(...arrows(place));
  return shape("g", { style: `--colour: ${data.colours[place.kind]}` }, outline, ...extras, ...handles);
}

const backdrop = shape("image", { width: frameWidth, height: frameHeight, preserveAspectRatio: "none" });
const paths = shape("g", {}, ...data.tracks.slice(-200).map((track) =>
  shape("polyline", { class: "path", points: track.path.join(" "), style: `--colour: ${track.colour}` })));
const shapes = shape("g", {});

function drawPlaces() {
  shapes.replaceChildren(...[...places, draft].filter(Boolean).map(drawn));
  canvas.classList.toggle("drawing", Boolean(draft));
  part("save").disabled = !places.length;
  part("hint").textContent = !draft
    ? "Draw on the ground, where feet and wheels are. Drag a corner to move it. Then save, and run again with --zones zones.yaml."
    : draft.kind === "lines"
      ? "Click the line's two ends. Escape cancels."
      : "Click each corner, and then the first again or Enter. Escape cancels.";
}

function form(place) {
  const field = (title, key, properties, read = (text) => text) => {
    const input = make("input", { value: [place[key] ?? []].flat().join(", "), name: key, ...properties });
    input.oninput = () => ((place[key] = input.value.trim() ? read(input.value.trim()) : null), drawPlaces());
    return make("label", {}, title, input);
  };
  const names = (text) => (text === "none" ? [] : text.split(",").map((name) => name.trim()).filter(Boolean));
  const fields = [
    field("Name", "name"),
    field("Classes", "classes", { placeholder: "all", ...(place.classes?.length === 0 && { value: "none" }) }, names),
    field(place.kind === "ignore" ? "Unless it stays (s)" : "Least stay (s)", "stay", { type: "number", min: 0, step: "any" }, Number),
  ];
  if (place.kind === "zones") fields.push(field("Limit (°C)", "max_celsius", { type: "number", step: "any", placeholder: "none" }, Number));
  if (place.kind === "lines") {
    const choices = Object.keys(ways(place));
    if (!choices.includes(place.direction)) place.direction = "both";
    const options = ["both", ...choices].map((way) => new Option(way, way, false, way === place.direction));
    const select = make("select", { name: "direction", onchange: () => ((place.direction = select.value), drawPlaces()) }, ...options);
    fields.push(make("label", {}, "Counts those going", select));
  }
  const remove = make("button", { onclick: () => (places.splice(places.indexOf(place), 1), redraw()) }, "Remove");
  const node = make("fieldset", {}, make("legend", {}, TITLES[place.kind]), ...fields, remove);
  node.style.setProperty("--colour", data.colours[place.kind]);
  return node;
}

function redraw() {
  part("places").replaceChildren(...places.map(form));
  drawPlaces();
}

function finishDraft() {
  if (!draft || draft.points.length < (draft.kind === "lines" ? 2 : 3)) return;
  let number = 1;
  while (places.some((place) => place.name === `${TITLES[draft.kind]} ${number}`)) number++;
  places.push({ ...draft, name: `${TITLES[draft.kind]} ${number}` });
  draft = undefined;
  redraw();
}

for (const button of part("editor").querySelectorAll("[data-add]")) {
  button.onclick = () => {
    finishDraft();
    draft = { kind: button.dataset.add, points: [], ...(button.dataset.add === "lines" && { direction: "both" }) };
    drawPlaces();
    canvas.focus({ preventScroll: true });
  };
}
canvas.onclick = (click) => {
  if (!draft) return;
  const point = pointAt(click);
  const near = (other) => other && Math.hypot(other[0] - point[0], other[1] - point[1]) < 1.5 * unit;
  if (near(draft.points[0]) || near(draft.points.at(-1))) return finishDraft(); // a double click ends it too
  draft.points.push(point);
  if (draft.kind === "lines") finishDraft();
  drawPlaces();
};
canvas.onkeydown = ({ key }) => {
  if (key === "Enter") finishDraft();
  if (key === "Backspace") draft?.points.pop();
  if (key === "Escape") draft = undefined;
  drawPlaces();
};
addEventListener("pointermove", (move) => dragged && (dragged.splice(0, 2, ...pointAt(move)), drawPlaces()));
addEventListener("pointerup", () => dragged && ((dragged = undefined), redraw()));

// Each value is written as JSON, which YAML reads, so that a name may hold any character.
function zonesFile() {
  const lines = [`size: [${data.size.join(", ")}]`];
  for (const kind of Object.keys(TITLES)) {
    for (const [index, place] of places.filter((each) => each.kind === kind).entries()) {
      const given = ["name", "points", "classes", "stay", "direction", "max_celsius"].filter((key) => place[key] != null);
      if (!index) lines.push(`${kind}:`);
      lines.push(...given.map((key, row) => `  ${row ? " " : "-"} ${key}: ${JSON.stringify(place[key])}`));
    }
  }
  return `${lines.join("\n")}\n`;
}

part("save").onclick = () => {
  finishDraft();
  make("a", { href: URL.createObjectURL(new Blob([zonesFile()], { type: "application/yaml" })), download: "zones.yaml" }).click();
};
part("band").append(...data.backdrops.map(([band, file]) => new Option(band, file)));
part("band").onchange = () => backdrop.setAttribute("href", part("band").value);
part("paths").onchange = () => (paths.style.display = part("paths").checked ? "" : "none");
part("editor").hidden = !data.backdrops.length;
canvas.setAttribute("viewBox", `0 0 ${frameWidth} ${frameHeight}`);
canvas.append(backdrop, paths, shapes);
if (data.backdrops.length) part("band").onchange();
redraw();

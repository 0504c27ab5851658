// Names and notes come from users' files, so they only ever become text nodes.
const $ = (id) => document.getElementById(id);
const frames = JSON.parse($("frames").textContent);
const CARDS_PER_SHEET = 48;
let current = frames[0], listed = frames, sheet = 0, valueAt = null;

function make(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function coloured(node, label) {
  node.style.setProperty("--colour", new Map(current.colours).get(label));
  return node;
}

function finds(frame) {
  const least = $("score").valueAsNumber;
  return (frame.marks ?? []).filter((mark) => mark.score === null || mark.score >= least);
}

function verdict(frame) {
  if (frame.marks === null) return "";
  if (!frame.marks.length) return "Nothing found";
  const counts = new Map();
  for (const mark of finds(frame)) counts.set(mark.label, (counts.get(mark.label) ?? 0) + 1);
  return [...counts].map(([label, count]) => `${count} × ${label}`).join(", ") || "Nothing at this score";
}

function showFrame(frame) {
  current = frame;
  const [height, width] = frame.size_hw;
  $("name").textContent = frame.name;
  $("stage").style.cssText = `--aspect: ${width / height}; --natural: ${width}px`;
  $("viewer").classList.toggle("wide", width > 2 * height);
  $("stage").classList.toggle("measured", frame.values !== null);
  $("pictures").replaceChildren(
    ...frame.layers.map(([alt, src]) => make("img", { alt, src, className: "layer" })),
    ...frame.tints.map(([alt, src]) => make("img", { alt, src, className: "tint" })),
  );
  $("stops").replaceChildren(...frame.layers.map(([caption], index) =>
    make("button", { onclick: () => { $("blend").value = index; showLayers(); } }, caption)));
  $("blend").max = frame.layers.length - 1;
  $("blending").hidden = frame.layers.length < 2;
  $("boxes-switch").hidden = frame.marks === null;
  $("tints-switch").hidden = !frame.tints.length;
  $("tints-switch").lastElementChild.textContent = frame.tints.map(([caption]) => caption).join(", ");
  $("legend").replaceChildren(...frame.legend.map((label) => coloured(make("span", { className: "swatch" }, label), label)));
  $("frame-notes").replaceChildren(...frame.notes.map((note) => make("li", {}, note)));
  $("reading").hidden = true;
  valueAt = null;
  showLayers();
  showFinds();
  showGallery();
}

function showLayers() {
  const blend = $("blend").valueAsNumber;
  document.querySelectorAll(".layer").forEach((layer, index) => {
    layer.style.opacity = Math.min(1, Math.max(0, blend - index + 1));
    $("stops").children[index].setAttribute("aria-pressed", Math.round(blend) === index);
  });
  for (const tint of document.querySelectorAll(".tint")) tint.hidden = !$("show-tints").checked;
  $("legend").hidden = !$("show-tints").checked;
  $("boxes").hidden = !$("show-boxes").checked;
  $("window").classList.toggle("zoomed", $("zoom").checked);
}

function showFinds() {
  const [height, width] = current.size_hw;
  $("threshold").value = $("score").valueAsNumber.toFixed(2);
  $("status").textContent = verdict(current);
  $("boxes").replaceChildren();
  $("finds").replaceChildren();
  for (const { box: [left, top, right, bottom], label, score, note } of finds(current)) {
    const sure = score?.toFixed(2) ?? "";
    const box = make("div", {}, make("span", {}, `${label} ${sure}`));
    box.style.inset = [top / height, 1 - right / width, 1 - bottom / height, left / width].map((share) => `${100 * share}%`).join(" ");
    box.classList.toggle("at-top", top < 0.05 * height);
    box.classList.toggle("at-right", left > 0.88 * width);
    const row = make(
      "li",
      { onmouseenter: () => box.classList.add("lit"), onmouseleave: () => box.classList.remove("lit") },
      make("span", { className: "swatch" }, label), make("span", {}, sure), make("small", {}, note),
    );
    $("boxes").prepend(coloured(box, label));
    $("finds").append(coloured(row, label));
  }
}

function filterFrames() {
  const wanted = $("search").value.toLowerCase(), which = $("which").value;
  listed = frames.filter((frame) => {
    const labels = finds(frame).map((mark) => mark.label);
    const kind = frame.marks && (labels.length ? "found" : "empty");
    return ["all", kind].includes(which) && [frame.name, ...labels].some((text) => text.toLowerCase().includes(wanted));
  });
  sheet = 0;
  showGallery();
}

// One sheet of cards at a time keeps the page as quick at thousands of frames as at ten.
function showGallery() {
  const sheets = Math.ceil(listed.length / CARDS_PER_SHEET), place = listed.indexOf(current);
  $("cards").replaceChildren(...listed.slice(sheet * CARDS_PER_SHEET, (sheet + 1) * CARDS_PER_SHEET).map((frame) =>
    make(
      "button",
      { ariaCurrent: frame === current, onclick: () => { showFrame(frame); $("viewer").scrollIntoView(); } },
      make("img", { loading: "lazy", alt: "", src: frame.thumbnail }),
      make("b", {}, frame.name),
      make("span", { className: finds(frame).length ? "found" : "empty" }, verdict(frame)),
    )));
  $("count").textContent = `${listed.length} of ${frames.length} frames`;
  $("sheet").textContent = `Page ${sheet + 1} of ${sheets}`;
  $("pager").hidden = sheets < 2;
  $("earlier").disabled = sheet === 0;
  $("later").disabled = sheet >= sheets - 1;
  $("previous").disabled = place <= 0;
  $("next").disabled = place === listed.length - 1;
}

function step(by) {
  const place = listed.indexOf(current) + by;
  if (!listed[place]) return;
  sheet = Math.floor(place / CARDS_PER_SHEET);
  showFrame(listed[place]);
}

async function showReading({ clientX, clientY }) {
  const frame = current;
  if (frame.values === null) return;
  valueAt ??= loadValues(frame.values).catch(() => () => "values are missing from this folder");
  const read = await valueAt;
  if (frame !== current) return;
  const stage = $("stage").getBoundingClientRect(), around = $("window").getBoundingClientRect();
  const x = clientX - around.left, y = Math.max(40, clientY - around.top);
  $("reading").value = read((clientX - stage.left) / stage.width, (clientY - stage.top) / stage.height);
  $("reading").style.cssText = `left: ${x}px; top: ${y}px; --side: ${(-100 * x) / around.width}%`;
  $("reading").hidden = false;
}

for (const id of ["blend", "show-boxes", "show-tints", "zoom"]) $(id).oninput = showLayers;
$("score").oninput = () => { showFinds(); filterFrames(); };
$("search").oninput = $("which").onchange = filterFrames;
$("previous").onclick = () => step(-1);
$("next").onclick = () => step(1);
$("earlier").onclick = () => { sheet--; showGallery(); };
$("later").onclick = () => { sheet++; showGallery(); };
$("stage").onpointermove = $("stage").onpointerdown = showReading;
$("stage").onmouseleave = () => { $("reading").hidden = true; };
document.onkeydown = ({ key, target }) => {
  if (key === "ArrowLeft" || key === "ArrowRight") target.matches("input, select, video") || step(key === "ArrowLeft" ? -1 : 1);
};

if (current) {
  $("viewer").hidden = false;
  $("gallery").hidden = $("previous").hidden = $("next").hidden = frames.length < 2;
  $("which").hidden = frames.every((frame) => frame.marks === null);
  $("scoring").hidden = !frames.some((frame) => frame.marks?.some((mark) => mark.score !== null));
  showFrame(current);
}

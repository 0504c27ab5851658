// One frame, large: its layers, its marks and their list, and the value under the pointer.
let pointer = null; // where it last was, in the window

function blendPlace() {
  const last = current.layers.length - 1, named = current.layers.findIndex(([caption]) => caption === layer);
  return named >= 0 ? named : layer && Number.isFinite(+layer) ? clamp(+layer, 0, last) : last;
}

function showFrame() {
  const [height, width] = current.size_hw, photo = review ? current.photo ?? (current.layers.length > 1 && current.layers[0][1]) : null;
  $("name").textContent = current.name;
  $("panes").style.cssText = `--aspect: ${width / height}; --natural: ${width}px`;
  $("viewer").classList.toggle("wide", width > 2 * height || !!photo);
  $("beside").hidden = !photo;
  if (photo) $("photo").src = photo;
  $("photo").style.objectFit = current.photo ? "contain" : "";
  $("stage").classList.toggle("measured", current.values !== null);
  $("pictures").replaceChildren(
    ...current.layers.flatMap(([alt, src]) => [make("img", { alt, src, className: "layer" }), ...(alt === THERMAL ? [heatCanvas] : [])]),
    ...current.tints.map(([alt, src]) => make("img", { alt, src, className: "tint" })),
  );
  $("stops").replaceChildren(...current.layers.map(([caption]) =>
    make("button", { type: "button", onclick: () => { location.hash = addressOf(current, chosen, caption); } }, caption)));
  $("blend").max = current.layers.length - 1;
  $("blending").hidden = current.layers.length < 2;
  $("boxes-switch").hidden = current.marks === null;
  const tints = current.tints.map(([caption]) => caption).filter((caption) => caption !== "Seams");
  $("tints-switch").hidden = !tints.length;
  $("tints-switch").lastElementChild.textContent = tints.join(", ");
  $("seams-switch").hidden = tints.length === current.tints.length;
  $("legend").replaceChildren(...current.legend.map((label) => swatch(label, new Map(current.colours).get(label))));
  $("settings").replaceChildren(...current.facts.map(([caption, text]) => make("div", {}, make("dt", {}, caption), make("dd", {}, text))));
  $("frame-notes").replaceChildren(...current.notes.map((note) => make("li", {}, note)));
  $("finds").scrollTop = $("frame-notes").scrollTop = 0;
  $("reading").hidden = true;
  loadHeat();
}

function swatch(text, colour) {
  const node = make("span", { className: "swatch" }, text);
  node.style.setProperty("--colour", colour);
  return node;
}

function showLayers() {
  const blend = blendPlace(), opacity = (index) => clamp(blend - index + 1, 0, 1), thermal = thermalIndex();
  $("blend").value = blend;
  document.querySelectorAll(".layer").forEach((picture, index) => {
    picture.style.opacity = opacity(index);
    $("stops").children[index].setAttribute("aria-pressed", Math.round(blend) === index);
  });
  heatCanvas.style.opacity = opacity(thermal);
  $("colour-bar").hidden = thermal < 0;
  $("colour-bar").style.visibility = Math.abs(blend - thermal) < 1 ? "" : "hidden";
  for (const tint of document.querySelectorAll(".tint")) tint.hidden = !$(tint.alt === "Seams" ? "show-seams" : "show-tints").checked;
  $("legend").hidden = !$("show-tints").checked;
  $("panes").classList.toggle("zoomed", $("zoom").checked);
}

function showMarks() {
  const items = $("show-boxes").checked ? finds(current) : [], roomy = $("stage").clientWidth > 480;
  const short = (item) => (item.number === null ? [] : [`${item.number}`]);
  const full = (item) => {
    if (item.reading && item.score === null) return `${item.number}:  ${wordedReading(item.reading)}`;
    return [item.number && `${item.number}: `, item.label, item.score?.toFixed(2)].filter(Boolean).join(" ");
  };
  const isBrief = (item, index) => index >= (roomy ? (item.reading ? 8 : 40) : 3) && item.number !== chosen;
  drawMarks($("boxes"), items, (item) => (isBrief(item, items.indexOf(item)) ? short(item) : [full(item), ...short(item)]));
  drawMarks($("photo-boxes"), $("beside").hidden || current.photo ? [] : items, short);

  // Masks have no score of their own. Once one is asked for, they show inside the boxes that reach it.
  const [height, width] = current.size_hw, corner = (x, y) => `${(100 * x) / width}% ${(100 * y) / height}%`;
  const outline = finds(current).filter((item) => item.score !== null).flatMap(({ box: [left, top, right, bottom] }) =>
    [corner(left, top), corner(right, top), corner(right, bottom), corner(left, bottom), corner(left, top), "0 0"]);
  for (const masks of document.querySelectorAll(".tint[alt=Masks]")) {
    masks.style.clipPath = $("score").valueAsNumber > 0 ? `polygon(${["0 0", ...outline].join()})` : "";
  }
}

function showFinds() {
  $("threshold").value = $("score").valueAsNumber.toFixed(2);
  $("status").textContent = verdict(current);
  $("finds").replaceChildren(...itemsIn.get(current).filter(isSure).map(findRow));
}

function findRow(item) {
  const { number, reading, score } = item, own = review && ranked[number - 1];
  const light = (on) => () => item.node?.classList.toggle("lit", on);
  const words = score === null && reading ? wordedReading(reading).replace("  ", " · ") : titled(item.label);
  const row = make(
    "li",
    { onmouseenter: light(true), onmouseleave: light(false) },
    number === null ? swatch("", item.colour) : make("span", { className: "badge" }, number),
    number === null ? make("span", {}, item.label) : make("a", { href: addressOf(current, number) }, words),
    own ? dismissButton(own) : make("span", {}, score?.toFixed(2) ?? ""),
    make("small", {}, item.note),
  );
  if (own && !own.dismissed) {
    const oninput = ({ target }) => { editFinding(own, { note: (own.remark = target.value) }); showRanking(); };
    row.append(make("textarea", { value: own.remark, rows: 1, dir: "auto", maxLength: 2000, placeholder: "Add a note", ariaLabel: `Note on finding ${number}`, oninput }));
  }
  return styledFor(item, row);
}

function dismissButton(item) {
  const onclick = () => { editFinding(item, { dismissed: !item.dismissed }); showEdited(); };
  return make("button", { onclick }, item.dismissed ? "Restore" : "Dismiss");
}

// Shares of the picture's width and height, or null where the place is not on it.
function pointAt({ clientX, clientY }) {
  const stage = document.elementFromPoint(clientX, clientY)?.closest(current.photo ? "#stage" : ".stage")?.getBoundingClientRect();
  return stage ? [(clientX - stage.left) / stage.width, (clientY - stage.top) / stage.height].map((share) => clamp(share, 0, 0.99999)) : null;
}

function showReading() {
  const point = pointer && values && pointAt(pointer);
  $("reading").hidden = !point;
  if (!point) return;
  const value = values.at(...point);
  $("reading").value = Number.isNaN(value) ? "no data" : worded(value, values.unit);
  $("reading").style.cssText = `left: ${pointer.clientX}px; top: ${Math.max(40, pointer.clientY)}px; --side: ${(-100 * pointer.clientX) / innerWidth}%`;
}

function addSpot(event) {
  const point = pointAt(event), [height, width] = current.size_hw;
  if ($("add-spot").ariaPressed !== "true" || !point || (current.values && !values)) return;
  const x = Math.floor(point[0] * width), y = Math.floor(point[1] * height);
  const reading = values && spotReading(values, (x + 0.5) / width, (y + 0.5) / height);
  editFinding({ frame: current, key: ["spot", x, y] }, { reading, dismissed: false });
  $("add-spot").ariaPressed = false;
  showEdited();
  const { number } = itemsIn.get(current).find((item) => `${item.key}` === `spot,${x},${y}`);
  $("finds").querySelector(`[aria-label="Note on finding ${number}"]`).focus({ preventScroll: true });
}

function centreOnChosen() {
  const [height, width] = current.size_hw, pane = $("window");
  const [left, top, right, bottom] = finds(current).find((item) => item.number === chosen)?.box ?? [0, 0, width, height];
  pane.scrollTo(((left + right) / 2 / width) * pane.scrollWidth - pane.clientWidth / 2, ((top + bottom) / 2 / height) * pane.scrollHeight - pane.clientHeight / 2);
}

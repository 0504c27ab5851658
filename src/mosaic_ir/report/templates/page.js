// The address decides what is shown, so reload, Back and links all take one path.
let drawn = null;

function followAddress() {
  const address = new URLSearchParams(location.hash.slice(1)), finding = ranked[address.get("finding") - 1];
  if (drawn && location.hash && !location.hash.includes("=")) return; // a link to a section
  current = frameNamed.get(address.get("frame")) ?? finding?.frame ?? ranked.find((item) => !item.dismissed)?.frame ?? frames[0];
  const isBare = finding && !address.has("frame"); // as from a pin of the map
  layer = address.get("layer") ?? (isBare ? layer : null);
  chosen = finding?.number ?? null;
  if (drawn !== current) {
    showFrame();
    if (listed.includes(current)) sheet = Math.floor(listed.indexOf(current) / CARDS_PER_SHEET);
    if (drawn || location.hash) seek(current.seek);
  }
  if (isBare) history.replaceState(null, "", addressOf(current, chosen));
  if (isBare || (!drawn && address.has("frame"))) $("viewer").scrollIntoView();
  drawn = current;
  showLayers();
  showListed();
  if (chosen) centreOnChosen();
}

function showListed() {
  showMarks();
  showFinds();
  showRanking();
  showGallery();
}

function showEdited() {
  collectItems();
  filterFrames();
  showListed();
}

function seek(seconds) {
  if (seconds !== null && $("player")) $("player").currentTime = seconds;
}

function go(frame, finding = null) {
  if (location.hash !== addressOf(frame, finding)) history.pushState(null, "", addressOf(frame, finding));
  followAddress();
}

function visit(frame, finding = null) {
  go(frame, finding);
  seek(frame.seek);
  (frame.seek !== null && $("player") ? $("player") : $("viewer")).scrollIntoView();
}

function step(by) {
  const frame = neighbour(by);
  if (frame) go(frame);
}

function onKey(event) {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key], { target } = event;
  if (event.key === "Enter" && target === $("search") && listed.length) visit(listed[0]);
  if (event.key === "Escape") $("add-spot").ariaPressed = false;
  const needsArrows = target.matches("textarea, video, input:not([type=search], [type=checkbox])");
  if (!by || needsArrows || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  step(by);
}

function wireViewer() {
  $("controls").onsubmit = (event) => event.preventDefault();
  $("blend").oninput = () => {
    layer = current.layers[$("blend").value]?.[0] ?? $("blend").value;
    history.replaceState(null, "", addressOf(current, chosen));
    showLayers();
  };
  $("blend").onpointerup = $("score").onpointerup = ({ target }) => target.blur(); // gives the arrow keys back
  $("show-tints").oninput = $("show-seams").oninput = showLayers;
  $("heat").oninput = () => { // or else the change would not be seen
    if (Math.abs(blendPlace() - thermalIndex()) >= 1) location.hash = addressOf(current, chosen, THERMAL);
  };
  $("show-boxes").oninput = showMarks;
  $("zoom").oninput = () => { showLayers(); centreOnChosen(); };
  $("score").oninput = () => { filterFrames(); showListed(); };
  $("palette").append(...[...palettes.keys()].map((name) => new Option(name, name, false, name === edits?.palette)));
  $("palette").oninput = $("isotherm").oninput = $("limit").oninput = showHeat;
  $("level").oninput = $("span").oninput = typeLevels;
  $("auto").onclick = () => values && setLevels(autoLevels());
  $("keep-look").onclick = () => values && keepLook();
  $("add-spot").hidden = !review;
  $("add-spot").onclick = () => { $("add-spot").ariaPressed = $("add-spot").ariaPressed !== "true"; };
  $("panes").onclick = addSpot;
  $("window").onscroll = () => $("photo-window").scrollTo($("window").scrollLeft, $("window").scrollTop);
  $("photo-window").onscroll = () => $("window").scrollTo($("photo-window").scrollLeft, $("photo-window").scrollTop);
  document.onpointermove = document.onpointerdown = (event) => { pointer = event; showReading(); };
  document.documentElement.onmouseleave = () => { pointer = null; showReading(); };
  addEventListener("scroll", () => { if (pointer?.pointerType === "touch") pointer = null; showReading(); }, true);
  new ResizeObserver(showMarks).observe($("stage"));
}

function wireLists() {
  $("search").oninput = $("which").onchange = () => { filterFrames(); sheet = 0; showGallery(); };
  $("previous").onclick = () => step(-1);
  $("next").onclick = () => step(1);
  $("earlier").onclick = () => { sheet--; showGallery(); };
  $("later").onclick = () => { sheet++; showGallery(); };
  $("higher").onclick = () => { rankSheet--; showRanking(); };
  $("lower").onclick = () => { rankSheet++; showRanking(); };
  $("show-dismissed").oninput = showRanking;
  document.onkeydown = onKey;
}

document.addEventListener("click", ({ target }) => {
  const seconds = target.closest("[data-seek]")?.dataset.seek;
  if (seconds === undefined || !$("player")) return;
  seek(+seconds);
  $("player").scrollIntoView({ block: "nearest" });
});

if (review) startEditing();
if (current) {
  $("viewer").hidden = false;
  $("gallery").hidden = $("previous").hidden = $("next").hidden = frames.length < 2;
  $("which").hidden = frames.every((frame) => frame.marks === null);
  $("scoring").hidden = !frames.some((frame) => frame.marks?.some((mark) => mark.score !== null));
  collectItems();
  wireViewer();
  wireLists();
  onhashchange = followAddress;
  followAddress();
}

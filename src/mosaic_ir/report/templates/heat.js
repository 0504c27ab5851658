// The thermal layer, drawn from its values: level and span, palette, isotherm, and the colour bar.
const THERMAL = "Thermal", ISOTHERM = [0, 255, 110];
const palettes = new Map(setup.palettes.map(([name, hex]) => [name, hex.match(/../g).map((byte) => parseInt(byte, 16))]));
const heatCanvas = make("canvas");
let values = null, levels = null, levelsUnit = null; // of the current frame; null while they load

const thermalIndex = () => current.layers.findIndex(([caption]) => caption === THERMAL);
const rounded = (number) => +number.toFixed(levels[1] - levels[0] > 2 ? 1 : 4);

async function loadHeat() {
  const frame = current;
  values = null;
  showHeat();
  const loaded = frame.values && await loadValues(frame.values).catch(() => null);
  if (frame !== current || !loaded) return;
  values = loaded;
  const held = $("hold").checked && levelsUnit === values.unit;
  if (levelsUnit !== values.unit) $("limit").value = "";
  levelsUnit = values.unit;
  setLevels(held ? levels : edits?.spans.find((span) => span.frame === frame.name)?.levels ?? autoLevels());
  showReading();
}

function autoLevels() {
  const known = () => values.cells.filter((value) => !Number.isNaN(value));
  return current.levels ?? [Math.min, Math.max].map((pick) => known().reduce((a, b) => pick(a, b)));
}

function setLevels(low_high) {
  levels = low_high;
  $("level").value = rounded((levels[0] + levels[1]) / 2);
  $("span").value = rounded(levels[1] - levels[0]);
  showHeat();
}

function typeLevels() {
  const level = $("level").valueAsNumber, span = $("span").valueAsNumber;
  if (!Number.isFinite(level) || !(span > 0)) return;
  levels = [level - span / 2, level + span / 2];
  showHeat();
}

function paint(canvas, cells, width, height, [low, high], palette, side) {
  const picture = new ImageData(width, height), limit = $("limit").valueAsNumber;
  for (let i = 0; i < cells.length; i++) {
    const marked = side * (cells[i] - limit) > 0, shade = 3 * clamp(Math.round((255 * (cells[i] - low)) / (high - low)), 0, 255);
    for (let channel = 0; channel < 3; channel++) picture.data[4 * i + channel] = marked ? ISOTHERM[channel] : palette[shade + channel];
    picture.data[4 * i + 3] = 255;
  }
  Object.assign(canvas, { width, height }).getContext("2d").putImageData(picture, 0, 0);
}

function showHeat() {
  const adjustable = thermalIndex() >= 0 && current.values !== null, ready = adjustable && values !== null;
  const side = ready ? +$("isotherm").value : 0;
  $("heat").hidden = !adjustable;
  $("hold-switch").hidden = !adjustable || frames.length < 2;
  $("keep-look").hidden = !adjustable || !review;
  $("limit").disabled = !side;
  heatCanvas.hidden = !ready;
  if (side && $("limit").value === "" && document.activeElement !== $("limit")) {
    $("limit").value = rounded(levels[0] + (levels[1] - levels[0]) * (0.5 + 0.3 * side));
  }
  const [low, high] = ready ? levels : [0, 1], along = (count) => Array.from({ length: count }, (_, i) => low + ((high - low) * i) / (count - 1));
  const palette = palettes.get(ready ? $("palette").value : setup.palettes[0][0]);
  paint($("ramp"), along(256), 256, 1, [low, high], palette, side);
  if (ready) paint(heatCanvas, values.cells, values.width, values.height, levels, palette, side);
  const ticks = ready ? along(5).map((value) => worded(value, values.unit)) : ["colder", adjustable ? "" : "not measured", "warmer"];
  $("ticks").replaceChildren(...ticks.map((text) => make("span", {}, text)));
}

function keepLook() {
  changeEdits(() => {
    const chosenFrames = $("hold").checked ? frames.filter((frame) => frame.unit === current.unit) : [current];
    const names = new Set(chosenFrames.map((frame) => frame.name));
    edits.spans = [...edits.spans.filter((span) => !names.has(span.frame)), ...[...names].map((frame) => ({ frame, levels }))];
    edits.palette = $("palette").value;
  });
}

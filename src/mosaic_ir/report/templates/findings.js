// The frames' marks with the edits applied, as `items`, and the ranked table of them.
const ROWS_PER_SHEET = 8;
const UNIT_ORDER = ["celsius", "degrees", "counts"];
let itemsIn = new Map(), ranked = [], rankSheet = 0;

function collectItems() {
  const edited = new Map(edits?.findings.map((each) => [keyOf(each.frame, each.kind, each.x, each.y), each]));
  itemsIn = new Map(frames.map((frame) => [frame, (frame.marks ?? []).flatMap((mark) => {
    const key = mark.key && keyOf(frame.name, ...mark.key), edit = edited.get(key);
    edited.delete(key);
    const colour = frame.colours.find(([label]) => label === mark.label)[1];
    return mark.key?.[0] === "spot" && !edit ? [] : { ...mark, frame, colour, dismissed: !!edit?.dismissed, remark: edit?.note ?? "" };
  })]));
  const added = [...edited.values()].filter((each) => each.kind === "spot" && frameNamed.has(each.frame)).map(spotItem);
  for (const item of added) itemsIn.get(item.frame).push(item);

  const all = [...itemsIn.values()].flat();
  if (review) { // other frames repeat a finding under its number, with no key
    const own = all.filter((item) => item.key && !added.includes(item));
    ranked = [...own.sort((a, b) => (a.number ?? 1e9) - (b.number ?? 1e9)), ...added];
  } else {
    const order = ({ reading }) => (reading ? UNIT_ORDER.indexOf(reading.unit) : UNIT_ORDER.length);
    const weight = (item) => item.reading?.severity ?? item.score;
    ranked = all.filter((item) => item.reading || setup.ranksBoxes).sort((a, b) => order(a) - order(b) || weight(b) - weight(a));
  }
  ranked.forEach((item, index) => { item.number = index + 1; });
  for (const item of all) if (review && !item.key) item.dismissed = ranked[item.number - 1].dismissed;
  for (const items of itemsIn.values()) items.sort((a, b) => (a.number ?? 0) - (b.number ?? 0) || b.score - a.score);
}

function spotItem({ frame, x, y, dismissed, note, reading }) {
  return {
    frame: frameNamed.get(frame), key: ["spot", x, y], label: "spot", colour: setup.spot, box: [x, y, x + 1, y + 1],
    reading: reading ? { ...reading, xy: [x + 0.5, y + 0.5], severity: Math.abs(reading.delta) } : null, score: null, note: "", dismissed, remark: note,
  };
}

const isSure = (item) => item.score === null || item.score >= $("score").valueAsNumber;
const finds = (frame) => itemsIn.get(frame).filter((item) => isSure(item) && !item.dismissed);
const titled = (label) => label.charAt(0).toUpperCase() + label.slice(1);

function styledFor(item, node) {
  node.dataset.kind = item.label.replace(/ spot$/, "");
  node.classList.toggle("dismissed", item.dismissed);
  node.classList.toggle("chosen", item.number !== null && item.number === chosen);
  return node;
}

function groupOf({ score, frame }) {
  const unit = { celsius: "In degrees Celsius", degrees: "In degrees of an unnamed scale", counts: "In sensor counts" }[frame.unit];
  return score !== null ? "Detected" : unit ? `${unit}, ranked among themselves` : "Not measured";
}

function showRanking() {
  const dismissed = ranked.filter((item) => item.dismissed).length;
  const rows = ranked.filter((item) => isSure(item) && (!item.dismissed || $("show-dismissed").checked));
  rankSheet = clamp(rankSheet, 0, Math.ceil(rows.length / ROWS_PER_SHEET) - 1);
  const first = rankSheet * ROWS_PER_SHEET, sheet = rows.slice(first, first + ROWS_PER_SHEET);
  const count = ranked.filter((item) => isSure(item) && !item.dismissed).length;
  $("ranking").hidden = !ranked.length && !review;
  $("ranked").textContent = count ? `${count} finding${count > 1 ? "s, ranked" : ""}` : frames.some((frame) => frame.marks) ? "No findings" : "No frame could be searched";
  $("dismissed-switch").hidden = !dismissed;
  $("rank-pager").hidden = rows.length <= ROWS_PER_SHEET;
  $("rank-sheet").textContent = `${first + 1} to ${first + sheet.length}`;
  $("higher").disabled = !first;
  $("lower").disabled = first + sheet.length === rows.length;
  $("ranks").parentNode.hidden = !sheet.length;
  const measures = new Set(sheet.map((item) => (item.score === null ? "Difference" : "Score")));
  $("rank-by").textContent = [...measures].join(", ");
  $("rank-value").textContent = sheet.some((item) => item.reading) ? "Value" : "";
  $("rank-bar").textContent = measures.has("Difference") ? "Severity" : "";
  const mixed = new Set(rows.map(groupOf)).size > 1;
  $("ranks").replaceChildren(...sheet.flatMap((item, index) => {
    const opens = mixed && (!index || groupOf(item) !== groupOf(sheet[index - 1]));
    return opens ? [make("tr", { className: "group" }, make("th", { colSpan: 7 }, groupOf(item))), rankRow(item)] : rankRow(item);
  }));
  for (const pin of document.querySelectorAll("[data-finding]")) {
    pin.classList.toggle("dismissed", !!ranked[pin.dataset.finding - 1]?.dismissed);
    pin.classList.toggle("chosen", +pin.dataset.finding === chosen);
  }
}

function thumbnailOf({ frame, box: [left, top, right, bottom] }) {
  const node = make("span", { className: "thumbnail" }, make("img", { alt: "", src: frame.thumbnail }));
  node.style.cssText = `--x: ${(50 * (left + right)) / frame.size_hw[1]}%; --y: ${(50 * (top + bottom)) / frame.size_hw[0]}%`;
  return node;
}

// Against the most severe of its unit.
function severityBar(reading) {
  const worst = ranked.reduce((most, each) => (each.score === null && !each.dismissed && each.reading?.unit === reading.unit ? Math.max(most, each.reading.severity) : most), 0);
  const node = make("span", { className: "severity" });
  node.style.setProperty("--share", `${(100 * reading.severity) / (worst || 1)}%`);
  return node;
}

function rankRow(item) {
  const { frame, reading, number } = item, cell = (...children) => make("td", {}, ...children);
  const link = make("a", { href: addressOf(frame, number) }, titled(item.label));
  const difference = reading?.delta == null ? "" : worded(reading.delta, reading.unit, true);
  return styledFor(item, make(
    "tr",
    { onclick: (event) => { if (!event.ctrlKey && !event.metaKey) { event.preventDefault(); visit(frame, number); } } },
    cell(make("span", { className: "badge" }, number)),
    cell(thumbnailOf(item)),
    cell(link, make("small", {}, frame.name)),
    cell(reading ? worded(reading.value, reading.unit) : ""),
    cell(item.score?.toFixed(2) ?? difference),
    cell(reading && item.score === null ? severityBar(reading) : ""),
    cell(make("small", { className: "remark", dir: "auto" }, item.remark), make("small", {}, item.note)),
  ));
}

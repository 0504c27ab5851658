// The frames as cards. One sheet at a time keeps the page as quick at thousands of frames as at ten.
const CARDS_PER_SHEET = 48;
let listed = frames, sheet = 0;

function verdict(frame) {
  if (frame.marks === null) return review ? "Not searched" : "";
  const counts = new Map();
  for (const { label } of finds(frame)) counts.set(label, (counts.get(label) ?? 0) + 1);
  const none = itemsIn.get(frame).some((item) => !isSure(item)) ? "Nothing at this score" : "Nothing found";
  return [...counts].map(([label, count]) => `${count} × ${label}`).join(", ") || none;
}

// A file's full name has folders and a suffix, and maybe its band's letter, which a frame's name may lack.
function matches(frame, wanted) {
  const stem = wanted.replace(/^.*\//, "").replace(/([_-][tvwzr])?\.[a-z]\w{1,3}$/, "");
  const names = [frame.name, ...frame.sources].map((name) => name.normalize().toLowerCase());
  const isFile = stem !== wanted && stem && names.some((name) => `/${name}`.replace(/[_-][tvwzr]$/, "").endsWith(`/${stem}`));
  return isFile || [...names, ...finds(frame).map((item) => item.label.toLowerCase())].some((text) => text.includes(wanted));
}

function filterFrames() {
  const wanted = $("search").value.trim().normalize().toLowerCase().replaceAll("\\", "/"), which = $("which").value;
  const kindOf = (frame) => (finds(frame).length ? "found" : frame.marks && "empty");
  listed = frames.filter((frame) => (which === "all" || which === kindOf(frame)) && (!wanted || matches(frame, wanted)));
}

// The listed frame before or after the current one, which need not be listed itself.
function neighbour(by) {
  const shown = new Set(listed);
  for (let index = frames.indexOf(current) + by; frames[index]; index += by) if (shown.has(frames[index])) return frames[index];
  return shown.has(current) ? null : listed.at(by > 0 ? 0 : -1);
}

function showGallery() {
  const sheets = Math.ceil(listed.length / CARDS_PER_SHEET);
  sheet = clamp(sheet, 0, sheets - 1);
  $("cards").replaceChildren(...listed.slice(sheet * CARDS_PER_SHEET, (sheet + 1) * CARDS_PER_SHEET).map((frame) =>
    make(
      "button",
      { ariaCurrent: frame === current, onclick: () => visit(frame) },
      make("img", { loading: "lazy", alt: "", src: frame.thumbnail }),
      make("b", {}, frame.name),
      make("span", { className: finds(frame).length ? "found" : "empty" }, verdict(frame)),
    )));
  $("count").textContent = listed.length < frames.length ? `${listed.length} of ${frames.length} frames` : `${frames.length} frames`;
  $("sheet").textContent = `Page ${sheet + 1} of ${sheets}`;
  $("pager").hidden = sheets < 2;
  $("earlier").disabled = sheet === 0;
  $("later").disabled = sheet >= sheets - 1;
  $("previous").disabled = !neighbour(-1);
  $("next").disabled = !neighbour(1);
}


// A page opened from a folder may not read a picture's pixels, so a filter colours the grey one.
for (const form of document.querySelectorAll(".map-span")) {
  const figure = form.closest(".map"), image = figure.querySelector("image"), filter = figure.querySelector("filter");
  const values = form.dataset.values.split(" ").map(Number), ticks = [...form.querySelectorAll(".map-colours span")];
  const colours = form.dataset.colours.split(" ").map((code) => code.match(/\w\w/g).map((byte) => parseInt(byte, 16) / 255));
  const automatic = { picture: image.getAttribute("href"), ticks: ticks.map((tick) => tick.textContent) };

  function shade(share, channel) {
    const at = Math.min(Math.max(share, 0), 1) * (colours.length - 1), below = colours[Math.floor(at)][channel];
    return below + (colours[Math.ceil(at)][channel] - below) * (at % 1);
  }

  form.oninput = () => {
    const typed = [form.low.valueAsNumber, form.high.valueAsNumber];
    if (typed.every(Number.isNaN)) return form.onreset();
    const [low, high] = typed.map((value, end) => (Number.isNaN(value) ? values.at(-end) : value));
    if (!(low < high)) return;
    [...filter.firstElementChild.children].forEach((table, channel) => {
      table.setAttribute("tableValues", values.map((value) => shade((value - low) / (high - low), channel)).join(" "));
    });
    image.setAttribute("href", form.dataset.picture);
    image.setAttribute("filter", `url(#${filter.id})`);
    ticks.forEach((tick, index) => (tick.textContent = +(low + ((high - low) * index) / (ticks.length - 1)).toFixed(2)));
    ticks.at(-1).append(` ${form.dataset.unit}`);
  };

  form.onreset = () => {
    image.setAttribute("href", automatic.picture);
    image.removeAttribute("filter");
    ticks.forEach((tick, index) => (tick.textContent = automatic.ticks[index]));
  };
}

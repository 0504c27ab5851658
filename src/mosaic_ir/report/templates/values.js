// Measured values, as values.py packs them: 16-bit differences, low bytes and then high bytes, deflated.
const NO_DATA = 65535;

async function loadValues(address) {
  const script = make("script", { src: address });
  await new Promise((resolve, reject) => {
    Object.assign(script, { onload: resolve, onerror: reject });
    document.head.append(script);
  }).finally(() => script.remove());
  const { size_hw: [height, width], unit, low, step, data } = script.values;
  const packed = new Blob([Uint8Array.from(atob(data), (letter) => letter.charCodeAt(0))]);
  const bytes = new Uint8Array(await new Response(packed.stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer());
  const cells = new Float64Array(height * width);
  for (let i = 0, steps = 0; i < cells.length; i++) {
    steps = (steps + bytes[i] + 256 * bytes[cells.length + i]) & 0xffff;
    cells[i] = steps === NO_DATA ? NaN : low + steps * step;
  }
  const cell = (share, size) => clamp(Math.floor(share * size), 0, size - 1);
  return { height, width, unit, cells, at: (across, down) => cells[cell(down, height) * width + cell(across, width)] };
}

// As readings.py writes them.
function worded(number, unit, isDelta = false) {
  const [ofValue, ofDelta, usual] = setup.units[unit];
  const digits = Math.abs(number).toFixed(usual || 2 * (Math.abs(number) < 10 && number % 1 !== 0));
  return `${number < 0 && +digits ? "−" : isDelta ? "+" : ""}${digits}${isDelta ? ofDelta : ofValue}`;
}

function wordedReading({ value, delta, unit }) {
  return worded(value, unit) + (delta === null ? "" : `  ${worded(delta, unit, true)}`);
}

// Draws the charts of plots/curves.py.

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const tickLabel = (value) => (value && Math.abs(value) < 0.001 ? value.toExponential(0) : compact.format(value));

function ticks([low, high], log, smallest = 0) {
  if (log) return ticks([Math.log10(low), Math.log10(high)], false, 1).map((power) => 10 ** power);
  const rough = (high - low) / 5, unit = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(smallest, unit * [1, 2, 5, 10].find((factor) => factor * unit >= rough));
  const first = Math.ceil(low / step), count = Math.floor(high / step + 1e-9) - first + 1;
  return Array.from({ length: count }, (_, index) => (first + index) * step + 0);
}

// Labelled axes. Returns the drawing, an area that clips to the axes, and the two scales.
function axes(parent, { title, xlabel, x, y, log, heat }, { width = 340, height = 170, left = 44, right = 18, xStep = 1 } = {}) {
  const root = svg(parent, "svg", { viewBox: `0 0 ${width} ${height}`, class: "memrl-chart", role: "img", "aria-label": title });
  const top = 22, bottom = height - 32, end = width - right, warp = log ? Math.log10 : (value) => value;
  const toX = (value) => left + ((value - x[0]) / (x[1] - x[0])) * (end - left);
  const toY = (value) => bottom - ((warp(value) - warp(y[0])) / (warp(y[1]) - warp(y[0]))) * (bottom - top);
  svg(root, "text", { x: left, y: 13, class: "memrl-title" }, title);
  svg(root, "text", { x: (left + end) / 2, y: height - 4, "text-anchor": "middle" }, xlabel);
  svg(root, "path", { d: `M${left},${top}V${bottom}H${end}`, class: "memrl-axis" });
  for (const value of ticks(x, false, xStep)) {
    svg(root, "text", { x: toX(value), y: bottom + 14, "text-anchor": "middle" }, tickLabel(value));
  }
  for (const value of heat ? [] : ticks(y, log)) {
    svg(root, "path", { d: `M${left},${toY(value)}H${end}`, class: "memrl-grid" });
    svg(root, "text", { x: left - 5, y: toY(value) + 4, "text-anchor": "end" }, tickLabel(value));
  }
  const box = { x: left, y: top - 2, width: end - left + 4, height: bottom - top + 4 };
  const area = svg(root, "svg", { ...box, viewBox: Object.values(box).join(" ") });
  return { root, area, toX, toY, left, end, top, bottom };
}

// Returns each line's entry.
function legend(parent, names) {
  const row = html(parent, "div", { class: "memrl-legend" });
  return names.map((name, index) => {
    const entry = html(row, "span");
    svg(svg(entry, "svg", { width: 26, height: 8 }), "path", { d: "M0,4H26", class: "memrl-line", ...look(index) });
    html(entry, "span", {}, name);
    return entry;
  });
}

const valueAt = (line, time) => line.y[Math.min(time, line.y.length - 1)];

function drawLines(parent, chart) {
  const frame = axes(parent, chart), { root, area, toX, toY, top, bottom, end } = frame;
  chart.marks.forEach(([at, label], index) => {
    svg(area, "path", { d: `M${toX(at)},${top}V${bottom}`, class: "memrl-grid" });
    svg(area, "text", { x: toX(at) + 3, y: bottom - 4 - 12 * (index % 4) }, label);
  });
  chart.lines.forEach(({ x, y }, index) => {
    svg(area, "polyline", { points: points(x.map((at, i) => [toX(at), toY(y[i])])), class: "memrl-line", ...look(index) });
  });
  // A lone line's value stands beside the title. Otherwise each value stands by its line's name.
  const names = chart.lines.map((line) => line.name);
  const readouts = names.length > 1 || names[0]
    ? legend(parent, names).map((entry) => html(entry, "span", { class: "memrl-value" }))
    : [svg(root, "text", { x: end, y: 13, "text-anchor": "end", class: "memrl-title" })];
  const read = (time) => chart.lines.forEach((line, index) => (readouts[index].textContent = valueAt(line, time).toFixed(2)));
  return { ...frame, read };
}

function drawHeat(parent, chart) {
  const { lines } = chart, named = lines.some((line) => line.name), length = lines[0].y.length;
  const size = named ? { height: 54 + 12 * lines.length, left: 78, right: 38 } : { height: 200 };
  const frame = axes(parent, { ...chart, xlabel: `${chart.xlabel} (orange above 0, blue below)` }, size);
  const { root, area, toX, top, bottom, left, end } = frame;
  const canvas = set(document.createElement("canvas"), { width: length, height: lines.length });
  const pixels = new ImageData(length, lines.length), reach = Math.max(...chart.y.map(Math.abs));
  const [above, below] = [PALETTE.orange, PALETTE.blue].map((hex) => hex.match(/\w\w/g).map((pair) => parseInt(pair, 16)));
  lines.forEach((line, row) => line.y.forEach((value, time) => {
    const at = 4 * (row * length + time);
    pixels.data.set(value > 0 ? above : below, at);
    pixels.data[at + 3] = (255 * Math.abs(value)) / reach;
  }));
  canvas.getContext("2d").putImageData(pixels, 0, 0);
  const place = { x: toX(-0.5), y: top, width: toX(length) - toX(0), height: bottom - top };
  svg(area, "image", { ...place, href: canvas.toDataURL(), preserveAspectRatio: "none" });
  const label = (row, x, text) => svg(root, "text", { x, y: top + ((row + 0.8) * (bottom - top)) / lines.length, "text-anchor": "end" }, text);
  if (!named) for (const row of ticks([0, lines.length - 1], false, 1)) label(row, left - 5, row);
  const readouts = named ? lines.map((line, row) => (label(row, left - 5, line.name), label(row, end + 36))) : [];
  const read = (time) => readouts.forEach((text, row) => (text.textContent = valueAt(lines[row], time).toFixed(2)));
  return { ...frame, read };
}

// Fill `parent` with charts. Returns a function that moves their cursors to a time.
function drawCharts(parent, charts) {
  parent.replaceChildren();
  const movers = charts.map((chart) => {
    const { area, toX, top, bottom, read } = (chart.heat ? drawHeat : drawLines)(html(parent, "div"), chart);
    const cursor = svg(area, "path", { class: "memrl-cursor" });
    return (time) => (set(cursor, { d: `M${toX(time)},${top}V${bottom}` }), read(Math.floor(time)));
  });
  return (time) => movers.forEach((move) => move(time));
}

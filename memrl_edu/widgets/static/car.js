const WIDTH = 400, HEIGHT = 260;

function drawCar(parent, index) {
  const colour = look(index).stroke, car = svg(parent, "g", { class: "memrl-car", opacity: 0.92 });
  svg(car, "path", { d: "M-17,-6V-14H-11L-7,-22H6L11,-14L17,-12V-6Z", fill: colour, stroke: colour, "stroke-width": 2, "stroke-linejoin": "round" });
  for (const cx of [-9, 9]) svg(car, "circle", { cx, cy: -5, r: 4.5, fill: "currentColor" });
  svg(car, "text", { y: -10, "text-anchor": "middle", class: "memrl-number" }, index + 1);
  const arrow = svg(car, "path", { d: "M21,-14H29V-18L37,-12L29,-6V-10H21Z", fill: colour });
  return { car, arrow };
}

function render({ model, el }) {
  const row = html(el, "div", { class: "memrl-row" });
  const hill = svg(html(row, "div"), "svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, class: "memrl-field", role: "img", "aria-label": model.get("alt") });
  const side = html(row, "div"), key = html(el, "div");

  function load({ road, cars, goal, speed, driving }) {
    for (const part of [hill, side, key]) part.replaceChildren();
    const low = road[0][0], high = road.at(-1)[0];
    const onRoad = (position) => {
      const [x, y] = between(road, clamp((position - low) / (high - low), 0, 1) * (road.length - 1));
      return [22 + ((x - low) / (high - low)) * (WIDTH - 44), HEIGHT - 8 - y * 190];
    };
    const surface = road.map(([x]) => onRoad(x)), [wallX, wallY] = surface[0], [flagX, flagY] = onRoad(goal);
    const ground = [[0, HEIGHT], [0, wallY], ...surface, [WIDTH, surface.at(-1)[1]], [WIDTH, HEIGHT]];
    svg(hill, "polygon", { points: points(ground), fill: PALETTE.green, opacity: 0.18 });
    svg(hill, "polyline", { points: points(ground.slice(1, -1)), class: "memrl-line", stroke: "currentColor" });
    svg(hill, "rect", { x: 0, y: wallY - 40, width: wallX - 14, height: 40, fill: "currentColor", opacity: 0.5 });
    svg(hill, "path", { d: `M${flagX},${flagY}v-42`, class: "memrl-line", stroke: "currentColor" });
    svg(hill, "path", { d: `M${flagX},${flagY - 42}l22,8l-22,8Z`, fill: PALETTE.red });
    if (driving) svg(hill, "text", { x: 10, y: 20 }, "Click here, then push with ← and →.");

    const chart = { title: "velocity", xlabel: "position", x: [low, high], y: [-speed, speed] };
    const { area, toX, toY, top, bottom, end } = axes(side, chart, { width: 360, height: 234, xStep: 0 });
    svg(area, "rect", { x: toX(goal), y: top, width: end - toX(goal), height: bottom - top, fill: PALETTE.red, opacity: 0.15 });
    legend(key, cars.map(({ name }, index) => `${index + 1}: ${name}`));

    const movers = cars.map(({ states, pushes }, index) => {
      const path = states.map(([position, velocity]) => [toX(position), toY(velocity)]);
      svg(area, "polyline", { points: points(path), class: "memrl-line", ...look(index), opacity: 0.5 });
      const trail = svg(area, "polyline", { class: "memrl-line", ...look(index) });
      const dot = svg(area, "circle", { r: 4.5, fill: look(index).stroke });
      const { car, arrow } = drawCar(hill, index);
      return (time) => {
        const step = Math.floor(time), [position] = between(states, time), [cx, cy] = between(path, time);
        const at = clamp(position, low, high), [x, y] = onRoad(at), [x0, y0] = onRoad(at - 0.03), [x1, y1] = onRoad(at + 0.03);
        set(car, { transform: `translate(${x},${y}) rotate(${(Math.atan2(y1 - y0, x1 - x0) * 180) / Math.PI})` });
        set(arrow, { transform: `scale(${pushes[step] ?? (driving && step === pushes.length ? pushes.at(-1) : 0) ?? 0},1)` });
        set(trail, { points: points([...path.slice(0, step + 1), [cx, cy]]) });
        set(dot, { cx, cy });
      };
    });
    return (time) => movers.forEach((move) => move(time));
  }
  return player(model, el, { surface: hill, load, pace: ({ hold, driving }) => (driving ? 15 : 30) / hold, coasts: true });
}

export default { render };

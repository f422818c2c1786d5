const SIDE = 400; // of the field's drawing
const OBJECTS = [["switch", "switch", PALETTE.green], ["goal_1", "goal 1", PALETTE.blue], ["goal_2", "goal 2", PALETTE.orange]];
const NUDGES = { left: [-0.1, 0], right: [0.1, 0], up: [0, 0.1], down: [0, -0.1] };
const KNOB = 0.62; // from the robot to the handle that turns it

function render({ model, el }) {
  const row = html(el, "div", { class: "memrl-row" }), column = html(row, "div");
  const field = svg(column, "svg", { viewBox: `0 0 ${SIDE} ${SIDE}`, class: "memrl-field", role: "group", "aria-label": model.get("alt") });
  const side = html(row, "div", { class: "memrl-traces" });
  const world = svg(field, "g"), ground = svg(world, "g"); // in the task's units, with y upwards
  const readout = svg(field, "text", { x: 10, y: 20, class: "memrl-title" });
  const tools = html(column, "div", { class: "memrl-player" });
  const flip = html(tools, "button", { class: "memrl-button memrl-flip" });
  const hint = html(tools, "span", { class: "memrl-hint" });
  let episode = null, reach = 3, dragging = false, shown = model.get("arrangement");

  function rearrange(changes) {
    place({ ...shown, ...changes });
    model.set("arrangement", shown);
    model.save_changes();
  }
  const inside = (point) => point.map((value) => clamp(value, -episode.sizes.wall, episode.sizes.wall));

  // `moved(point)` and `nudged(direction)` each return changes to the arrangement.
  function handle(name, label, moved, nudged) {
    const group = svg(world, "g", { class: "memrl-handle", tabindex: 0, role: "button", "data-name": name, "aria-label": `${label}: drag it, or use the arrow keys` });
    group.onpointerdown = (event) => {
      dragging = Boolean(episode);
      group.setPointerCapture(event.pointerId);
    };
    group.onpointermove = (event) => {
      if (!dragging) return;
      const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(world.getScreenCTM().inverse());
      rearrange(moved([x, y].map((value) => clamp(value, -reach, reach))));
    };
    group.onlostpointercapture = () => ((dragging = false), episode && zoom());
    group.onkeydown = (event) => {
      if (!episode || !ARROWS[event.key]) return;
      event.preventDefault();
      event.stopPropagation();
      rearrange(nudged(ARROWS[event.key]));
    };
    return group;
  }
  const movable = (name, label) => handle(name, label,
    (point) => ({ [name]: inside(point) }),
    (direction) => ({ [name]: inside(shown[name].map((value, axis) => value + NUDGES[direction][axis])) }));

  const objects = OBJECTS.map(([name, label, colour]) => {
    const group = movable(name, label);
    const disc = svg(group, "circle", { fill: colour, stroke: colour, "fill-opacity": 0.2, "stroke-width": 0.035 });
    const text = svg(group, "text", { y: -5, "text-anchor": "middle", class: "memrl-title" });
    return { name, label, group, disc, text };
  });
  const trails = svg(world, "g", { class: "memrl-inert", fill: "none", stroke: PALETTE.purple, "stroke-linejoin": "round", "stroke-linecap": "round" });
  const route = svg(trails, "path", { "stroke-width": 2, "stroke-dasharray": "2 5", "vector-effect": "non-scaling-stroke" });
  const trail = svg(trails, "path", { class: "memrl-trail", "stroke-width": 3.5, "vector-effect": "non-scaling-stroke" });
  const crosses = svg(trails, "path", { stroke: "currentColor", "stroke-width": 2, "vector-effect": "non-scaling-stroke" });
  const knob = handle("heading", "the robot's heading",
    ([x, y]) => ({ heading: Math.atan2(y - shown.robot[1], x - shown.robot[0]) }),
    (direction) => ({ heading: shown.heading + (["left", "up"].includes(direction) ? 0.2 : -0.2) }));
  svg(knob, "path", { d: `M0.28,0H${KNOB}`, stroke: "currentColor", "stroke-width": 0.015, class: "memrl-inert" });
  svg(knob, "circle", { cx: KNOB, r: 0.1, fill: PALETTE.purple, stroke: "transparent", "stroke-width": 0.14 });
  const home = movable("robot", "the robot's start");
  svg(home, "circle", { r: 0.28, fill: "transparent", stroke: PALETTE.purple, "stroke-width": 0.025 });
  const robot = svg(world, "g", { class: "memrl-inert memrl-robot" });
  const wheels = [1, -1].map(() => svg(robot, "rect", { x: -0.12, width: 0.24, height: 0.09, rx: 0.03, fill: "currentColor" }));
  svg(robot, "circle", { r: 0.165, fill: PALETTE.purple });
  svg(robot, "path", { d: "M0.14,0L-0.06,0.09L-0.02,0L-0.06,-0.09Z", fill: "white" });

  const posed = ([x, y, heading = 0]) => ({ transform: `translate(${x},${y}) rotate(${(heading * 180) / Math.PI})` });
  function place(arrangement) {
    shown = arrangement;
    objects.forEach(({ name, label, group, text }, index) => {
      set(group, posed(shown[name]));
      text.textContent = index === shown.flag ? `★ ${label}` : label;
    });
    for (const part of [home, knob, robot]) set(part, posed([...shown.robot, shown.heading]));
    flip.textContent = `Flag ${shown.flag}: flip`;
  }
  function zoom() {
    reach = episode.reach;
    const scale = SIDE / 2 / reach;
    set(world, { transform: `translate(${SIDE / 2},${SIDE / 2}) scale(${scale},${-scale})` });
    for (const { text } of objects) set(text, { transform: `translate(0,${episode.sizes.radius}) scale(${1 / scale},${-1 / scale})` });
  }
  flip.onclick = () => rearrange({ flag: 3 - shown.flag });
  follow(model, "arrangement", (arrangement) => dragging || place(arrangement));

  function load(latest) {
    episode = latest;
    const { wall, radius, track } = episode.sizes, path = episode.pose.map(([x, y]) => [x, y]);
    if (!dragging) zoom(); // the ground must not move under the pointer
    ground.replaceChildren();
    for (let at = -Math.floor(wall); at < wall; at++) {
      svg(ground, "path", { d: `M${at},${-wall}V${wall}M${-wall},${at}H${wall}`, class: "memrl-grid", "vector-effect": "non-scaling-stroke" });
    }
    svg(ground, "rect", { x: -wall, y: -wall, width: 2 * wall, height: 2 * wall, fill: "none", stroke: "currentColor", "stroke-width": 0.08 });
    objects.forEach(({ group, disc }, index) => {
      set(disc, { r: radius });
      group.toggleAttribute("hidden", !episode.shown.includes(index));
    });
    flip.hidden = episode.shown.length < OBJECTS.length;
    wheels.forEach((wheel, index) => set(wheel, { y: (index - 0.5) * track - 0.045 }));
    // Where the robot was moved rather than driven, the path ends in a cross and begins again.
    const jumps = new Set(episode.jumps);
    const line = (places) => places.map((place, index) => `${index && !jumps.has(index - 1) ? "L" : "M"}${place}`).join("");
    set(route, { d: line(path) });
    set(crosses, { d: episode.jumps.map((step) => `M${path[step]}m-.1,-.1l.2,.2m0,-.2l-.2,.2`).join("") });
    hint.textContent = episode.driving ? "Click the field, then drive with the arrow keys." : "Drag the discs or the robot; its knob turns it.";
    side.hidden = !episode.charts.length;
    const moveCursors = drawCharts(side, episode.charts);
    return (time) => {
      const step = Math.floor(time), pose = between(episode.pose, jumps.has(step) ? step : time), reward = episode.rewards[step];
      set(robot, posed(pose));
      set(trail, { d: line([...path.slice(0, step + 1), pose.slice(0, 2)]) });
      const lit = [episode.pressed[step], ...[1, 2].map((flag) => episode.won && step === episode.steps && flag === shown.flag)];
      objects.forEach(({ disc }, index) => set(disc, { "fill-opacity": lit[index] ? 0.6 : 0.2 }));
      readout.textContent = [episode.pressed[step] && "switch pressed", jumps.has(step - 1) && "teleported", reward && `reward ${reward}`].filter(Boolean).join(" · ");
      moveCursors(time);
    };
  }
  return player(model, el, { surface: field, load, pace: () => 7, coasts: false });
}

export default { render };

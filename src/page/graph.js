// Draws a graph as SVG, in layers.
//
// Each node goes in the first layer below all its predecessors. An edge that skips a layer passes through it
// as a node without a box, so it crosses no box. A back edge is laid out as if it led forward.
//
// Sugiyama, Tagawa and Toda, "Methods for Visual Understanding of Hierarchical System Structures", 1981.

import { classes, makeSvg } from "./dom.js";
import { stateOf, textOf } from "./rows.js";

/** Nobody could follow a drawing of more. */
export const MAX_DRAWN_NODES = 60;
/** The drawing's unit is this part of the font's size, so that it grows with the text around it. */
export const FONT_SIZE = 14;
export const GLYPH_WIDTH = 8.6;
const LINE_HEIGHT = 18;
const GAP_ACROSS = 22;
const GAP_DOWN = 34;

/**
 * A node, or the place where an edge passes through a layer. `x` is its middle.
 * @typedef {{ layer: number, width: number, x: number, above: Place[], below: Place[] }} Place
 */

/** @type {(nodes: Row[], edges: Edge[], label: string) => Element} */
export function drawGraph(nodes, edges, label) {
  const height = LINE_HEIGHT * (nodes.some((node) => node.note?.text) ? 2 : 1) + 10;
  const { places, routes, layers, width } = layOut(nodes.map(widthOf), edges);
  /** @type {(place: Place) => number} */
  const top = (place) => GAP_DOWN / 2 + place.layer * (height + GAP_DOWN);

  const paths = edges.map((edge, number) => {
    const kind = classes("edge", edge.to <= edge.from && "back", !edge.isReached && "unreached");
    const arrow = edge.to < edge.from ? "marker-start" : "marker-end";
    return makeSvg("path", { d: pathAlong(routes[number], top, height), class: kind, [arrow]: "url(#arrow)" });
  });
  const boxes = nodes.map((node, number) => {
    const [{ x, width }, y] = [places[number], top(places[number])];
    const baseline = y + (node.note?.text ? LINE_HEIGHT + 1 : height / 2 + 5);
    return makeSvg(
      "g",
      stateOf(node),
      makeSvg("rect", { x: x - width / 2, y, width, height, rx: 6, class: node.role === "aside" && "unreached" }),
      makeSvg("text", { x, y: baseline, class: node.role }, textOf(node.text)),
      makeSvg("text", { x, y: baseline + LINE_HEIGHT, class: node.note?.role }, node.note?.text),
    );
  });
  const size = { markerUnits: "userSpaceOnUse", markerWidth: 9, markerHeight: 8, refX: 9, refY: 4 };
  const head = makeSvg("path", { d: "M0 0 L9 4 L0 8 z" });
  const arrow = makeSvg("marker", { id: "arrow", orient: "auto-start-reverse", ...size }, head);
  const depth = layers * (height + GAP_DOWN);
  const style = `--width: ${width / FONT_SIZE}em; --height: ${depth / FONT_SIZE}em`;
  const whole = { viewBox: `0 0 ${width} ${depth}`, style };
  const drawing = makeSvg("g", { "font-size": FONT_SIZE }, paths, boxes);
  return makeSvg("svg", { ...whole, role: "img", "aria-label": label }, arrow, drawing);
}

/** @type {(node: Row) => number} */
const widthOf = (node) => 22 + GLYPH_WIDTH * Math.max(textOf(node.text).length, node.note?.text.length ?? 0);

/**
 * Gives each node a place, and each edge a route from its upper end to its lower.
 * @type {(widths: number[], edges: Edge[]) => { places: Place[], routes: Place[][], layers: number, width: number }}
 */
function layOut(widths, edges) {
  /** @type {Place[]} */
  const places = widths.map((width) => ({ layer: 0, width, x: 0, above: [], below: [] }));
  const ends = edges.map(({ from, to }) => [Math.min(from, to), Math.max(from, to)]);
  for (const [upper, lower] of ends.toSorted((one, other) => one[0] - other[0])) {
    if (upper !== lower) places[lower].layer = Math.max(places[lower].layer, places[upper].layer + 1);
  }
  const routes = ends.map(([upper, lower]) => {
    const route = [places[upper]];
    for (let layer = places[upper].layer + 1; layer <= places[lower].layer; layer++) {
      const previous = route[route.length - 1];
      const next = layer < places[lower].layer ? { layer, width: 0, x: 0, above: [], below: [] } : places[lower];
      previous.below.push(next);
      next.above.push(previous);
      route.push(next);
    }
    return route;
  });

  const all = [...new Set([...places, ...routes.flat()])];
  const layers = 1 + Math.max(0, ...places.map((place) => place.layer));
  for (let layer = 0; layer < layers; layer++) spread(all.filter((place) => place.layer === layer));
  const left = Math.min(0, ...all.map((place) => place.x - place.width / 2)) - GAP_ACROSS;
  for (const place of all) place.x -= left;
  const width = Math.max(0, ...all.map((place) => place.x + place.width / 2)) + 2 * GAP_ACROSS;
  return { places, routes, layers, width };
}

/**
 * Puts the places of one layer side by side, as near as it can to the middle of what is above each.
 * @param {Place[]} layer
 */
function spread(layer) {
  for (const place of layer) {
    place.x = place.above.reduce((sum, above) => sum + above.x, 0) / Math.max(1, place.above.length);
  }
  layer.sort((one, other) => one.x - other.x);
  let [right, pushed] = [-Infinity, 0];
  for (const place of layer) {
    const x = Math.max(place.x, right + GAP_ACROSS + place.width / 2);
    pushed += x - place.x;
    [place.x, right] = [x, x + place.width / 2];
  }
  for (const place of layer) place.x -= pushed / layer.length;
}

/** @type {(route: Place[], top: (place: Place) => number, height: number) => string} */
function pathAlong(route, top, height) {
  if (route.length === 1) {
    const [x, y] = [route[0].x + route[0].width / 2, top(route[0]) + height / 2];
    return `M${x} ${y + 8} c${GAP_ACROSS} 10 ${GAP_ACROSS} -26 0 -16`;
  }
  let path = "";
  for (const [index, lower] of route.slice(1).entries()) {
    const upper = route[index];
    const [start, end] = [takePort(upper, upper.below, lower), takePort(lower, lower.above, upper)];
    const [bottom, middle] = [top(upper) + height, top(lower) - GAP_DOWN / 2];
    path += `${index === 0 ? "M" : "L"}${start} ${bottom} C${start} ${middle} ${end} ${middle} ${end} ${top(lower)} `;
  }
  return path;
}

/**
 * Where the edge to `other` meets a box. The edges on one side are spread along it, in the order of their other
 * ends. Each place in `neighbours` is used once, so that two edges between the same boxes stay apart.
 * @type {(place: Place, neighbours: Place[], other: Place) => number}
 */
function takePort(place, neighbours, other) {
  neighbours.sort((one, another) => one.x - another.x);
  const port = neighbours.indexOf(other);
  neighbours[port] = { ...other };
  return place.x + place.width * ((port + 1) / (neighbours.length + 1) - 0.5);
}

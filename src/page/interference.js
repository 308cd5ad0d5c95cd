// Draws an interference graph as SVG, with its nodes on a circle, so that no edge runs through a node.

import { classes, makeSvg } from "./dom.js";
import { FONT_SIZE, GLYPH_WIDTH } from "./graph.js";
import { stateOf } from "./rows.js";

const VERTEX_HEIGHT = 40;

/**
 * `rows` has a row for each vertex, which says whether it is the current one.
 * @type {(rows: Row[], vertices: Vertex[], edges: [number, number][], label: string) => Element}
 */
export function drawInterference(rows, vertices, edges, label) {
  const widths = vertices.map(({ name, place }) =>
    Math.max(VERTEX_HEIGHT, 20 + GLYPH_WIDTH * Math.max(name.length, place.length)),
  );
  const widest = Math.max(VERTEX_HEIGHT, ...widths);
  // Two neighbours on the circle are a little more than a node apart.
  const spread = 0.6 / Math.sin(Math.PI / Math.max(4, vertices.length));
  const [across, down] = [spread * Math.max(widest, 1.5 * VERTEX_HEIGHT), spread * 1.25 * VERTEX_HEIGHT];
  const [width, height] = [2 * across + widest + 8, 2 * down + VERTEX_HEIGHT + 8];
  const places = vertices.map((_, number) => {
    const angle = (2 * Math.PI * number) / vertices.length;
    return { x: width / 2 + across * Math.sin(angle), y: height / 2 - down * Math.cos(angle) };
  });

  const lines = edges.map(([one, other]) => {
    const kind = classes("edge", (vertices[one].isRemoved || vertices[other].isRemoved) && "unreached");
    return makeSvg("path", {
      d: `M${places[one].x} ${places[one].y} L${places[other].x} ${places[other].y}`,
      class: kind,
    });
  });
  const nodes = vertices.map(({ name, place, colour, isRemoved }, number) => {
    const [{ x, y }, width] = [places[number], widths[number]];
    const look = {
      class: classes(isRemoved && "unreached", colour !== null && "coloured"),
      style: `--colour: ${colour ?? 0}`,
    };
    return makeSvg(
      "g",
      stateOf(rows[number]),
      makeSvg("rect", {
        x: x - width / 2,
        y: y - VERTEX_HEIGHT / 2,
        width,
        height: VERTEX_HEIGHT,
        rx: VERTEX_HEIGHT / 2,
        ...look,
      }),
      makeSvg("text", { x, y: y + (place ? -3 : 5) }, name),
      makeSvg("text", { x, y: y + 13 }, place),
    );
  });
  const style = `--width: ${width / FONT_SIZE}em; --height: ${height / FONT_SIZE}em`;
  const drawing = makeSvg("g", { "font-size": FONT_SIZE }, lines, nodes);
  return makeSvg("svg", { viewBox: `0 0 ${width} ${height}`, style, role: "img", "aria-label": label }, drawing);
}

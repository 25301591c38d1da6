/** The icons that only the console has, kept out of the widget's bundle. */
const PATHS = {
  conversations: "M7 4h10a4 4 0 0 1 4 4v5a4 4 0 0 1-4 4h-5l-5 4v-4a4 4 0 0 1-4-4V8a4 4 0 0 1 4-4Z",
  inbox: "M3 13l3-8h12l3 8v6H3ZM3 13h5l2 3h4l2-3h5",
  teams: "M9 3h6v6H9ZM3 15h6v6H3ZM15 15h6v6h-6ZM12 9v3M6 15v-3h12v3",
  usage: "M4 4v16h16M9 16v-4M14 16V8M19 16v-6",
  ratings: "M3 11h4v9H3ZM7 11l4-8c3 0 3 3 2 7h6a2 2 0 0 1 2 2l-2 7-2 1H7Z",
  audit: "M12 3l8 3v6c0 4.5-3.5 7.5-8 9-4.5-1.5-8-4.5-8-9V6ZM9 12l2 2 4-4",
  schedules: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18ZM12 7v5l3 2",
  recipes: "M6 3h12v18l-6-4-6 4Z",
  notes: "M5 4h14v10l-6 6H5ZM19 14h-6v6M9 9h6",
  people:
    "M9 5a3.5 3.5 0 1 0 0 7 3.5 3.5 0 0 0 0-7ZM2 20a7 5 0 0 1 14 0M16 5a3.5 3.5 0 0 1 0 7M19 16a6 5 0 0 1 3 4",
  keys: "M8 11a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9ZM11.5 12.5 20 4M16 8l3 3",
  leave: "M10 4H5v16h5M15 8l4 4-4 4M9 12h10",
  task: "M7 4l13 8-13 8Z",
  agent: "M5 8h14v11H5ZM12 8V4M9.5 13v1M14.5 13v1M2 12v3M22 12v3",
  code: "m8 7-5 5 5 5M16 7l5 5-5 5M13.5 5l-3 14",
  check: "m5 12.5 4.5 4.5L19 7.5",
  review: "M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8ZM4 21a8 6 0 0 1 16 0",
  output: "M5 21V4h14l-3 4.5 3 4.5H5",
  selector: "M3 12h6l5-6h7M9 12l5 6h7M18 3l3 3-3 3M18 15l3 3-3 3",
  tool: "M14 3 5 14h6l-1 7 9-11h-6Z",
  note: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18ZM12 11v5M12 8h.01",
  undo: "M9 5 4 10l5 5M4 10h11a5 5 0 0 1 0 10h-3",
  redo: "m15 5 5 5-5 5M20 10H9a5 5 0 0 0 0 10h3",
  tidy: "M4 9V4h5M20 9V4h-5M4 15v5h5M20 15v5h-5",
};

export type GlyphName = keyof typeof PATHS;

export const Glyph = ({ name }: { name: GlyphName }) => (
  <svg viewBox="0 0 24 24" aria-hidden="true">
    <path d={PATHS[name]} />
  </svg>
);

const PATHS = {
  chat: "M7 4h10a4 4 0 0 1 4 4v5a4 4 0 0 1-4 4h-5l-5 4v-4a4 4 0 0 1-4-4V8a4 4 0 0 1 4-4ZM8 9h8M8 12.5h5",
  check: "m5 12.5 4.5 4.5L19 7.5",
  chevron: "m6 9 6 6 6-6",
  clip: "m20 11.5-8 8a5 5 0 0 1-7-7l8-8a3.3 3.3 0 0 1 5 4.5l-8 8a1.5 1.5 0 0 1-2.3-2.2L15 7.5",
  clock: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18ZM12 7v5l3 2",
  copy: "M9 9h11v11H9ZM5 15H4V4h11v1",
  cross: "M6 6l12 12M18 6 6 18",
  download: "M12 4v11m-5-4 5 5 5-5M5 20h14",
  info: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18ZM12 11v5M12 8h.01",
  page: "M14 3H6v18h13V8ZM13 3v6h6",
  person: "M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8ZM5 20a7 5 0 0 1 14 0",
  plus: "M12 5v14M5 12h14",
  search: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14Zm5 12 4 4",
  send: "M12 19V5m-6 6 6-6 6 6",
  shield: "M12 3l8 3v6c0 4.5-3.5 7.5-8 9-4.5-1.5-8-4.5-8-9V6ZM9 12l2 2 4-4",
  stop: "M7 7h10v10H7Z",
  thumb: "M3 11h4v9H3ZM7 11l4-8c3 0 3 3 2 7h6a2 2 0 0 1 2 2l-2 7-2 1H7Z",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

const PATHS = {
  error: "M8 1.8a6.2 6.2 0 1 0 0 12.4A6.2 6.2 0 0 0 8 1.8zM5.8 5.8l4.4 4.4M10.2 5.8l-4.4 4.4",
  warning: "M8 2 1.6 13.5h12.8zM8 6.5v3.2M8 11.6v.1",
  note: "M8 1.8a6.2 6.2 0 1 0 0 12.4A6.2 6.2 0 0 0 8 1.8zM8 7.4v3.6M8 5v.1",
  check: "M3 8.5l3.3 3.3L13 4.8",
  left: "M10 3.5 5.5 8l4.5 4.5",
  right: "M6 3.5 10.5 8 6 12.5",
  up: "M3.5 10 8 5.5l4.5 4.5",
  down: "M3.5 6 8 10.5 12.5 6",
  play: "M5 3v10l8-5z",
  pause: "M5.5 3v10M10.5 3v10",
  plus: "M8 3v10M3 8h10",
  minus: "M3 8h10",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  expand: "M9.5 2.5h4v4M13.5 2.5 9 7M6.5 13.5h-4v-4M2.5 13.5 7 9",
  save: "M8 2.5v8M4.7 7.3 8 10.5l3.3-3.2M3 13.5h10",
  layers: "M8 2 2 5.2l6 3.2 6-3.2zM2 8.2l6 3.2 6-3.2M2 11.2l6 3.2 6-3.2",
  close: "M4 4l8 8M12 4l-8 8",
  sliders: "M2.5 5h11M2.5 11h11M6 3v4M10 9v4",
  more: "M3 7.6v.8M8 7.6v.8M13 7.6v.8",
  edit: "M2.5 13.5l.8-3.3 7.7-7.7 2.5 2.5-7.7 7.7z",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM10.3 10.3l3.2 3.2",
};

export type IconName = keyof typeof PATHS;

export const Icon = ({ name }: { name: IconName }) => (
  <svg viewBox="0 0 16 16" class="irl-icon" aria-hidden="true">
    <path d={PATHS[name]} />
  </svg>
);

export const Spinner = () => <span class="irl-spinner" />;

/** A severity's icon, in its colour. */
export const Sign = ({ of, title }: { of: "error" | "warning" | "note"; title?: string }) => (
  <span class={`irl-${of}`} title={title}>
    <Icon name={of} />
  </span>
);

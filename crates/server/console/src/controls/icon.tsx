const PATHS = {
  like: "M10 17 3.6 10.6a4.2 4.2 0 0 1 6.4-5.4 4.2 4.2 0 0 1 6.4 5.4Z",
  comment: "M5 3.5h10a2 2 0 0 1 2 2v6a2 2 0 0 1-2 2H9.5L6 17v-3.5H5a2 2 0 0 1-2-2v-6a2 2 0 0 1 2-2Z",
  repost: "M4 9.5V8a2 2 0 0 1 2-2h10m-3-3 3 3-3 3m3 1.5V12a2 2 0 0 1-2 2H4m3 3-3-3 3-3",
  more: "M4 9.5v1h1v-1ZM9.5 9.5v1h1v-1ZM15 9.5v1h1v-1Z",
  latest: "M10 3a7 7 0 1 0 0 14 7 7 0 0 0 0-14Zm0 3.5V10l2.5 1.5",
  ranked: "M3 14l4.5-5 3.5 3 6-7m-4 0h4v4",
  "for-you": "m10 3 2 5 5 2-5 2-2 5-2-5-5-2 5-2Z",
  discover: "M10 3a7 7 0 1 0 0 14 7 7 0 0 0 0-14Zm3 4-1.8 4.2L7 13l1.8-4.2Z",
  notifications: "M4 14h12l-1.5-2.5V8a4.5 4.5 0 0 0-9 0v3.5Zm4.5 3h3",
  bookmarks: "M5.5 3.5h9V17L10 13.5 5.5 17Z",
  reports: "M5 17V3.5h10l-2 3.5 2 3.5H5",
  menu: "M3.5 5.5h13m-13 4.5h13m-13 4.5h13",
  main: "M4 3.5h12v5H4Zm0 8h12v5H4Z",
  server: "M3 10h3l2.5-6 3 12 2.5-6h3",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 20 20" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

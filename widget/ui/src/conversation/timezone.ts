/** Tells the server whose clock a run is to follow. */
export const timezoneHeader = () => ({
  "X-Timezone": Intl.DateTimeFormat().resolvedOptions().timeZone,
});

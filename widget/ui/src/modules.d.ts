/** What build.js makes of these imports. */

declare module "*.css" {
  const text: string;
  export default text;
}

declare module "prismjs/components/prism-core" {
  export { default } from "prismjs";
}

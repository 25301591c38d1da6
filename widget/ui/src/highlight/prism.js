export { default as Prism } from "prismjs/components/prism-core";

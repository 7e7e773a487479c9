/** esbuild bundles a stylesheet that a module imports. */
declare module "*.css";

import { fileURLToPath } from 'node:url';
import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));

/**
 * When someone arrives from elsewhere at a page with a Cross-Origin-Opener-Policy, Chromium compiles
 * its module afresh, however often it has before. It reuses the code of one that was preloaded.
 */
const preloadTheScript = {
  name: 'preload-the-script',
  transformIndexHtml: (_html, { chunk }) =>
    chunk && [
      {
        tag: 'link',
        attrs: { rel: 'preload', as: 'script', crossorigin: true, href: `/${chunk.fileName}` },
        injectTo: 'head-prepend',
      },
    ],
};

export default defineConfig({
  plugins: [react(), preloadTheScript],
  resolve: {
    alias: [{ find: /^@interlock\/(\w+)$/, replacement: path('../../libs/$1/src/index.ts') }],
  },
  build: {
    outDir: path('../../dist/console'),
    emptyOutDir: true,
    reportCompressedSize: false,
    // The first versions with light-dark(), on which both themes rest.
    target: ['chrome123', 'firefox120', 'safari17.5'],
    // A dependency carries a directive that only React's compiler reads.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
    license: { fileName: 'licenses.md' },
  },
});

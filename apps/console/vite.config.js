import { fileURLToPath } from 'node:url';
import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));

export default defineConfig({
  plugins: [react()],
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

import { fileURLToPath } from 'node:url';
import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const frontDoor = process.env.INTERLOCK_URL ?? 'http://127.0.0.1:7400';

export default defineConfig({
  plugins: [react()],
  resolve: { alias: { '@interlock/json': path('../../libs/json/src/index.ts') } },
  server: { proxy: { '/v1': frontDoor, '/console.json': frontDoor } },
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

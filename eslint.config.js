import { readdirSync } from 'node:fs';
import js from '@eslint/js';
import { createProjectGraphAsync } from '@nx/devkit';
import nx from '@nx/eslint-plugin/nx';
import { createNodeResolver, importX } from 'eslint-plugin-import-x';
import reactHooks from 'eslint-plugin-react-hooks';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import ts from 'typescript-eslint';
import {
  CONSOLE_LIBRARIES,
  PG_BOSS_ADAPTER,
  PURE_LIBRARIES,
  RUNTIME_FLOORS,
} from './tools/build/boundaries.js';

const SOURCE = ['{apps,libs,tools}/*/src/**/*.{ts,tsx}'];
const TESTS = ['**/*.test.{ts,tsx}', '**/testing/**'];
const EXTENSIONS = ['.ts', '.tsx', '.js'];

// Nx's rule reads the graph that Nx last computed, and checks nothing if there is none.
if (!process.env.NX_CLI_SET) await createProjectGraphAsync();

const mayImportOnly = ([name, libraries]) => ({
  sourceTag: `scope:${name}`,
  onlyDependOnLibsWithTags: libraries.map((library) => `scope:${library}`),
});

const moduleBoundaries = (options) => ({
  '@nx/enforce-module-boundaries': [
    'error',
    { checkDynamicDependenciesExceptions: ['.*'], ...options },
  ],
});

const depConstraints = [
  // The generated codecs do no I/O, so the one library that converts messages may use them.
  { sourceTag: 'pure', onlyDependOnLibsWithTags: ['pure', 'scope:proto'] },
  { sourceTag: '*', onlyDependOnLibsWithTags: ['type:lib'] },
  ...Object.entries({ ...PURE_LIBRARIES, console: CONSOLE_LIBRARIES }).map(mayImportOnly),
];

const insideOfLibrary = {
  regex: '^@interlock/[\\w-]+/',
  message: 'Reach a library only through its index, as @interlock/<library>.',
};

const pgBoss = {
  regex: '^pg-boss(/|$)',
  message: `Only ${PG_BOSS_ADAPTER} knows pg-boss.`,
};

const inputAndOutput = {
  regex:
    '^(node:(?!crypto$)|@nestjs/|@grpc/|@opentelemetry/|(fs|net|http|https|child_process|pg|pg-boss|kysely|undici|openai|execa|pino|uuid)$)',
  message: 'A pure library does no I/O.',
};

const allNamespaces = {
  regex: '/store/',
  importNames: ['ALL_NAMESPACES'],
  message: "A caller's request may reach only the caller's namespace.",
};

const SYSTEM_CLOCK = [
  "MemberExpression[object.name='Date'][property.name='now']",
  "NewExpression[callee.name='Date'][arguments.length=0]",
];
const RANDOM = "MemberExpression[object.name='Math'][property.name='random']";

const refused = (selectors, message) => selectors.map((selector) => ({ selector, message }));

const RUNTIME = 'apps/runtime/src';

const runtimeFolders = readdirSync(new URL(RUNTIME, import.meta.url), { withFileTypes: true })
  .filter((entry) => entry.isDirectory())
  .map(({ name }) => name);

/** A folder that is not in the list of floors gets no floor below it. */
const floorZones = runtimeFolders.map((folder) => ({
  target: `${RUNTIME}/${folder}`,
  from: RUNTIME,
  except: [folder, ...RUNTIME_FLOORS.slice(0, Math.max(RUNTIME_FLOORS.indexOf(folder), 0))],
  message: `${folder}/ may import only from the floors below it: see tools/build/boundaries.js.`,
}));

const poolZone = {
  target: runtimeFolders
    .filter((folder) => !['database', 'job-queue', 'store'].includes(folder))
    .map((folder) => `${RUNTIME}/${folder}`),
  from: `${RUNTIME}/database/database.ts`,
  message: 'SQL belongs in store/ or job-queue/.',
};

export default defineConfig(
  { ignores: ['**/dist', '**/generated', '.nx', '**/.interlock'] },
  js.configs.recommended,
  ts.configs.recommended,
  {
    plugins: { '@nx': nx, 'import-x': importX },
    languageOptions: { globals: globals.node },
    settings: {
      'import-x/extensions': EXTENSIONS,
      'import-x/parsers': { '@typescript-eslint/parser': ['.ts', '.tsx'] },
      'import-x/resolver-next': [createNodeResolver({ extensions: EXTENSIONS })],
    },
    rules: {
      eqeqeq: 'error',
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
      // This finds cycles inside a project. Nx's rule finds those between projects.
      'import-x/no-cycle': ['error', { includeTypes: true, ignoreExternal: true }],
      'import-x/no-self-import': 'error',
    },
  },
  {
    files: SOURCE,
    ignores: TESTS,
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      // The CLI reads its version from the workspace's package.json.
      ...moduleBoundaries({ depConstraints, allow: ['^(\\.\\./)+package\\.json$'] }),
      'no-restricted-imports': ['error', { patterns: [insideOfLibrary, pgBoss] }],
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-non-null-assertion': 'error',
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: false },
      ],
    },
  },
  {
    files: [`${PG_BOSS_ADAPTER}/**/*.ts`],
    ignores: TESTS,
    rules: { 'no-restricted-imports': ['error', { patterns: [insideOfLibrary] }] },
  },
  {
    files: [`${RUNTIME}/**/*.ts`],
    ignores: TESTS,
    rules: {
      'import-x/no-restricted-paths': [
        'error',
        { basePath: import.meta.dirname, zones: [...floorZones, poolZone] },
      ],
    },
  },
  {
    // The exceptions measure real time on the network, which a test's clock must not move.
    files: [`${RUNTIME}/**/*.ts`],
    ignores: [...TESTS, `${RUNTIME}/{clock,executors}/**`, `${RUNTIME}/worker/callback-sender.ts`],
    rules: {
      'no-restricted-syntax': [
        'error',
        ...refused(SYSTEM_CLOCK, 'Ask the injected Clock for the time.'),
      ],
    },
  },
  {
    files: [`${RUNTIME}/{access,api}/**/*.ts`],
    ignores: TESTS,
    rules: {
      'no-restricted-imports': ['error', { patterns: [insideOfLibrary, pgBoss, allNamespaces] }],
    },
  },
  {
    files: Object.keys(PURE_LIBRARIES).map((name) => `libs/${name}/src/**/*.ts`),
    ignores: TESTS,
    rules: {
      'no-restricted-imports': [
        'error',
        {
          paths: [{ name: 'node:crypto', allowImportNames: ['createHash'] }],
          patterns: [insideOfLibrary, inputAndOutput],
        },
      ],
      'no-restricted-globals': [
        'error',
        ...['process', 'fetch', 'crypto', 'performance', 'setTimeout', 'setInterval', 'console'],
      ],
      'no-restricted-syntax': [
        'error',
        ...refused([...SYSTEM_CLOCK, RANDOM], 'Time and randomness arrive on the event.'),
      ],
    },
  },
  {
    files: ['apps/console/src/**/*.{ts,tsx}'],
    extends: [reactHooks.configs.flat.recommended],
    languageOptions: { globals: globals.browser },
  },
  {
    // A test may import any library and its `testing` folder, but may not close a cycle of projects.
    files: [...TESTS, 'e2e/**/*.ts'],
    rules: {
      ...moduleBoundaries({ allow: ['^\\.'], allowCircularSelfDependency: true }),
      '@typescript-eslint/no-explicit-any': 'off',
    },
  },
);

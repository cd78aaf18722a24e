import js from '@eslint/js';
import reactHooks from 'eslint-plugin-react-hooks';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import ts from 'typescript-eslint';

const TESTS = ['**/*.test.{ts,tsx}', '**/testing/**'];

/** Each pure library, with the workspace libraries that it may import. */
const PURE = {
  text: [],
  json: [],
  plan: ['json'],
  api: ['json'],
  definitions: ['text', 'json', 'plan'],
  interpreter: ['text', 'json', 'plan'],
  migrations: ['json', 'plan', 'interpreter'],
  views: ['json', 'plan', 'api', 'interpreter'],
  scenarios: ['text', 'json', 'plan', 'definitions', 'interpreter'],
};

const otherProjects = {
  regex: '^(\\.\\./)+(apps|libs|tools)/|^(\\.\\./){2,}[\\w-]+/src(/|$)|^@interlock/[\\w-]+/',
  message: 'Reach another project only through @interlock/<library>. Nothing imports an app.',
};

const inputAndOutput = {
  regex:
    '^(node:(?!crypto$)|@nestjs/|@grpc/|@opentelemetry/|(fs|net|http|https|child_process|pg|pg-boss|kysely|undici|openai|execa|pino|uuid)$)',
  message: 'A pure library does no I/O.',
};

const clockAndChance = [
  "MemberExpression[object.name='Date'][property.name='now']",
  "NewExpression[callee.name='Date'][arguments.length=0]",
  "MemberExpression[object.name='Math'][property.name='random']",
].map((selector) => ({ selector, message: 'Time and randomness arrive on the event.' }));

const pureLibrary = ([name, allowed]) => ({
  files: [`libs/${name}/src/**/*.ts`],
  ignores: TESTS,
  rules: {
    'no-restricted-imports': [
      'error',
      {
        paths: [{ name: 'node:crypto', allowImportNames: ['createHash'] }],
        patterns: [
          otherProjects,
          inputAndOutput,
          {
            regex: `^@interlock/(?!(${allowed.join('|')})$)`,
            message: `${name} may import only these libraries: ${allowed.join(', ') || 'none'}.`,
          },
        ],
      },
    ],
    'no-restricted-globals': [
      'error',
      ...['process', 'fetch', 'crypto', 'performance', 'setTimeout', 'setInterval', 'console'],
    ],
    'no-restricted-syntax': ['error', ...clockAndChance],
  },
});

export default defineConfig(
  { ignores: ['**/dist', '**/generated', '.nx', '**/.interlock'] },
  js.configs.recommended,
  ts.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: {
      eqeqeq: 'error',
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
    },
  },
  {
    files: ['{apps,libs,tools}/*/src/**/*.{ts,tsx}'],
    ignores: TESTS,
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      'no-restricted-imports': ['error', { patterns: [otherProjects] }],
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-non-null-assertion': 'error',
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
    },
  },
  Object.entries(PURE).map(pureLibrary),
  {
    files: ['apps/console/src/**/*.{ts,tsx}'],
    extends: [reactHooks.configs.flat.recommended],
    languageOptions: { globals: globals.browser },
  },
  { files: [...TESTS, 'e2e/**'], rules: { '@typescript-eslint/no-explicit-any': 'off' } },
);

import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import typescript from 'typescript-eslint';

/** A folder imports only from those before it, and a comma joins equals. docs/architecture.md says what each holds. */
const LAYERS = {
  generators:
    'base kube config syncer ledger planner graph workloads nodes recipe project render policy rollout plan,adopt,install preview,history notify',
  plugin: 'system yaml folder git cluster reports controller adopt,nodes,preview,generator,dashboard commands',
};

const IMPURE = {
  regex: '/plugin/|^simple-git|^@kubernetes/|^node:(?!crypto$|util$|path$)',
  message: 'generators/ is pure.',
};

const restricting = (files, patterns) => ({ files, rules: { 'no-restricted-imports': ['error', { patterns }] } });

/** A folder that is not listed may import from none, and none from it. */
function layerRules(top, list) {
  const layers = list.split(' ').map((layer) => layer.split(','));
  const always = top === 'generators' ? [IMPURE] : [];
  const onlyFrom = (earlier, depth) => ({
    regex: `^(\\.\\./){${depth}}(?!\\.\\./|(${earlier.join('|')})/)`,
    message: 'A folder imports only from the layers before it.',
  });
  const rulesFor = (folder, earlier) =>
    [1, 2, 3].map((depth) =>
      restricting([`${top}/${folder}/${'*/'.repeat(depth - 1)}*.ts`], [...always, onlyFrom(earlier, depth)]),
    );
  return [
    restricting([`${top}/*.ts`], always),
    ...rulesFor('*', []),
    ...layers.flatMap((folders, at) => folders.flatMap((folder) => rulesFor(folder, layers.slice(0, at).flat()))),
  ];
}

export default defineConfig(
  { ignores: ['dist', '.tools'] },
  js.configs.recommended,
  typescript.configs.strict,
  {
    rules: {
      eqeqeq: 'error',
      '@typescript-eslint/no-unused-vars': [
        'error',
        { ignoreRestSiblings: true, argsIgnorePattern: '^_', varsIgnorePattern: '^_' },
      ],
    },
  },
  {
    files: ['generators/**/*.ts', 'plugin/**/*.ts', 'scripts/**/*.ts'],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-floating-promises': 'error',
      '@typescript-eslint/no-misused-promises': 'error',
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
    },
  },
  {
    files: ['generators/**/*.ts'],
    rules: {
      'no-restricted-globals': ['error', 'process', 'console', 'fetch', 'performance', 'setTimeout'],
      'no-restricted-syntax': [
        'error',
        {
          selector:
            "MemberExpression[object.name='Date'][property.name='now'], [callee.name='Date'][arguments.length=0]",
          message: 'generators/ is pure: take the time as an argument.',
        },
      ],
    },
  },
  ...Object.entries(LAYERS).flatMap(([top, layers]) => layerRules(top, layers)),
  {
    files: ['test/**/*.ts'],
    rules: { '@typescript-eslint/no-explicit-any': 'off', '@typescript-eslint/no-non-null-assertion': 'off' },
  },
);

// Every source file must load, and break none of the rules.
import { readdirSync, readFileSync } from 'node:fs';

const rules = [
  [/\bvar\s/, 'use const or let'],
  [/\bconsole\./, 'remove the console call'],
  [/[^=!]==[^=]/, 'use ==='],
];

const problems = [];
for (const file of readdirSync('src')) {
  await import(`../src/${file}`);
  for (const [index, line] of readFileSync(`src/${file}`, 'utf8').split('\n').entries()) {
    const broken = rules.filter(([pattern]) => pattern.test(line));
    problems.push(...broken.map(([, advice]) => `src/${file}:${index + 1}: ${advice}`));
  }
}

console.log(problems.join('\n') || 'no problems');
if (problems.length > 0) process.exitCode = 1;

import type { testScenarios } from '@interlock/scenarios';
import junit from 'junit-report-builder';
import { counted, dim, green, out, red, yellow } from '../terminal/print';
import { printProblem } from '../terminal/problems';

export type TestReport = ReturnType<typeof testScenarios>;
type ReportedProblem = TestReport['problems'][number];

function printWithDiff(problem: ReportedProblem): void {
  printProblem(out, problem);
  for (const line of problem.diff?.split('\n') ?? []) {
    out.line(' ', (line.startsWith('-') ? green : line.startsWith('+') ? red : dim)(line));
  }
}

export function printReport({ problems, results, coverage }: TestReport): void {
  problems.forEach(printWithDiff);
  for (const { route, name, problems: faults } of results) {
    out.line(faults.length === 0 ? green('✓') : red('✗'), dim(`${route}:`), name);
    faults.forEach(printWithDiff);
  }
  let [total, missed] = [0, 0];
  for (const { route, total: written, missing } of coverage) {
    [total, missed] = [total + written, missed + missing.length];
    if (missing.length > 0) out.line(yellow('not covered'), dim(`${route}:`), missing.join(', '));
  }
  const failed = results.filter((result) => result.problems.length > 0).length;
  const unread =
    problems.length > 0 ? `, ${counted(problems.length, 'problem')} in scenario files` : '';
  out.line(
    `${results.length - failed} passed, ${failed} failed${unread}; ${total - missed} of ${counted(total, 'transition')} covered`,
  );
}

const describe = ({ file, line, column, code, message, diff }: ReportedProblem): string =>
  [`${file}:${line}:${column}: ${code} ${message}`, diff].filter(Boolean).join('\n');

export function writeJunit(path: string, { problems, results }: TestReport): void {
  const report = junit.newBuilder();
  for (const route of new Set(results.map((result) => result.route))) {
    const suite = report.testSuite().name(route);
    for (const { name, file, problems: faults } of results.filter((each) => each.route === route)) {
      const testCase = suite.testCase().className(route).name(name).file(file);
      if (faults[0])
        testCase
          .failure(faults[0].message, faults[0].code)
          .stacktrace(faults.map(describe).join('\n'));
    }
  }
  for (const problem of problems) {
    const { file, message, code } = problem;
    report
      .testSuite()
      .name(file)
      .testCase()
      .name(file)
      .file(file)
      .error(message, code, describe(problem));
  }
  report.writeTo(path);
}

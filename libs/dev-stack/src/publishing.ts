import type { ApplyResult, Problem } from '@interlock/api';

export interface DefinitionFile {
  readonly path: string;
  readonly text: string;
}

/** The front door refused one of the stack's own calls. */
export class Refused extends Error {
  readonly code: Problem['code'];

  constructor(readonly problem: Problem) {
    const places = (problem.problems ?? []).map(
      ({ file, line, column, code, message }) => `${file}:${line}:${column}: ${code} ${message}`,
    );
    super([`${problem.code}: ${problem.detail}`, ...places].join('\n'));
    this.code = problem.code;
  }
}

export async function call<Reply>(url: string, token: string, body?: object): Promise<Reply> {
  const response = await fetch(url, {
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
    ...(body && { method: 'POST', body: JSON.stringify(body) }),
  });
  if (!response.ok) throw new Refused((await response.json()) as Problem);
  return (await response.json()) as Reply;
}

export const publish = (
  url: string,
  token: string,
  files: readonly DefinitionFile[],
): Promise<ApplyResult> => call(`${url}/v1/apply`, token, { files });
